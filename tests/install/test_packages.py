"""What the installer does about Python packages and the systems that they are built for."""

import functools
import http.server
import os
import platform
import sys
import threading
import zipfile
from pathlib import Path

import pytest

from tests.install.machine import ROOT, Failure, Installer, Places, install

import bundling  # isort: skip
from packages import Environment, Project  # isort: skip


class Index(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def index(tmp_path, monkeypatch):
    """A package index on loopback. `plain` has a wheel for any system, and `native` only one for Solaris."""
    for name, tag in (("plain", "py3-none-any"), ("native", "py3-none-solaris_2_11_sparc")):
        (tmp_path / name).mkdir()
        with zipfile.ZipFile(tmp_path / name / f"{name}-1.0-{tag}.whl", "w") as wheel:
            wheel.writestr(f"{name}-1.0.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
            wheel.writestr(f"{name}-1.0.dist-info/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")
            wheel.writestr(f"{name}-1.0.dist-info/RECORD", "")
    (tmp_path / "native" / "native-1.0.tar.gz").write_text("pip must not try to compile this")
    with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Index, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
        monkeypatch.setenv("PIP_RETRIES", "1")
        monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


def test_a_missing_wheel_is_told_from_a_network_fault_and_a_second_run_needs_no_network(tmp_path, index):
    environment = Environment(tmp_path / "venv")
    environment.install("app", ["plain"], "plain==1.0")
    assert list(environment.folder.rglob("plain-1.0.dist-info"))
    with pytest.raises(Failure, match=f"has no build for Python {platform.python_version()}"):
        environment.install("test", ["native"], "native==1.0")
    index.shutdown()
    index.server_close()
    environment.install("app", ["plain"], "plain==1.0")
    with pytest.raises(Failure, match="Check the network"):
        environment.install("app", ["plain"], "plain==2.0")


def pretend(monkeypatch, system, machine="", libc=("", ""), macos=""):
    monkeypatch.setattr(sys, "platform", system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "libc_ver", lambda: libc)
    monkeypatch.setattr(platform, "mac_ver", lambda: (macos, ("", "", ""), machine))


@pytest.mark.parametrize(
    ("system", "facts", "minimum"),
    [
        ("darwin", {"macos": "12.7.6"}, "macOS 13"),
        ("linux", {"machine": "x86_64", "libc": ("glibc", "2.31")}, "glibc 2.34"),
        ("linux", {"machine": "aarch64", "libc": ("glibc", "2.36")}, "glibc 2.39"),
        ("linux", {"machine": "x86_64", "libc": ("musl", "1.2.5")}, "glibc 2.34"),
        ("linux", {"machine": "armv7l", "libc": ("glibc", "2.41")}, "x86_64 or aarch64"),
    ],
)
def test_a_system_without_qt_is_refused_before_any_download(tmp_path, monkeypatch, system, facts, minimum):
    pretend(monkeypatch, system, **facts)
    with pytest.raises(Failure, match=f"needs {minimum}.*--no-qt"):
        bundling.build(ROOT, Places(system, tmp_path, {}))


@pytest.mark.parametrize(("macos", "older"), [("13.0", True), ("14.3.1", True), ("14.4", False), ("26.1", False)])
def test_macos_before_14_4_gets_the_qt_that_was_built_for_it(monkeypatch, macos, older):
    pretend(monkeypatch, "darwin", macos=macos)
    pins = Project(ROOT).pins.splitlines()
    assert ("PySide6_Essentials==6.11.3" in pins, "shiboken6==6.11.3" in pins) == (older, older)


def test_macos_builds_and_signs_outside_the_checkout(tmp_path, monkeypatch):
    commands = []
    pretend(monkeypatch, "darwin", macos="15.0")
    monkeypatch.setattr(bundling, "_all_here", lambda requirements: True)
    monkeypatch.setattr(bundling, "run_logged", lambda command, log, complaint: commands.append(command))
    bundling.build(ROOT, Places("darwin", tmp_path, {}))
    [command] = commands
    for flag in ("--workpath", "--distpath"):
        assert command[command.index(flag) + 1].is_relative_to(tmp_path / "Library" / "Caches")


@pytest.mark.parametrize("redirected", [True, False])
def test_the_microsoft_stores_python_is_refused_before_the_build(tmp_path, monkeypatch, capsys, redirected):
    local = tmp_path / "AppData" / "Local"
    private = local / "Packages" / "PythonSoftwareFoundation.Python.3.13_qbz5n2kfra8p0" / "LocalCache" / "Local"
    if redirected:
        monkeypatch.setattr(os.path, "realpath", lambda path, **_: str(path).replace(str(local), str(private)))

    def build():
        raise Failure("The build began.")

    Installer(Places("win32", tmp_path, {"LOCALAPPDATA": str(local)}), build).run(install.parse(["--register"]))
    said = capsys.readouterr().err
    assert ("Microsoft Store" in said, "The build began." in said) == (redirected, not redirected)
    assert list(Path(local, "Programs").glob("*")) == []
