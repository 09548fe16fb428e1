"""What a registration is, on any system."""

import importlib.util
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

APP_EXECUTABLE = "AIUsageBar"


class LaunchError(Exception):
    """The system's service manager refused. The text is its own."""


class Registered(NamedTuple):
    program: str  # empty if the entry does not say
    switched_off: bool = False  # in the system's own list of login items

    @property
    def dangling(self) -> bool:
        return bool(self.program) and not os.path.exists(self.program)


class Registration(ABC):
    """`write` and `remove` never start or stop the app, so the app itself may call them."""

    place: str

    @abstractmethod
    def read(self) -> Registered | None: ...

    @abstractmethod
    def write(self, command: Sequence[str], log_dir: str) -> None: ...

    @abstractmethod
    def remove(self) -> None: ...

    def load(self) -> bool:
        """Have the system's service manager run the app now. False if there is none to ask."""
        return False

    def unload(self) -> None:  # noqa: B027
        """Take the app away from the service manager, and wait until it is gone."""

    def restart(self) -> bool:
        return self.load()


def under_sudo(environ: Mapping[str, str]) -> bool:
    return sys.platform != "win32" and os.geteuid() == 0 and bool(environ.get("SUDO_USER"))


def has_qt() -> bool:
    """Tells whether this installation includes the app. A bundle always does, though its usagectl cannot import Qt."""
    return getattr(sys, "frozen", False) or importlib.util.find_spec("PySide6") is not None


def app_command() -> list[str]:
    """What starts the app that belongs to this process."""
    suffix = ".exe" if sys.platform == "win32" else ""
    if getattr(sys, "frozen", False):  # usagectl is usually run through a link
        return [os.path.join(os.path.dirname(os.path.realpath(sys.executable)), APP_EXECUTABLE + suffix)]
    folder = os.path.dirname(sys.executable)  # not resolved: that would leave the virtual environment
    if os.path.exists(script := os.path.join(folder, "aiusagebar" + suffix)):
        return [script]
    windowed = os.path.join(folder, "pythonw.exe")
    # -P: a login starts in the home folder, where a file could pass for a module.
    return [windowed if os.path.exists(windowed) else sys.executable, "-P", "-m", "aiusagebar.ui"]
