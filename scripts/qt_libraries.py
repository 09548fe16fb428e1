"""Installs the system libraries that Qt needs, where apt can. Run by itself, it fails if the tests still lack one."""

import shutil
import subprocess
import sys
from pathlib import Path

from aiusagebar.monitor import preflight


def install_missing() -> None:
    """Tries to install the libraries for X11 and Wayland. The caller checks for the ones that it cannot do without."""
    if sys.platform != "linux" or not shutil.which("apt-get"):
        return
    if packages := preflight.missing_packages("xcb", "wayland"):
        subprocess.run(["sh", Path(__file__).with_name("apt-install"), "Qt's system libraries", *packages], check=False)


if __name__ == "__main__" and sys.platform == "linux":
    install_missing()
    sys.exit(preflight.missing_libraries("offscreen"))
