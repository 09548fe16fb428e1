"""Our folders are those that platformdirs gives, where the first release put its files."""

import sys

import pytest
from platformdirs.macos import MacOS
from platformdirs.unix import Unix

from aiusagebar.system.folders import own_folders

VARIABLES = ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME")


@pytest.mark.skipif(sys.platform == "win32", reason="there, platformdirs itself is asked")
@pytest.mark.parametrize(
    ("platform", "theirs", "name"), [("linux", Unix, "aiusagebar"), ("darwin", MacOS, "AIUsageBar")]
)
@pytest.mark.parametrize("home", ["/home/me", "/home/me/", "/"])
@pytest.mark.parametrize("value", [None, "", " ", "relative", "~/x", "/x/{}", "/x/{}/", "/x y/{} "])
def test_they_match_platformdirs(monkeypatch, platform, theirs, name, home, value):
    monkeypatch.setenv("HOME", home)
    for variable in VARIABLES:
        monkeypatch.delenv(variable, raising=False)
        if value is not None:
            monkeypatch.setenv(variable, value.format(variable))
    dirs = theirs(name, appauthor=False)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        ours = own_folders()
    assert ours == (dirs.user_data_dir, dirs.user_config_dir, dirs.user_log_dir)
