"""Stand-ins for `security` and `secret-tool`, which note what they are asked."""

import sys

import pytest

from aiusagebar.model.time import HOUR
from tests.support.replies import REPLIES
from tests.support.server import sign_in

needs_sh = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")
# `sh` forks from a polling thread, which Python 3.12 and later warn of.
may_fork = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")


def move_to_store(home, server, service):
    """Signs in, and moves the sign-in from the CLI's file to ~/item, where the stand-ins read it."""
    home.run("config", "set", "services.gemini.live", "true")
    server.reply(service, REPLIES[service](16, home.now + 4 * HOUR))
    return sign_in(home, service).rename(home.path / "item")


def stand_in(home, tool, script='/bin/cat "$HOME/item"'):
    home.platform = "darwin" if tool == "security" else "linux"
    home.write(f"bin/{tool}", f'#!/bin/sh\necho "$@" >> "$HOME/asked"\n{script}\n').chmod(0o755)


def asked(home):
    return (home.path / "asked").read_text().splitlines()
