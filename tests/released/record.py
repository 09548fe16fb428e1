"""Records what a release prints, for the tests to compare with. Run it from this project's folder:

    git worktree add ../release 6e9abe1
    python3 -m venv ../release/.venv
    ../release/.venv/bin/pip install -c ../release/constraints.txt -e '../release[dev]'
    tests/isolated ../release/.venv/bin/python tests/released/record.py ../release

Record again only to add cases: the lines of the others must not change. A result that was wrong in the release goes
into corrections.py instead.
"""

import argparse
import json
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def new_home():
    from tests.support.home import Home
    from tests.support.server import Server

    with tempfile.TemporaryDirectory() as folder, Home(Path(folder).resolve() / "home") as home, Server() as server:
        home.environ["AIUSAGEBAR_API_URL"] = server.url
        yield home, server


def save(name, cases):
    """Writes one case on each line, so that a diff names the cases that changed."""
    lines = [json.dumps(dict([case]), ensure_ascii=False, separators=(",", ":"))[1:-1] for case in cases.items()]
    file = Path(__file__).parent / "recorded" / f"{name}.json"
    file.write_bytes(("{\n" + ",\n".join(lines) + "\n}\n").encode())
    print(f"{file.name}: {len(cases)} cases")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("release", type=Path, help="the release's checkout")
    parser.add_argument("--make-store", action="store_true", help="first make the rich format-1 store anew")
    options = parser.parse_args()
    # `tests` is a namespace package: the release's own helpers come first, and files that it lacks come from here.
    sys.path[:1] = [str(options.release.resolve()), str(Path(__file__).resolve().parents[2])]
    import tests.conftest  # noqa: F401 - the suite's temporary home and network guard
    from tests.released.homes import HOMES
    from tests.released.transcript import Transcript
    from tests.support import old_store

    if options.make_store:
        from tests.formats.make_rich_store import make

        with new_home() as (home, server):
            make(home, server)
    with new_home() as (home, _):
        old_store.install_rich(home)
        save("rich_store", old_store.picture(home))
    for name, play in HOMES.items():
        with new_home() as (home, server):
            transcript = Transcript(home, name)
            play(home, server, transcript)
            save(name, transcript.cases)


if __name__ == "__main__":
    main()
