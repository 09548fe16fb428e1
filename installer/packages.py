"""Installs Python packages into a virtual environment, and remembers them so that a second run needs no network."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

from places import Failure


class Project:
    """The requirements and pinned versions that a checkout declares."""

    def __init__(self, checkout: Path) -> None:
        declared = tomllib.loads((checkout / "pyproject.toml").read_text("utf-8"))
        self._project = declared["project"]
        self.build_requirements: list[str] = declared["build-system"]["requires"]
        self.pins = (checkout / "constraints.txt").read_text("utf-8")

    def requirements(self) -> list[str]:
        return list(self._project["dependencies"])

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
        if not self.python.exists() or not any(self.folder.glob("[Ll]ib/**/site-packages/pip")):
            run_logged([sys.executable, "-m", "venv", self.folder], self._log, "Could not make a Python environment.")
        constraints = self.folder / "constraints.txt"
        constraints.write_text(pins, "utf-8")
        self._pip(["-c", constraints, *requirements], "Could not install the Python packages. Check the network.")
        stamp.write_text(wanted, "utf-8")

    def link_checkout(self, checkout: Path, revision: str) -> None:
        """Installs the checkout as editable, with no network, unless this revision of it is installed."""
        stamp, wanted = self.folder / "installed-checkout.txt", f"{sys.version}\n{checkout}\n{revision}"
        if not self._is_current(stamp, wanted):
            self._pip(["--no-deps", "--no-index", "--no-build-isolation", "-e", checkout], "Could not install the app.")
            stamp.write_text(wanted, "utf-8")

    def _is_current(self, stamp: Path, wanted: str) -> bool:
        return self.python.exists() and stamp.exists() and stamp.read_text("utf-8") == wanted

    def _pip(self, arguments: list[object], complaint: str) -> None:
        run_logged([self.python, "-I", "-m", "pip", "install", *arguments], self._log, complaint)


def run_logged(command: list[object], log: Path, complaint: str) -> None:
    """Runs a command with its output in a log. If it fails, the failure has the log's end and the complaint."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("wb") as output:
        done = subprocess.run(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    if done.returncode:
        end = log.read_text("utf-8", "replace").splitlines()[-12:]
        raise Failure("\n".join([*end, "", f"{complaint} The whole log is {log}."]))
