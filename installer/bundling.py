"""Builds the bundle into dist/, with packages of its own under .build/ unless this Python has them all."""

import importlib.metadata
import importlib.util
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

from places import Failure, bundle_name


def build(checkout: Path) -> Path:
    work, dist = checkout / ".build", checkout / "dist"
    project = tomllib.loads((checkout / "pyproject.toml").read_text("utf-8"))["project"]
    requirements = [*project["dependencies"], *project["optional-dependencies"]["bundle"]]
    _check_tools()
    python = Path(sys.executable)
    if not _all_here(requirements):
        python = _environment(work / "venv", requirements, checkout / "constraints.txt")
    if sys.platform == "linux":
        _check_qt(checkout, python)
    print("Building the app. This takes a minute or two.")
    recipe = checkout / "build" / "aiusagebar.spec"
    arguments = ["--noconfirm", "--workpath", work / "pyinstaller", "--distpath", dist, recipe]
    # -I: the checkout's build/ and installer/ must not pass for the PyPI modules of those names.
    _run([python, "-I", "-m", "PyInstaller", *arguments], work / "build.log", "The build failed.")
    bundle = dist / bundle_name(sys.platform)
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
    except ImportError:  # which a missing package is too
        return False


def _environment(folder: Path, requirements: list[str], constraints: Path) -> Path:
    """Made once: later builds need no network."""
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    stamp = folder / "made-from.txt"
    made_from = "\n".join([sys.version, str(folder), *requirements, constraints.read_text("utf-8")])
    if not (python.exists() and stamp.exists() and stamp.read_text("utf-8") == made_from):
        print(f"Installing the build's Python packages into {folder}.")
        log = folder.parent / "pip.log"
        _run([sys.executable, "-m", "venv", "--clear", folder], log, "Could not make a Python environment.")
        pip = ["-m", "pip", "install", "-c", constraints]
        _run([python, "-I", *pip, *requirements], log, "Could not install the Python packages. Check the network.")
        stamp.write_text(made_from, "utf-8")
    return python


def _check_qt(checkout: Path, python: Path) -> None:
    """PyInstaller only warns of a library that it cannot find, and the bundle would then not start."""
    script = (
        "import sys; from aiusagebar.monitor.preflight import missing_libraries; sys.exit(missing_libraries('xcb'))"
    )
    done = subprocess.run([python, "-c", script], cwd=checkout, capture_output=True, text=True)
    if done.returncode:
        raise Failure(done.stderr.strip())


def _run(command: list[object], log: Path, complaint: str) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("wb") as output:
        done = subprocess.run(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    if done.returncode:
        end = log.read_text("utf-8", "replace").splitlines()[-12:]
        raise Failure("\n".join([*end, "", f"{complaint} Nothing installed was changed. The whole log is {log}."]))
