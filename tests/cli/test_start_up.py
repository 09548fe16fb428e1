"""The commands that run all the time load nothing slow that they can do without."""

import json
import subprocess
import sys

import pytest

from aiusagebar.model.time import DAY, HOUR
from aiusagebar.system.host import wall_clock
from tests.support.replies import claude_status_line

SLOW = {
    "pathlib",
    "shutil",
    "hashlib",
    "ssl",
    "subprocess",
    "multiprocessing",
    "httpx",
    "rich",
    "babel",
    "genai_prices",
}


def imported(home, *arguments, given=""):
    """Returns what Python prints with these arguments, and the modules that it loads."""
    command = [sys.executable, "-X", "importtime", *arguments]
    ran = subprocess.run(command, input=given, env=home.environ, capture_output=True, encoding="utf-8", check=True)
    return ran.stdout, {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}


@pytest.mark.parametrize(
    ("command", "shown", "needless"),
    [
        ("--version", "usagectl ", {*SLOW, "msgspec", "sqlite3", "argparse"}),
        ("--help", "statusline", {*SLOW, "msgspec", "sqlite3", "argparse"}),
        ("statusline", "Claude 12%", {*SLOW, "aiusagebar.collect.scan"}),
    ],
)
def test_a_quick_command_loads_no_slow_module(home, command, shown, needless):
    home.json("status", "--offline")
    given = json.dumps(claude_status_line(12, wall_clock() + HOUR, 3, wall_clock() + DAY))
    out, modules = imported(home, "-c", "from aiusagebar.cli.main import main; main()", command, given=given)
    assert shown in out
    assert "aiusagebar.cli.main" in modules
    assert not needless & (modules - imported(home, "-c", "pass")[1])


def test_the_app_and_its_syncs_do_without_openssl(home):
    if "hashlib" in imported(home, "-c", "import aiusagebar.model.hashes")[1]:
        pytest.skip("this Python has no SHA-256 of its own")
    wanted = ("ui.app", "ui.instance", "collect.poll", "collect.commit", "collect.importing", "cli.machines")
    modules = imported(home, "-c", "import " + ", ".join(f"aiusagebar.{each}" for each in wanted))[1]
    assert "aiusagebar.ui.app" in modules
    assert not {"_hashlib", "_ssl"} & modules
