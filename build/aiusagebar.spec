# PyInstaller's recipe: one bundle that holds the app and usagectl. installer/install.py runs it.
# Run by hand, it needs --workpath: by default PyInstaller works in this folder, and --clean deletes there.

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(SPECPATH).parent
sys.path[:0] = [SPECPATH, str(ROOT)]

import contents
import PySide6
from compile_translations import compile_translations
from PyInstaller.depend.bindepend import get_imports
from PyInstaller.utils.hooks import copy_metadata

from aiusagebar import __version__
from aiusagebar.system.autostart.base import APP_EXECUTABLE
from aiusagebar.system.autostart.macos import BUNDLE_ID

ICON = ROOT / "resources" / "icons" / "aiusagebar"
os.environ["PYINSTALLER_STRICT_BUNDLE_CODESIGN_ERROR"] = "1"  # by default, a failure to sign is only a warning

data = [(str(path), str(path.parent.relative_to(ROOT))) for path in compile_translations(ROOT)]
data += [(f"{ICON}.png", "aiusagebar/icons")]
data += copy_metadata("genai-prices")  # its version tells the store when to price the calls again


def analyse(script, hidden=(), excluded=(), first=()):
    found = Analysis(
        [os.path.join(SPECPATH, script)],
        pathex=[str(ROOT)],
        datas=data,
        hiddenimports=list(hidden),
        excludes=[*contents.UNUSED_MODULES, *excluded],
        runtime_hooks=[os.path.join(SPECPATH, each) for each in first],
    )
    found.binaries = [entry for entry in found.binaries if not contents.is_unused(entry[0])]
    found.datas = [entry for entry in found.datas if not contents.is_unused(entry[0])]
    if sys.platform == "linux":
        found.binaries = without_orphans(found.binaries)
    # Each library also has a link at the top, which must go with it.
    kept = {name for name, _, kind in [*found.binaries, *found.datas] if kind != "SYMLINK"}
    found.datas = [
        (name, source, kind)
        for name, source, kind in found.datas
        if kind != "SYMLINK" or sys.platform != "linux" or os.path.normpath(Path(name).parent / source) in kept
    ]
    return found


def without_orphans(binaries):
    """Drops the system libraries that only a removed plugin needed, such as GTK and its dependencies."""
    system = {
        name: source for name, source, _ in binaries if source.startswith(("/lib", "/usr/lib")) and "/" not in name
    }
    wanted = {name for name in system if not name.startswith("lib") or name.startswith("libpython")}
    for name, source, kind in binaries:
        if kind != "SYMLINK" and (name not in system or name in wanted):
            wanted |= {os.path.basename(needed) for needed, _ in get_imports(source)}  # ldd: indirect ones too
    return [entry for entry in binaries if entry[0] not in system or entry[0] in wanted]


def executable(found, name, console):
    icon = f"{ICON}.ico" if sys.platform == "win32" else None
    return EXE(PYZ(found.pure), found.scripts, exclude_binaries=True, name=name, console=console, icon=icon, upx=False)


# usagectl imports a command's module by name.
commands = [f"aiusagebar.cli.{path.stem}" for path in ROOT.glob("aiusagebar/cli/[!_]*.py")]
cli = analyse("start_cli.py", hidden=commands, excluded=contents.ONLY_FOR_THE_APP, first=["start_quickly.py"])
app = analyse("start_app.py")

# The last executable decides whether macOS treats the bundle as a console program.
folder = COLLECT(
    executable(cli, "usagectl", console=True),
    cli.binaries,
    cli.datas,
    executable(app, APP_EXECUTABLE, console=False),
    app.binaries,
    app.datas,
    name=APP_EXECUTABLE,
    upx=False,
)

if sys.platform == "linux" and shutil.which("strip"):
    # Not everything: strip damages the libraries that auditwheel has rewritten, such as numpy's.
    inside = Path(folder.name, "_internal")
    patterns = ("libpython*", "python3*/lib-dynload/*.so", "msgspec/*.so", "backports/zstd/*.so")
    subprocess.run(["strip", "--strip-debug", *(path for each in patterns for path in inside.glob(each))], check=True)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name=f"{APP_EXECUTABLE}.app",
        icon=f"{ICON}.icns",
        bundle_identifier=BUNDLE_ID,
        version=__version__,
        info_plist=contents.info_plist(contents.oldest_macos(PySide6.__version_info__[:2])),
    )
