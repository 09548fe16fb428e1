"""Finds out whether Qt can start. Where it cannot, Qt aborts, which Python cannot catch. Imports no Qt."""

import ctypes
import os
import shutil
import sys
from collections.abc import Mapping

from aiusagebar.system.autostart.base import has_qt
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain

# What the PySide6 wheel links to but does not bring, and Debian's package of each.
_COMMON_LIBRARIES = {
    "libEGL.so.1": "libegl1", "libGL.so.1": "libgl1", "libX11.so.6": "libx11-6", "libbrotlicommon.so.1": "libbrotli1",
    "libbrotlidec.so.1": "libbrotli1", "libdbus-1.so.3": "libdbus-1-3", "libfontconfig.so.1": "libfontconfig1",
    "libfreetype.so.6": "libfreetype6", "libglib-2.0.so.0": "libglib2.0-0", "libgssapi_krb5.so.2": "libgssapi-krb5-2",
    "libgthread-2.0.so.0": "libglib2.0-0", "libxkbcommon.so.0": "libxkbcommon0", "libz.so.1": "zlib1g",
    "libzstd.so.1": "libzstd1",
}  # fmt: skip
_XCB_PARTS = (
    "cursor.0", "icccm.4", "image.0", "keysyms.1", "randr.0", "render.0", "render-util.0", "shape.0", "shm.0", "sync.1",
    "util.1", "xfixes.0", "xkb.1",
)  # fmt: skip
_PLUGIN_LIBRARIES = {
    "xcb": {
        "libxcb.so.1": "libxcb1",
        "libX11-xcb.so.1": "libx11-xcb1",
        "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
        **{f"libxcb-{part.replace('.', '.so.')}": f"libxcb-{part.replace('.', '')}" for part in _XCB_PARTS},
    },
    "wayland": {"libwayland-client.so.0": "libwayland-client0", "libwayland-cursor.so.0": "libwayland-cursor0"},
}


def check() -> str | None:
    """Returns None if Qt can start, or else a message that says what is missing and how to install it."""
    if not has_qt():
        return _("This installation has only usagectl. For the app, run the installer without --no-qt.")
    if sys.platform != "linux":
        return None
    # Qt tries each in turn.
    chosen = [name.partition(":")[0].lower() for name in os.environ.get("QT_QPA_PLATFORM", "").split(";") if name]
    plugins = chosen or (["wayland", "xcb"] if _has_wayland(os.environ) else ["xcb"])
    obstacles = []
    for plugin in plugins:
        if (obstacle := _obstacle("wayland" if plugin.startswith("wayland") else plugin)) is None:
            return None
        obstacles.append(obstacle)
    return obstacles[0]


def has_display() -> bool:
    """Tells whether there is a desktop to show the app on. It works without Qt's libraries."""
    if sys.platform != "linux":
        return "SSH_CONNECTION" not in os.environ
    if _has_wayland(os.environ):
        return True
    return _x_answers() if _loads("libxcb.so.1") else bool(os.environ.get("DISPLAY"))


def missing_packages(*plugins: str) -> list[str]:
    """Lists the Debian packages of the libraries that these platform plugins need and that do not load."""
    return sorted({package for each in plugins for name, package in libraries_for(each).items() if not _loads(name)})


def libraries_for(plugin: str) -> dict[str, str]:
    return _COMMON_LIBRARIES | _PLUGIN_LIBRARIES.get(plugin, {})


def missing_libraries(plugin: str) -> str | None:
    if not (missing := {name: package for name, package in libraries_for(plugin).items() if not _loads(name)}):
        return None
    message = _("AIUsageBar needs system libraries that are missing ({libraries}). Install them with:")
    return f"{message.format(libraries=', '.join(missing))}\n  {_install_command(missing)}"


def _obstacle(plugin: str) -> str | None:
    if message := missing_libraries(plugin):
        return message
    if (plugin == "xcb" and not _x_answers()) or (plugin == "wayland" and not _has_wayland(os.environ)):
        name = plain(os.environ.get("DISPLAY" if plugin == "xcb" else "WAYLAND_DISPLAY", ""))
        fault = _("AIUsageBar cannot open the display {name}.") if name else _("AIUsageBar found no display.")
        advice = _(
            "Start it from a desktop, or name that desktop's display with export DISPLAY=:0. "
            "In a terminal alone, use usagectl status."
        )
        return f"{fault.format(name=name)}\n{advice}"
    return None


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _install_command(missing: Mapping[str, str]) -> str:
    if not shutil.which("apt-get"):
        for manager in ("dnf", "zypper"):  # these find a package by the library in it
            if shutil.which(manager):
                return f"sudo {manager} install " + " ".join(f"'{name}()(64bit)'" for name in missing)
        if shutil.which("pacman"):
            return f"sudo pacman -Fy && sudo pacman -S --needed $(pacman -Fq {' '.join(missing)} | grep -v lib32)"
    return "sudo apt-get install " + " ".join(sorted(set(missing.values())))


def _has_wayland(environ: Mapping[str, str]) -> bool:
    asked_for = "wayland" in environ.get("XDG_SESSION_TYPE", "") + environ.get("QT_QPA_PLATFORM", "")
    name = environ.get("WAYLAND_DISPLAY") or ("wayland-0" if asked_for else "")
    return bool(name) and os.path.exists(os.path.join(environ.get("XDG_RUNTIME_DIR", ""), name))


def _x_answers() -> bool:
    if not os.environ.get("DISPLAY"):
        return False
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # Left open: a server that loses its last client resets, and would turn Qt away a moment later.
    return not xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None)))
