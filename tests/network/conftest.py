import os
import shutil

import pytest

from tests.support.proxy import Authority, Proxy


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("openssl makes the certificates")
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture
def export(home, monkeypatch):
    """Sets variables, or unsets those given as None, for the home and for the libraries that read the process's own."""

    def set_variables(**variables):
        for name, value in variables.items():
            if value is None:
                monkeypatch.delenv(name, raising=False)
                home.environ.pop(name, None)
            else:
                monkeypatch.setenv(name, os.fspath(value))
                home.environ[name] = os.fspath(value)

    return set_variables


@pytest.fixture
def proxy(authority, export):
    """A proxy that is named in HTTPS_PROXY, and whose authority is named in SSL_CERT_FILE."""
    with Proxy(authority) as started:
        export(AIUSAGEBAR_API_URL=None, HTTPS_PROXY=started.url, SSL_CERT_FILE=authority.file)
        yield started
