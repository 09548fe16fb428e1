"""Polls through an inspecting proxy whose authority only the user's variables name."""

import os
import ssl
import sys

import pytest
import truststore

from aiusagebar.model.time import HOUR
from aiusagebar.monitor import login
from tests.support.replies import claude_reply, entry
from tests.support.server import sign_in

VARIABLES = ("NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE", "SSL_CERT_FILE", "SSL_CERT_DIR")


@pytest.fixture(autouse=True)
def claude(home, proxy, export):
    export(SSL_CERT_FILE=None)
    sign_in(home, "claude")
    proxy.reply("claude", claude_reply(16, home.now + HOUR))


@pytest.mark.parametrize("platform", ["linux", "win32"])
@pytest.mark.parametrize("name", VARIABLES)
def test_each_variable_adds_an_authority(home, proxy, authority, export, monkeypatch, name, platform):
    # Like truststore on macOS and Windows, this context reads no variable and trusts what it is told to load.
    monkeypatch.setattr(truststore, "SSLContext", ssl.SSLContext)
    home.platform = platform
    assert (entry(home)["problem"]["code"], proxy.seen) == ("certificate", [])
    file = home.write("certificates/company.pem", authority.file.read_bytes())
    home.write("certificates/README", "not a certificate")
    export(**{name: f"{home.path / 'gone'}{os.pathsep}{file.parent}" if name == "SSL_CERT_DIR" else file})
    assert entry(home, "claude", "refresh")["headline_percent"] == 16


@pytest.mark.parametrize("name", VARIABLES)
@pytest.mark.parametrize("content", [None, "not a certificate"])
def test_an_unreadable_variable_is_named_only_if_verification_fails(home, authority, export, name, content):
    export(**{name: home.write("company.pem", content) if content else home.path / "gone.pem"})
    problem = entry(home)["problem"]
    assert problem["code"] == "certificate_file"
    assert problem["message"].startswith(name)
    export(**{next(other for other in VARIABLES if other != name): authority.file})
    found = entry(home, "claude", "refresh")
    assert (found["headline_percent"], found["problem"]) == (16, None)


def test_a_variable_adds_to_the_systems_roots_and_does_not_replace_them(home, authority, export, monkeypatch):
    system = ssl.get_default_verify_paths()._replace(openssl_cafile=str(authority.file))
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: system)
    export(SSL_CERT_FILE=home.path / "gone.pem")
    assert entry(home)["headline_percent"] == 16


def test_an_authority_without_key_usage_passes_on_every_python(home, authority, export, monkeypatch):
    def as_in_python_3_13(*arguments, create=ssl.create_default_context, **options):
        context = create(*arguments, **options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    if sys.version_info < (3, 13):
        monkeypatch.setattr(ssl, "create_default_context", as_in_python_3_13)
    export(SSL_CERT_FILE=authority.file)
    assert entry(home)["headline_percent"] == 16


def test_the_variables_are_saved_for_an_app_that_starts_at_login(home):
    variables = dict.fromkeys(VARIABLES, "/company.pem")
    saved = login.saved_environment("linux", str(home.path))
    saved.write(variables)
    assert saved.read() == variables
