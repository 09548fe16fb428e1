"""Knows which systems Qt's Python packages are built for."""

import platform
import re
import sys

QT_FOR_OLDER_MACOS = "6.11.3"
_OLDEST_GLIBC = {"x86_64": (2, 34), "aarch64": (2, 39)}


def qt_obstacle() -> str | None:
    """Says why this system cannot run the app, or returns None if it can."""
    if sys.platform == "darwin":
        found = platform.mac_ver()[0]
        # A Python built with an old SDK calls every newer macOS 10.16.
        if _version(found) < (13,) and found != "10.16":
            return f"The app needs macOS 13 or later, and this is macOS {found}."
    elif sys.platform == "linux":
        machine, (library, found) = platform.machine(), platform.libc_ver()
        if machine not in _OLDEST_GLIBC:
            return f"On Linux the app needs x86_64 or aarch64, and this is {machine}."
        major, minor = _OLDEST_GLIBC[machine]
        if library != "glibc" or _version(found) < (major, minor):
            here = f"glibc {found}" if library == "glibc" else "another C library"
            return f"On {machine} the app needs glibc {major}.{minor} or later, and this system has {here}."
    return None


def pins_for_this_system(pins: str) -> str:
    """Returns the pins, with an older Qt below macOS 14.4. Qt 6.12 needs 14.4, though pip accepts it from 14.0."""
    return with_older_qt(pins) if sys.platform == "darwin" and _version(platform.mac_ver()[0]) < (14, 4) else pins


def with_older_qt(pins: str) -> str:
    return re.sub(r"(?m)^(PySide6_Essentials|shiboken6)==.*", rf"\1=={QT_FOR_OLDER_MACOS}", pins)


def _version(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)))
