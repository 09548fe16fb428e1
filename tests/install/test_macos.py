"""The installer, against a stand-in launchctl. No test here has met a real Mac."""

import os
import plistlib
import shutil
import sys
from pathlib import Path

import pytest

from aiusagebar.monitor import login
from aiusagebar.system.autostart import macos

PLIST = "Library/LaunchAgents/io.github.aiusagebar.plist"


def registered(mac):
    mac.succeeds("--register")
    assert mac.events(1) == ["started v1 by launchd"]
    mac.launchd(calls=[])


def test_a_first_install_writes_the_whole_plist_and_starts_the_app(mac):
    mac.write(PLIST, plistlib.dumps({"Label": "io.github.aiusagebar", "Disabled": True}))
    mac.launchd(disabled=True)
    assert "Started." in mac.succeeds("--register").out
    logs = mac.path / ".aiusagebar" / "log"
    assert plistlib.loads((mac.path / PLIST).read_bytes()) == {
        "Label": "io.github.aiusagebar",
        "ProgramArguments": [f"{mac.places.shared_applications}/AIUsageBar.app/Contents/MacOS/AIUsageBar"],
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ProcessType": "Interactive",
        "AssociatedBundleIdentifiers": ["io.github.aiusagebar"],
        "StandardOutPath": f"{logs}/launchd.out.log",
        "StandardErrorPath": f"{logs}/launchd.err.log",
    }
    assert mac.events(1) == ["started v1 by launchd"]
    assert [path.stat().st_mode & 0o077 for path in (logs, *logs.iterdir())] == [0, 0, 0]
    assert (mac.bundle / "Contents/MacOS/link").is_symlink()
    assert mac.run("config", "get", "start_at_login").out == "true\n"


def test_no_flag_only_builds_and_install_does_not_register(mac):
    mac.succeeds()
    assert (mac.builds, mac.bundle.exists()) == (1, False)
    mac.succeeds("--install")
    assert (mac.installed_version, (mac.path / PLIST).exists(), mac.events(0)) == ("v1", False, [])


def test_the_app_goes_into_the_home_folder_where_applications_is_not_writable(mac, monkeypatch):
    access = os.access  # root may write anywhere
    monkeypatch.setattr(os, "access", lambda path, mode: path != mac.places.shared_applications and access(path, mode))
    mac.succeeds("--install")
    monkeypatch.undo()
    mac.succeeds("--install", version="v2")
    assert (mac.path / "Applications/AIUsageBar.app/Contents/MacOS/version").read_text() == "v2"
    assert list(mac.places.shared_applications.iterdir()) == []


@pytest.mark.parametrize("flag", ["--install", "--register"])
def test_installing_over_a_running_app_waits_out_the_old_one(mac, flag):
    registered(mac)
    mac.succeeds(flag, version="v2")
    assert mac.events(3) == ["started v1 by launchd", "ended v1", "started v2 by launchd"]
    assert mac.calls("bootout", "bootstrap") == [("bootout", 0), ("bootstrap", 37), ("bootstrap", 5), ("bootstrap", 0)]
    assert [path.name for path in mac.places.shared_applications.iterdir()] == ["AIUsageBar.app"]
    assert len(list((mac.path / PLIST).parent.iterdir())) == 1


def test_registering_ends_a_copy_that_was_started_by_hand(mac):
    mac.succeeds("--install", "--launch")
    mac.events(1)
    mac.succeeds("--register", version="v2")
    assert mac.events(3) == ["started v1 by hand", "ended v1", "started v2 by launchd"]


def test_installing_again_keeps_the_folders_of_the_registration(mac):
    mac.environ["CODEX_HOME"] = "/codex"
    registered(mac)
    del mac.environ["CODEX_HOME"]
    mac.succeeds("--install")
    mac.events(3)
    assert mac.json("autostart", "status")["saved_variables"] == ["CODEX_HOME"]


@pytest.mark.parametrize(
    ("version", "complaint"),
    [("does not build", "The build failed"), ("does not copy", "Could not copy"), ("does not run", "failed (9)")],
)
def test_a_failed_build_or_copy_never_disturbs_the_old_app(mac, version, complaint):
    registered(mac)
    result = mac.install("--register", version=version)
    assert (result.code, complaint in result.err) == (1, True)
    assert (mac.installed_version, mac.events(1), mac.calls("bootout")) == ("v1", ["started v1 by launchd"], [])
    assert [path.name for path in mac.places.shared_applications.iterdir()] == ["AIUsageBar.app"]


def test_a_failed_swap_brings_the_old_app_back(mac, monkeypatch):
    registered(mac)
    rename = Path.rename

    def refuse_the_new_copy(source, target):
        if source.parent.name.endswith(".new"):
            raise PermissionError(1, "Operation not permitted", str(target))
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", refuse_the_new_copy)
    result = mac.install("--install", version="v2")
    assert (result.code, "Operation not permitted" in result.err) == (1, True)
    assert mac.events(3) == ["started v1 by launchd", "ended v1", "started v1 by launchd"]


def test_a_job_that_never_goes_keeps_its_files(mac, monkeypatch):
    registered(mac)
    mac.launchd(stuck=True)
    monkeypatch.setattr(macos, "PATIENCE_SECONDS", 0.3)
    result = mac.install("--install", version="v2")
    assert (result.code, "launchctl bootout" in result.err, mac.installed_version) == (1, True, "v1")


def test_a_refusal_to_load_is_a_failure_that_does_not_suggest_sudo(mac, monkeypatch):
    mac.launchd(broken=True)
    monkeypatch.setattr(macos, "PATIENCE_SECONDS", 0.3)
    result = mac.run("autostart", "on")
    assert (result.code, result.out) == (1, "")
    assert "Bootstrap failed: 5: Input/output error" in result.err and "root" not in result.err


@pytest.mark.parametrize("code", [112, 125])
def test_over_ssh_the_plist_is_written_for_the_next_login(mac, code):
    mac.launchd(ssh=code)
    assert "starts at the next login" in mac.succeeds("--register").out
    assert ((mac.path / PLIST).exists(), mac.calls("bootstrap"), mac.events(0)) == (True, [], [])
    mac.succeeds("--unregister")
    assert not (mac.path / PLIST).exists()


@pytest.mark.parametrize("flags", [(), ("--register",), ("--uninstall",)])
def test_sudo_is_refused_before_anything_is_built(mac, monkeypatch, flags):
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    mac.environ["SUDO_USER"] = "kim"
    result = mac.install(*flags)
    assert (result.code, "without sudo" in result.err, mac.builds, mac.launchd()) == (1, True, 0, {})


def test_a_dangling_path_is_warned_of_by_every_run_until_it_is_mended(mac):
    registered(mac)
    mac.quit_app()
    shutil.rmtree(mac.bundle)
    for flags in ((), ("--launch",), ("--install",)):
        assert "no longer exists" in mac.install(*flags).err
    assert mac.events(3)[-1] == "started v1 by launchd"
    assert mac.succeeds().err == ""


def test_a_dangling_path_can_be_unregistered_without_the_app(mac):
    registered(mac)
    mac.quit_app()
    shutil.rmtree(mac.bundle)
    mac.succeeds("--unregister")
    assert ((mac.path / PLIST).exists(), mac.launchd()["job"]) == (False, None)


def test_launch_of_a_registered_app_goes_through_launchd(mac):
    registered(mac)
    mac.succeeds("--launch")
    assert mac.events(3) == ["started v1 by launchd", "ended v1", "started v1 by launchd"]
    assert ["kickstart", "-k", f"gui/{os.getuid()}/io.github.aiusagebar", 0] in mac.launchd()["calls"]
    assert mac.builds == 1


def test_unregister_builds_nothing_and_keeps_the_app(mac):
    registered(mac)
    assert "no longer starts" in mac.succeeds("--unregister").out
    assert "was not registered" in mac.succeeds("--unregister").out
    assert (mac.builds, mac.installed_version, (mac.path / PLIST).exists()) == (1, "v1", False)
    assert (mac.launchd()["job"], mac.events(2)[-1]) == (None, "ended v1")
    assert mac.run("config", "get", "start_at_login").out == "false\n"


def test_uninstall_keeps_the_history_and_says_where(mac):
    mac.add_recording("claude/plain")
    before = mac.json("report", "--all")["totals"]
    shutil.rmtree(mac.path / ".claude")
    registered(mac)
    said = mac.succeeds("--uninstall").out
    assert mac.host.data_dir in said and mac.host.config_dir in said
    assert list(mac.places.shared_applications.iterdir()) == []
    assert not (mac.path / PLIST).exists() and not mac.places.link.is_symlink()
    assert mac.events(2)[-1] == "ended v1"
    assert mac.json("report", "--all")["totals"] == before and before["calls"] > 0
    assert "was not installed" in mac.succeeds("--uninstall").out


def test_the_checkbox_neither_ends_nor_starts_the_app(mac):
    registered(mac)
    for value, there in (("false", False), ("true", True)):
        assert mac.run("config", "set", "start_at_login", value).code == 0
        assert (mac.path / PLIST).exists() is there
    assert (mac.calls("bootout", "bootstrap", "kickstart"), mac.events(1)) == ([], ["started v1 by launchd"])


def test_a_disabled_job_reads_as_off_and_only_registering_enables_it(mac):
    registered(mac)
    mac.quit_app()
    mac.launchd(disabled=True, job=None)
    assert mac.json("autostart", "status")["enabled"] is False
    mac.succeeds("--install", version="v2")
    assert (mac.calls("enable", "bootstrap"), len(mac.events(2))) == ([], 2)
    mac.succeeds("--register")
    assert mac.events(3)[-1] == "started v2 by launchd"


def test_the_switch_in_login_items_is_seen_and_left_to_the_user(mac):
    registered(mac)
    mac.quit_app()
    mac.launchd(job=None)
    mac.write("bin/osascript", "#!/bin/sh\necho 2\n").chmod(0o755)  # SMAppServiceStatusRequiresApproval
    assert mac.json("autostart", "status")["enabled"] is False
    assert "Login Items" in mac.run("autostart", "on").err
    mac.succeeds("--install")
    assert "Login Items" in mac.succeeds("--register").err
    assert mac.calls("bootstrap") == []
    mac.write("bin/osascript", "#!/bin/sh\necho 1\n")
    assert mac.json("autostart", "status")["enabled"] is True


@pytest.mark.parametrize(("folder", "warned"), [("Documents", True), ("Downloads", True), ("Documents 2", False)])
def test_an_environment_that_launchd_may_not_read_is_warned_of(mac, monkeypatch, folder, warned):
    mac.launchd(ssh=112)
    python = mac.path / folder / "app" / ".venv" / "bin" / "python"
    python.parent.mkdir(parents=True)
    python.symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(python))
    for action in ("on", "status"):
        result = mac.run("autostart", action)
        assert (result.code, f"~/{folder}" in result.err, "installer/install.py" in result.err) == (0, warned, warned)


def test_an_editable_package_that_launchd_may_not_read_is_warned_of(mac, monkeypatch):
    mac.launchd(ssh=112)
    monkeypatch.setattr(login, "__file__", str(mac.path / "Desktop/app/aiusagebar/monitor/login.py"))
    assert "~/Desktop" in mac.run("autostart", "on").err
