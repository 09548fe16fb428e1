"""Lists what the bundle includes and omits. It is separate from the spec file so that tests can import it."""

import re

from aiusagebar import __version__
from aiusagebar.system.autostart.base import APP_EXECUTABLE
from aiusagebar.system.autostart.macos import BUNDLE_ID
from aiusagebar.text.language import LANGUAGES

UNUSED_MODULES = [
    "tkinter", "setuptools", "pkg_resources", "pytest", "_pytest", "hypothesis", "mypy", "readline",
    "pyqtgraph.examples", "pyqtgraph.opengl", "pyqtgraph.jupyter", "matplotlib", "scipy", "IPython", "zstandard",
    "PySide6.QtQml", "PySide6.QtQuick", "PySide6.QtSql", "PySide6.QtDesigner", "PySide6.QtTest", "mcp",
    # Parts of libraries that load only when they are used: highlighting, Markdown, command lines and unused maths.
    "pygments", "markdown_it", "httpx._main", "httpx2._main", "pydoc_data", "pydantic.v1", "pyqtgraph.flowchart",
    "numpy.random", "numpy.fft", "numpy.polynomial", "numpy.f2py", "numpy.testing",
]  # fmt: skip
ONLY_FOR_THE_APP = ["aiusagebar.ui", "PySide6", "shiboken6", "pyqtgraph", "numpy", "AppKit", "Foundation", "objc"]

_KEPT_LANGUAGES = "|".join(LANGUAGES)
_UNUSED_FILES = re.compile(
    rf"""
    babel/locale-data/(?!(root|{_KEPT_LANGUAGES})[._])
    | PySide6/(Qt/)?translations/(?!qtbase_({_KEPT_LANGUAGES})\.)
    | PySide6/(Qt/)?plugins/(egldeviceintegrations|generic|networkinformation|tls)/
    | PySide6/(Qt/)?plugins/imageformats/(?!(lib)?q(ico|svg)\.)
    | .*/(lib)?q(gtk3|eglfs|linuxfb|minimal|minimalegl|vkkhrdisplay|vnc|tvirtualkeyboardplugin)\.
    | .*Qt6?(EglFS|EglFs|Qml|Quick|VirtualKeyboard|Pdf)
    | PySide6/opengl32sw\.dll
    | pyqtgraph/(icons/peegee|examples)/
    # A C++ runtime older than the system's would break the system's own graphics drivers.
    | lib(stdc\+\+|gcc_s)\.so
    """,
    re.VERBOSE,
)


def is_unused(name: str) -> bool:
    """Tells whether a file can be left out of the bundle, given its path there."""
    return bool(_UNUSED_FILES.match(name.replace("\\", "/")))


def info_plist(oldest_macos: str) -> dict[str, object]:
    return {
        "CFBundleIdentifier": BUNDLE_ID,
        "CFBundleName": APP_EXECUTABLE,
        "CFBundleDisplayName": APP_EXECUTABLE,
        "CFBundleExecutable": APP_EXECUTABLE,  # PyInstaller would take whichever name sorts first
        "CFBundleVersion": __version__,
        "CFBundleShortVersionString": __version__,
        "CFBundleLocalizations": list(LANGUAGES),
        "LSUIElement": True,  # no Dock icon
        "LSBackgroundOnly": False,  # or it could not bring a window to the front
        "LSMinimumSystemVersion": oldest_macos,
        "LSApplicationCategoryType": "public.app-category.developer-tools",
        "NSHighResolutionCapable": True,
    }


def oldest_macos(qt_version: tuple[int, ...]) -> str:
    return "14.4" if qt_version >= (6, 12) else "13.0"
