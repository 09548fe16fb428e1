"""Installs and removes the bundle atomically, along with its menu entry, icon and usagectl link."""

import contextlib
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from places import Failure, Places

from aiusagebar.system.autostart.linux import desktop_entry

_ICON = Path(__file__).resolve().parents[1] / "resources" / "icons" / "aiusagebar.png"


@contextlib.contextmanager
def staged(built: Path, target: Path) -> Iterator[Path]:
    """Copies the bundle to a temporary folder beside the target, so that a rename can install it.

    The copy keeps its name, because macOS recognises an app by the .app suffix.
    """
    copy = _spare(target, "new") / target.name
    shutil.rmtree(copy.parent, ignore_errors=True)  # left by a run that was killed
    try:
        try:
            copy.parent.mkdir(parents=True)
            if sys.platform == "darwin":  # keeps the extended attributes that hold signatures
                subprocess.run(["/usr/bin/ditto", built, copy], check=True)
            else:
                shutil.copytree(built, copy, symlinks=True)
        except (OSError, subprocess.CalledProcessError) as error:
            reason = error.args[0][0][2] if isinstance(error, shutil.Error) else error
            advice = "Check the free space and the permissions. Nothing installed was changed."
            raise Failure(f"Could not copy the app to {target.parent}: {reason}\n{advice}") from None
        yield copy
    finally:
        shutil.rmtree(copy.parent, ignore_errors=True)


def swap(copy: Path, target: Path) -> None:
    """Replaces the target with the copy, and puts the old one back if that fails."""
    old = _set_aside(target)
    try:
        _rename(copy, target)
    except BaseException:  # Ctrl-C too
        if os.path.lexists(old):
            _rename(old, target)
        raise
    _discard(old)


def remove_bundle(bundle: Path) -> None:
    _discard(_set_aside(bundle))


def add_entries(places: Places, bundle: Path) -> Iterator[str]:
    """Adds the menu entry, the icon and the usagectl link, and yields notes for the user."""
    if places.platform == "linux":
        for path in (places.icon, places.menu_entry):
            path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(_ICON, places.icon)
        entry = desktop_entry([str(places.program(bundle))], places.icon.stem)
        places.menu_entry.write_text(entry, "utf-8", "surrogateescape")
    yield link_usagectl(places, places.program(bundle, "usagectl"))


def link_usagectl(places: Places, cli: Path) -> str:
    """Makes usagectl a command, and returns what the user should know."""
    if places.platform == "win32":
        return f"usagectl is {cli}. Add its folder to PATH to run it by name."
    link = places.link
    if link.exists() and not _is_our_link(places):
        return f"{link} belongs to another installation, and was left alone. This one's usagectl is {cli}."
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(cli)
    on_path = str(link.parent) in places.environ.get("PATH", "").split(os.pathsep)
    return f"Linked {link}." + ("" if on_path else " Add its folder to PATH to run usagectl by name.")


def remove_entries(places: Places) -> None:
    if _is_our_link(places):
        places.link.unlink()
    if places.platform == "linux":
        places.menu_entry.unlink(missing_ok=True)
        places.icon.unlink(missing_ok=True)


def _is_our_link(places: Places) -> bool:
    ours = [places.usagectl_without_qt, *(places.program(bundle, "usagectl") for bundle in places.candidates())]
    return places.link.is_symlink() and places.link.readlink() in ours


def _spare(target: Path, purpose: str) -> Path:
    return target.with_name(f".{target.name}.{purpose}")


def _set_aside(bundle: Path) -> Path:
    old = _spare(bundle, "old")
    _discard(old)
    if os.path.lexists(bundle):
        _rename(bundle, old)
    return old


def _discard(path: Path) -> None:
    if path.is_symlink():
        path.unlink()
    shutil.rmtree(path, ignore_errors=True)


def _rename(source: Path, target: Path) -> None:
    # Windows refuses while a virus scanner, or a process that is just ending, has a file open.
    for _ in range(50 if sys.platform == "win32" else 0):
        with contextlib.suppress(PermissionError):
            source.rename(target)
            return
        time.sleep(0.2)
    source.rename(target)
