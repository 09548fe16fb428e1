"""Installs Python packages into a virtual environment, and remembers them so that a second run needs no network."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

from places import Failure
from systems import pins_for_this_system

_ONLY_FOR_THE_APP = {"PySide6-Essentials", "pyqtgraph", "pyobjc-framework-Cocoa"}
_OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation")
# When it cannot reach the index, pip also ends by saying that it found no package.
_NETWORK_FAULT = re.compile(r"Retrying \(|Could not fetch URL|(Connection|Proxy|SSL|Timeout|Protocol)Error|timed out")
_NO_PACKAGE = re.compile(r"No matching distribution|ResolutionImpossible|requires a different Python")


class Project:
    """The requirements and pinned versions that a checkout declares."""

    def __init__(self, checkout: Path) -> None:
        declared = tomllib.loads((checkout / "pyproject.toml").read_text("utf-8"))
        self._project = declared["project"]
        self.build_requirements: list[str] = declared["build-system"]["requires"]
        self.pins = pins_for_this_system((checkout / "constraints.txt").read_text("utf-8"))

    def requirements(self, qt: bool = True) -> list[str]:
        return [each for each in self._project["dependencies"] if qt or package_name(each) not in _ONLY_FOR_THE_APP]

    def extra(self, name: str) -> list[str]:
        return list(self._project["optional-dependencies"][name])


def package_name(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement, maxsplit=1)[0]


class Environment:
    """A virtual environment, which is made when it is first needed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
        self._log = folder / "pip.log"

    def install(self, purpose: str, requirements: list[str], pins: str) -> None:
        """Installs the requirements at their pinned versions, unless the same ones were installed before."""
        stamp, wanted = self.folder / f"installed-{purpose}.txt", "\n".join([sys.version, *requirements, pins])
        if self._is_current(stamp, wanted):
            return
        names = " ".join(dict.fromkeys(map(package_name, requirements)))
        print(f"Installing the {purpose} packages with pip into {self.folder}: {names}")
        self._make()
        constraints = self.folder / "constraints.txt"
        constraints.write_text(pins, "utf-8")
        try:
            # Without --only-binary, pip would try to compile a package that has no wheel for this system.
            self._pip(["--only-binary", ":all:", "-c", constraints, *requirements], "Could not install the packages.")
        except Failure as failure:
            raise Failure(f"{failure}\n{pip_advice(self._log.read_text('utf-8', 'replace'))}".strip()) from None
        stamp.write_text(wanted, "utf-8")

    def link_checkout(self, checkout: Path, revision: str) -> None:
        """Installs the checkout as editable, with no network, unless this revision of it is installed."""
        stamp, wanted = self.folder / "installed-checkout.txt", f"{sys.version}\n{checkout}\n{revision}"
        if not self._is_current(stamp, wanted):
            self._pip([*_OFFLINE, "-e", checkout], "Could not install the checkout.")
            stamp.write_text(wanted, "utf-8")

    def copy_checkout(self, checkout: Path) -> None:
        """Installs a copy of the checkout, with no network."""
        self._pip([*_OFFLINE, "--force-reinstall", checkout], "Could not install the checkout.")

    def _make(self) -> None:
        """Makes the environment, unless one of this Python version is there and has pip."""
        probe = f"import sys, pip; sys.exit(sys.version_info[:2] != {sys.version_info[:2]})"
        if self.python.exists() and not subprocess.run([self.python, "-Ic", probe], capture_output=True).returncode:
            return
        # venv would keep the links to another Python. If this process runs from the folder, only pip is missing.
        if Path(sys.prefix).resolve() != self.folder.resolve():
            shutil.rmtree(self.folder, ignore_errors=True)
        run_logged([sys.executable, "-m", "venv", self.folder], self._log, "Could not make a Python environment.")

    def _is_current(self, stamp: Path, wanted: str) -> bool:
        return self.python.exists() and stamp.exists() and stamp.read_text("utf-8") == wanted

    def _pip(self, arguments: list[object], complaint: str) -> None:
        run_logged([self.python, "-I", "-m", "pip", "install", *arguments], self._log, complaint)


def pip_advice(log: str) -> str:
    """Tells a network fault from a package that does not exist for this Python or system."""
    if _NETWORK_FAULT.search(log):
        return "The package index could not be reached. Check the network and the proxy."
    if _NO_PACKAGE.search(log):
        return (
            f"A package has no build for Python {platform.python_version()} on {sysconfig.get_platform()}. "
            "docs/install.md lists the supported ones, and says how to install usagectl without Qt."
        )
    return ""


def run_logged(command: list[object], log: Path, complaint: str) -> None:
    """Runs a command with its output in a log. If it fails, the failure has the log's end and the complaint."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("wb") as output:
        done = subprocess.run(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    if done.returncode:
        end = log.read_text("utf-8", "replace").splitlines()[-12:]
        raise Failure("\n".join([*end, "", f"{complaint} The whole log is {log}."]))
