"""Keeps the bundle's libraries away from the programs that it starts: a browser, a status line, secret-tool."""

import os
import sys


def restore_environment() -> None:
    """Removes PyInstaller's variables, so that child processes load the system's libraries.

    This process is not affected, as the loader has already read them. The bundle's own executables set them again.
    """
    if sys.platform != "linux":
        return
    for name in list(os.environ):
        if name.startswith("_PYI_") or name in ("LD_LIBRARY_PATH", "QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
            del os.environ[name]
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original
