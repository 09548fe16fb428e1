"""An installed usagectl that a test can swap for another program, or remove, after a tool was connected to it."""

import shlex
import sys

from tests.support.home import USAGECTL

AWKWARD_FOLDER = 'it\'s "my" $HOME & `앱`'
# The first release answers `hook` as argparse answers any unknown command.
WITHOUT_HOOK = (
    f'[ "$1" = hook ] && echo "usagectl: error: invalid choice" >&2 && exit 2\nexec {shlex.join(USAGECTL)} "$@"'
)


class Installed:
    def __init__(self, home, monkeypatch):
        self._home, self._monkeypatch = home, monkeypatch
        self.path = home.path / AWKWARD_FOLDER / "usagectl"
        self.become(f'exec {shlex.join(USAGECTL)} "$@"')

    def become(self, script):
        """Replaces the program with a shell script, or with None removes it."""
        self.path.unlink(missing_ok=True)
        if script is not None:
            self._home.write(self.path, f"#!/bin/sh\n{script}\n").chmod(0o755)

    def connect(self, tool):
        with self._monkeypatch.context() as patch:
            patch.setattr(sys, "executable", str(self.path.with_name("python")))
            return self._home.json("connect", tool, "--yes")["connections"]


def states(home):
    return {each["tool"]: each["state"] for each in home.json("connect")["connections"]}
