"""The installer on Linux, with a stand-in bundle. tests/install/shipped/ has the real one."""

import shutil
import subprocess
import sys

import pytest

from tests.install.machine import ROOT


def test_register_adds_the_entries_and_uninstall_leaves_only_the_users_own_files(linux):
    before = set(linux.path.rglob("*"))
    linux.succeeds("--register")
    assert linux.events(1) == ["started v1 by hand"]
    assert linux.places.link.resolve() == linux.path / ".local/share/aiusagebar-app/usagectl"
    assert linux.places.icon.read_bytes().startswith(b"\x89PNG")
    for entry in (".local/share/applications/aiusagebar.desktop", ".config/autostart/aiusagebar.desktop"):
        assert f'Exec="{linux.bundle}/AIUsageBar"\n' in (linux.path / entry).read_text("utf-8")
    linux.succeeds("--uninstall")
    left = [path for path in set(linux.path.rglob("*")) - before if not path.is_dir()]
    # The history's folder is kept whole, with the store's lock files.
    beside_history = {path.name for path in left if not path.is_relative_to(linux.host.data_dir)}
    assert beside_history == {"app.events", "settings.toml"}
    assert linux.events(2)[-1] == "ended v1"


def test_installing_restarts_the_app_only_if_it_was_running(linux):
    linux.succeeds("--install")
    linux.succeeds("--install")
    assert linux.events(0) == []
    linux.succeeds("--launch")
    linux.events(1)
    linux.succeeds("--install", version="v2")
    assert linux.events(3) == ["started v1 by hand", "ended v1", "started v2 by hand"]


def test_with_no_desktop_register_succeeds_and_launch_does_not(linux):
    del linux.environ["DISPLAY"]
    assert "starts at the next login" in linux.succeeds("--register").out
    assert (linux.install("--launch").code, linux.events(0)) == (1, [])


def test_an_app_that_cannot_start_is_reported_in_its_own_words(linux, monkeypatch):
    monkeypatch.setattr("running.WATCH_SECONDS", 20)
    result = linux.install("--register", version="no library")
    assert (result.code, "A library is missing." in result.err, "Started" in result.out) == (1, True, False)


def test_someone_elses_usagectl_is_neither_replaced_nor_removed(linux):
    theirs = linux.write(".local/bin/usagectl", "from pipx")
    assert "left alone" in linux.succeeds("--install").out
    linux.succeeds("--uninstall")
    assert theirs.read_text() == "from pipx"


@pytest.mark.parametrize("mode", [0o644, 0o444])
def test_uninstalling_disconnects_or_says_why_it_could_not(linux, mode):
    del linux.environ["DISPLAY"]
    settings = linux.write(".claude/settings.json", '{"model": "opus"}')
    linux.succeeds("--install")
    subprocess.run(
        [linux.places.link, "connect", "claude", "--yes"], env=linux.environ, capture_output=True, check=True
    )
    assert f"{linux.bundle}/usagectl" in settings.read_text("utf-8")
    settings.chmod(mode)
    said = linux.succeeds("--uninstall")
    found = (settings.read_text("utf-8") == '{"model": "opus"}', str(settings) in said.out, "read-only" in said.err)
    assert (found, linux.bundle.exists()) == ((True, True, False) if mode == 0o644 else (False, False, True), False)


def test_the_xdg_folders_are_followed(linux):
    del linux.environ["DISPLAY"]
    linux.environ |= {"XDG_DATA_HOME": str(linux.path / "d"), "XDG_CONFIG_HOME": str(linux.path / "c")}
    linux.succeeds("--register")
    for name in ("d/aiusagebar-app/AIUsageBar", "d/applications/aiusagebar.desktop", "c/autostart/aiusagebar.desktop"):
        assert (linux.path / name).exists()


def test_the_install_without_qt_links_usagectl_and_is_uninstalled(linux, monkeypatch):
    usagectl = linux.path / ".local/share/aiusagebar-cli/bin/usagectl"
    monkeypatch.setattr("steps.install_without_qt", lambda checkout, folder: linux.write(folder / "bin/usagectl", ""))
    linux.succeeds("--no-qt")
    assert (linux.places.link.readlink(), linux.builds) == (usagectl, 0)
    linux.succeeds("--uninstall")
    assert not linux.places.link.is_symlink() and not usagectl.parents[1].exists()


def test_what_a_killed_run_left_behind_is_cleared(linux):
    linux.succeeds("--install")
    shutil.copytree(linux.bundle, linux.bundle.with_name(".aiusagebar-app.new") / "aiusagebar-app")
    linux.bundle.rename(linux.bundle.with_name(".aiusagebar-app.old"))
    linux.succeeds("--install", version="v2")
    assert (linux.installed_version, list(linux.bundle.parent.glob(".*"))) == ("v2", [])


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere this would reach the real registration")
@pytest.mark.parametrize(
    ("flags", "code", "said"),
    [
        (["--unregister"], 0, "was not registered"),
        (["--uninstall"], 0, "was not installed"),
        (["--launch"], 1, "--install --launch"),
        (["--register", "--unregister"], 2, "contradict"),
        (["--no-qt", "--register"], 2, "cannot go with"),
        (["--uninstall", "--launch"], 2, "cannot go with"),
    ],
)
def test_the_script_needs_only_a_bare_python_where_it_builds_nothing(home, flags, code, said):
    command = [sys.executable, "-ES", ROOT / "installer" / "install.py", *flags]
    done = subprocess.run(command, env=home.environ, cwd=home.path, capture_output=True, text=True)
    assert (done.returncode, said in done.stdout + done.stderr) == (code, True), done.stderr
