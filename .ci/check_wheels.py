"""Checks with uv that the pins have wheels for each Python and system that docs/install.md names."""

import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(CHECKOUT / "installer"), str(CHECKOUT)]

from packages import Project  # noqa: E402
from systems import with_older_qt  # noqa: E402

PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
MAC = "aarch64-apple-darwin"
WITH_QT = ("x86_64-manylinux_2_34", "aarch64-manylinux_2_39", MAC, "x86_64-pc-windows-msvc")
WITHOUT_QT = ("x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "x86_64-unknown-linux-musl")


def check(requirements: list[str], pins: str, systems: tuple[str, ...], macos: str = "14.4") -> None:
    """Resolves once for all systems, which asks the index, and then tries the result on each with no network."""
    with tempfile.TemporaryDirectory() as folder:

        def uv(arguments: str) -> None:
            environ = os.environ | {"MACOSX_DEPLOYMENT_TARGET": macos}
            command = ["uv", "pip", *arguments.split(), "-q", "--only-binary", ":all:"]
            if subprocess.run(command, cwd=folder, env=environ, stdout=subprocess.DEVNULL).returncode:
                sys.exit(f"Failed: uv pip {arguments}")

        Path(folder, "requirements.in").write_text("\n".join(requirements))
        Path(folder, "pins.txt").write_text(pins)
        uv(f"compile requirements.in -c pins.txt --universal --python-version {PYTHONS[0]} -o pylock.toml")
        for python, system in itertools.product(PYTHONS, systems):
            uv(f"sync pylock.toml --dry-run --offline --target . --python-version {python} --python-platform {system}")


if __name__ == "__main__":
    project = Project(CHECKOUT)
    check([*project.requirements(), *project.extra("bundle"), *project.extra("dev")], project.pins, WITH_QT)
    check([*project.requirements(), *project.extra("bundle")], with_older_qt(project.pins), (MAC,), macos="13.0")
    check([*project.requirements(qt=False), *project.build_requirements], project.pins, WITHOUT_QT)
