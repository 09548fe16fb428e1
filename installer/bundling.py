"""Builds the bundle, in a Python environment of its own unless this Python has every package."""

import importlib.metadata
import importlib.util
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from packages import Environment, Project, run_logged
from places import Failure, Places, bundle_name
from systems import qt_obstacle


def build(checkout: Path, places: Places) -> Path:
    if obstacle := qt_obstacle():
        raise Failure(f"{obstacle} To install usagectl alone, run this again with --no-qt.")
    work, dist = places.build_folders(checkout)
    project = Project(checkout)
    requirements = [*project.requirements(), *project.extra("bundle")]
    _check_tools()
    python = Path(sys.executable)
    if not _all_here(requirements):
        environment = Environment(work / "venv")
        environment.install("build", requirements, project.pins)
        python = environment.python
    if sys.platform == "linux":
        _check_qt(checkout, python)
    print("Building the app. This takes a minute or two.")
    recipe = checkout / "build" / "aiusagebar.spec"
    arguments = ["--noconfirm", "--workpath", work / "pyinstaller", "--distpath", dist, recipe]
    # -I: the checkout's build/ and installer/ must not pass for the PyPI modules of those names.
    complaint = "The build failed. Nothing installed was changed."
    run_logged([python, "-I", "-m", "PyInstaller", *arguments], work / "build.log", complaint)
    bundle = dist / bundle_name(places.platform)
    size = sum(path.lstat().st_size for path in bundle.rglob("*") if not path.is_dir())
    print(f"Built {bundle} ({size / 1e6:.0f} MB).")
    return bundle


def _check_tools() -> None:
    if sys.platform != "linux":
        return
    missing = [] if shutil.which("objdump") else ["binutils"]
    if importlib.util.find_spec("ensurepip") is None:
        missing.append("python3-venv")
    # Debian links its Python statically, and ships the library that PyInstaller needs apart.
    library = sysconfig.get_config_var("INSTSONAME")
    folders = [
        Path(sysconfig.get_config_var("LIBDIR"), part or "") for part in ("", sysconfig.get_config_var("MULTIARCH"))
    ]
    if sys.base_prefix == "/usr" and not any((folder / library).exists() for folder in folders):
        missing.append(f"libpython{sysconfig.get_python_version()}")
    if missing:
        raise Failure(f"The build needs more. On Debian or Ubuntu:\n  sudo apt-get install {' '.join(missing)}")


def _all_here(requirements: list[str]) -> bool:
    try:
        from packaging.requirements import Requirement  # PyInstaller brings it

        return all(
            importlib.metadata.version(each.name) in each.specifier
            for each in map(Requirement, requirements)
            if each.marker is None or each.marker.evaluate()
        )
    except ImportError:  # PackageNotFoundError is an ImportError too
        return False


def _check_qt(checkout: Path, python: Path) -> None:
    """Fails if a library that Qt needs is missing. PyInstaller would only warn, and the bundle would not start."""
    script = "import sys; from aiusagebar.monitor import preflight; sys.exit(preflight.missing_libraries('xcb'))"
    done = subprocess.run([python, "-c", script], cwd=checkout, capture_output=True, text=True)
    if done.returncode:
        raise Failure(done.stderr.strip())
