"""Where the installed files go on each system."""

import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from aiusagebar.system.autostart.base import APP_EXECUTABLE
from aiusagebar.system.autostart.linux import ENTRY_NAME, xdg_folder


class Failure(Exception):
    """An error whose message tells the user what to do."""


def bundle_name(platform: str) -> str:
    return APP_EXECUTABLE + (".app" if platform == "darwin" else "")


@dataclass(frozen=True)
class Places:
    platform: str
    home: Path
    environ: Mapping[str, str]
    shared_applications: Path = Path("/Applications")
    tools_dir: str = "/usr/bin"

    def candidates(self) -> list[Path]:
        """Returns the places where the app can be installed, the preferred one first."""
        if self.platform == "darwin":
            folders = (self.shared_applications, self.home / "Applications")
            return [folder / bundle_name(self.platform) for folder in folders]
        if self.platform == "win32":
            local = self.environ.get("LOCALAPPDATA") or self.home / "AppData" / "Local"
            return [Path(local, "Programs", APP_EXECUTABLE)]
        return [self._data / "aiusagebar-app"]  # not the history's folder, which must survive an uninstall

    def installed(self) -> list[Path]:
        """Returns the installed copies, writable ones first: one in /Applications can belong to another user."""
        return sorted(filter(os.path.lexists, self.candidates()), key=lambda path: not changeable(path))

    def target(self) -> Path:
        *shared, own = self.candidates()
        return next(filter(changeable, [*self.installed(), *shared]), own)

    def program(self, bundle: Path, name: str = APP_EXECUTABLE) -> Path:
        if self.platform == "darwin":
            return bundle / "Contents" / "MacOS" / name
        return bundle / (f"{name}.exe" if self.platform == "win32" else name)

    def build_folders(self, checkout: Path) -> tuple[Path, Path]:
        """Returns the folder for the build's own files, and the one for the bundle."""
        if self.platform == "darwin":  # a checkout may be in iCloud Drive, whose attributes codesign refuses
            cache = self.home / "Library" / "Caches" / APP_EXECUTABLE
            return cache / "build", cache / "dist"
        return checkout / ".build", checkout / "dist"

    @property
    def without_qt(self) -> Path:
        """Returns the virtual environment of the install without Qt."""
        if self.platform == "win32":
            return self.candidates()[0].with_name("aiusagebar-cli")
        return self._data / "aiusagebar-cli"

    @property
    def usagectl_without_qt(self) -> Path:
        return self.without_qt / ("Scripts/usagectl.exe" if self.platform == "win32" else "bin/usagectl")

    def refuse_if_redirected(self) -> None:
        """Refuses the Microsoft Store's Python, whose new folders under AppData no other program can see."""
        if self.platform != "win32":
            return
        programs = self.candidates()[0].parent
        programs.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=programs) as probe:
            redirected = "Packages" in set(Path(os.path.realpath(probe)).parts) - set(Path(probe).parts)
        if redirected:
            raise Failure(
                "This Python is from the Microsoft Store, and Windows hides what it installs from other programs. "
                "Run this again with a Python from https://www.python.org/downloads/."
            )

    @property
    def link(self) -> Path:
        return self.home / ".local" / "bin" / "usagectl"

    @property
    def menu_entry(self) -> Path:
        return self._data / "applications" / ENTRY_NAME

    @property
    def icon(self) -> Path:
        return self._data / "icons" / "hicolor" / "256x256" / "apps" / "aiusagebar.png"

    @property
    def _data(self) -> Path:
        return Path(xdg_folder(str(self.home), self.environ, "XDG_DATA_HOME", ".local/share"))


def changeable(bundle: Path) -> bool:
    return os.access(bundle.parent, os.W_OK) and (not bundle.exists() or os.access(bundle, os.W_OK))
