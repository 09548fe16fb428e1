"""Installs usagectl alone, in a virtual environment without Qt: for servers, containers and older systems."""

import importlib.util
import shutil
import subprocess
from pathlib import Path

from packages import Environment, Project


def install_without_qt(checkout: Path, folder: Path) -> None:
    # Debian and Ubuntu ship ensurepip, which venv needs, in a package of its own.
    if importlib.util.find_spec("ensurepip") is None and shutil.which("apt-get"):
        subprocess.run(["sh", checkout / "scripts" / "apt-install", "Python's venv module", "python3-venv"])
    project, environment = Project(checkout), Environment(folder)
    environment.install("usagectl", [*project.requirements(qt=False), *project.build_requirements], project.pins)
    environment.copy_checkout(checkout)
