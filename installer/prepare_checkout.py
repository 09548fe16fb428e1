"""Installs the checkout into its .venv, for scripts/run and scripts/test. With nothing to do, it needs no network."""

import contextlib
import hashlib
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
sys.path.insert(1, str(CHECKOUT))

from packages import Environment, Project  # noqa: E402
from places import Failure  # noqa: E402
from systems import qt_obstacle  # noqa: E402


def prepare(dev: bool) -> None:
    project, environment = Project(CHECKOUT), Environment(CHECKOUT / ".venv")
    if obstacle := qt_obstacle():
        if dev:
            raise Failure(f"{obstacle} The tests need the app.")
        print(f"{obstacle} Only usagectl works here.")
    # With the build's own packages at hand, the checkout can be installed again offline.
    requirements = [*project.requirements(qt=not obstacle), *project.build_requirements, "editables"]
    environment.install("app", requirements, project.pins)
    if dev:
        environment.install("test", project.extra("dev"), project.pins)
    # Installing also writes the entry points and compiles the translations.
    sources = [CHECKOUT / "pyproject.toml", *sorted(CHECKOUT.glob("resources/locale/*.po"))]
    environment.link_checkout(CHECKOUT, hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest())


if __name__ == "__main__":
    try:
        with contextlib.redirect_stdout(sys.stderr):
            prepare(dev="--dev" in sys.argv[1:])
    except Failure as failure:
        sys.exit(str(failure))
    except KeyboardInterrupt:
        sys.exit(130)
