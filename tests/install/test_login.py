"""Start at login, as the checkbox, the setting and usagectl autostart reach it."""

import json
import os
import shutil
import subprocess
import sys
import uuid

import pytest

from aiusagebar.monitor import login
from aiusagebar.system.autostart.base import Registered, app_command
from aiusagebar.system.autostart.linux import AutostartEntry
from aiusagebar.system.autostart.macos import LaunchAgent
from aiusagebar.system.autostart.windows import RunKey, run_line

ENTRY = ".config/autostart/aiusagebar.desktop"
SETTINGS = ".aiusagebar/config/settings.toml"
NAMES = ["My Apps", "R&D <1>", "내 앱", "$HOME `id` \"x\" 'y'", "back\\slash", "100%f", "a=b", "two\nlines", "#;~*?(|)"]
posix = pytest.mark.skipif(sys.platform == "win32", reason="a POSIX path or permission")


def test_the_command_and_the_checkbox_see_each_others_changes(home):
    monitor = home.monitor()
    assert (login.starts_at_login(home.host), home.json("autostart", "status")["enabled"]) == (False, False)
    login.set_start_at_login(monitor, True)
    status = home.json("autostart", "status")
    assert (status["enabled"], status["program"], monitor.settings.start_at_login) == (True, app_command()[0], True)
    for _ in range(2):
        assert home.run("autostart", "off") == (0, "AIUsageBar does not start at login.\n", "")
    assert (login.starts_at_login(home.host), home.run("config", "get", "start_at_login").out) == (False, "false\n")
    home.run("config", "set", "start_at_login", "true")
    assert login.starts_at_login(home.host)


@pytest.mark.parametrize(
    ("setting", "entry", "ends_on"),
    [
        ("", None, False),
        ("", "Exec=x", True),
        ("start_at_login = true", None, True),
        ("start_at_login = false", "Exec=x", False),
        ("start_at_login = true", "Exec=x\nTryExec=/gone", True),
        ("start_at_login = true", "Exec=x\nHidden=true", False),
        ("start_at_login = true", "Exec=x\nX-GNOME-Autostart-enabled=false", False),
    ],
)
def test_the_registration_follows_a_setting_edited_by_hand(home, setting, entry, ends_on):
    home.write(SETTINGS, setting)
    if entry:
        home.write(ENTRY, f"[Desktop Entry]\n{entry}\n")
    login.apply_start_at_login(home.monitor())
    assert login.starts_at_login(home.host) is ends_on


def test_a_registration_that_agrees_is_not_written_again(home):
    home.environ["CODEX_HOME"] = "/codex"
    home.run("autostart", "on")
    del home.environ["CODEX_HOME"]
    login.apply_start_at_login(home.monitor())
    assert home.json("autostart", "status")["saved_variables"] == ["CODEX_HOME"]


def test_status_warns_of_a_dangling_path(home):
    home.write(ENTRY, "[Desktop Entry]\nExec=/gone\nTryExec=/gone\n")
    result = home.run("autostart", "status")
    assert (result.code, "no longer exists: /gone" in result.err, "does not start" in result.out) == (0, True, True)


def test_a_failure_is_a_sentence_and_changes_no_setting(home):
    home.write(".config/autostart", "a file where the folder should be")
    monitor = home.monitor()
    with pytest.raises(login.LoginError, match=r"Could not write to .*autostart"):
        login.set_start_at_login(monitor, True)
    for command in (("autostart", "on"), ("config", "set", "start_at_login", "true")):
        assert home.run(*command)[:2] == (1, "")
    assert home.monitor().settings.start_at_login is None


def test_it_works_while_the_settings_have_a_mistake(home):
    settings = home.write(SETTINGS, "poll_minutes = soon")
    result = home.run("autostart", "on")
    assert (result.code, "mistake" in result.err, login.starts_at_login(home.host)) == (0, True, True)
    assert settings.read_text() == "poll_minutes = soon"


def test_an_installation_without_qt_registers_nothing(home, monkeypatch):
    monkeypatch.setitem(sys.modules, "PySide6", None)
    result = home.run("autostart", "on")
    assert (result.code, "only usagectl" in result.err, (home.path / ENTRY).exists()) == (1, True, False)


@posix
def test_sudo_is_refused(home, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    home.environ["SUDO_USER"] = "kim"
    result = home.run("autostart", "on")
    assert (result.code, "without sudo" in result.err, (home.path / ENTRY).exists()) == (1, True, False)


@posix
def test_an_app_without_a_shell_gets_the_folders_and_the_proxy_but_no_key(home):
    home.platform, bare = sys.platform, dict(home.environ)
    saved = {
        "CLAUDE_CONFIG_DIR": "/일 & 놀이",
        "CLAUDE_SECURESTORAGE_CONFIG_DIR": "",
        "CODEX_HOME": "/codex",
        "XDG_DATA_HOME": "/data",
        "https_proxy": "http://kim:hunter2@proxy.test:3128",
    }
    home.environ |= {**saved, "ANTHROPIC_API_KEY": "made-up-key"}
    login.set_start_at_login(home.monitor(), True)

    script = "from aiusagebar.monitor.login import *; adopt_saved_environment()\n"
    script += "import json; print(json.dumps({**os.environ}))"
    output = subprocess.check_output([sys.executable, "-c", script], env=bare | {"CODEX_HOME": "/its own"})
    assert {name: json.loads(output)[name] for name in saved} == saved | {"CODEX_HOME": "/its own"}
    written = {path: path.read_bytes() for path in home.path.rglob("*") if path.is_file()}
    assert not any(b"made-up-key" in content for content in written.values())
    assert [path.stat().st_mode & 0o777 for path, content in written.items() if b"hunter2" in content] == [0o600]

    home.environ = bare
    result = home.run("autostart", "status")
    assert "https_proxy" in result.err and "hunter2" not in result.err + result.out
    login.set_start_at_login(home.monitor(), False)
    assert login.saved_environment(home.platform, str(home.path)).read() == {}


@pytest.mark.parametrize("content", ["", "[1]", '{"CODEX_HOME": 1, "LD_PRELOAD": "x", "NO_PROXY": "\\u0000"}'])
def test_a_damaged_saved_environment_counts_as_none(home, content):
    home.write(".config/aiusagebar/environment.json", content)
    assert login.saved_environment("linux", str(home.path)).read() == {}


@posix
@pytest.mark.parametrize("kind", [LaunchAgent, AutostartEntry])
@pytest.mark.parametrize("name", NAMES)
def test_an_awkward_path_reads_back_as_it_was_written(home, kind, name):
    registration = kind(str(home.path), "/nowhere" if kind is LaunchAgent else {})
    registration.write([f"/{name}/AIUsageBar"], home.host.log_dir)
    assert registration.read() == Registered(f"/{name}/AIUsageBar")


@pytest.mark.skipif(not (shutil.which("gio") and shutil.which("desktop-file-validate")), reason="needs GLib's tools")
@pytest.mark.parametrize("name", NAMES)
def test_glib_starts_an_awkward_path_with_its_arguments_whole(home, name):
    program = home.write(f"{name}/app", '#!/bin/sh\nprintf "%s|" "$0" "$@"\n')
    program.chmod(0o755)
    entry = AutostartEntry(str(home.path), {})
    entry.write([str(program), name, "-m"], "")
    assert subprocess.run(["desktop-file-validate", entry.place], capture_output=True).stdout == b""
    assert subprocess.check_output(["gio", "launch", entry.place], text=True) == f"{program}|{name}|-m|"


@posix
@pytest.mark.parametrize("platform", ["darwin", "linux"])
def test_a_path_that_is_not_text_is_refused_in_words(home, monkeypatch, platform):
    home.platform = platform
    monkeypatch.setattr(login, "app_command", lambda: ["/caf\udce9/AIUsageBar"])
    with pytest.raises(login.LoginError, match="plainer name"):
        login.set_start_at_login(home.monitor(), True)
    assert not [*home.path.rglob("*.tmp"), *home.path.rglob("*.plist"), *home.path.rglob("*.desktop")]


def test_the_run_keys_program_is_always_quoted():
    assert run_line([r"C:\R&D\앱.exe"]) == r'"C:\R&D\앱.exe"'
    assert run_line([r"C:\My Apps\pythonw.exe", "-m", "a b"]) == r'"C:\My Apps\pythonw.exe" -m "a b"'


@pytest.mark.skipif(sys.platform != "win32", reason="needs the registry")
def test_the_run_key_is_written_switched_off_and_removed():
    import winreg

    parent = rf"Software\AIUsageBar-test-{uuid.uuid4()}"
    key, program, approved = RunKey(parent), r"C:\내 앱 & co\AIUsageBar.exe", r"\Explorer\StartupApproved\Run"
    try:
        key.write([program], "")
        assert key.read() == Registered(program)
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, parent + approved) as switch:
            winreg.SetValueEx(switch, "AIUsageBar", 0, winreg.REG_BINARY, b"\3" + bytes(11))
        assert key.read() == Registered(program, switched_off=True)
        key.write([program], "")
        assert key.read() == Registered(program)
        key.remove()
        assert key.read() is None
    finally:
        for child in (r"\Run", approved, r"\Explorer\StartupApproved", r"\Explorer", ""):
            winreg.DeleteKey(winreg.HKEY_CURRENT_USER, parent + child)
