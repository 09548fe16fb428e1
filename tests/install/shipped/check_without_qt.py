"""The usagectl that `installer/install.py --no-qt` installs. .ci/run installs it and names its folder."""

import os
from pathlib import Path

import pytest

from tests.support.home import tokens

FOLDER = os.environ.get("AIUSAGEBAR_TEST_NO_QT_BIN", "")
USAGECTL = Path(FOLDER, "usagectl")
pytestmark = pytest.mark.skipif(not FOLDER, reason="not installed that way")


def test_status_and_report_work_where_qt_is_absent(user):
    python = USAGECTL.resolve().with_name("python")
    user.call(python, "-c", "from importlib.util import find_spec; assert not find_spec('PySide6')")
    truth = user.add_recording("claude/plain")
    [codex] = user.ask(USAGECTL, "status", "--service", "codex")["services"]
    assert (codex["tier"], codex["headline_percent"]) == ("live", 38)
    assert tokens(user.ask(USAGECTL, "report", "--all")["totals"]) == truth["totals"]
    assert "Codex 38%" in user.call(USAGECTL, "status").stdout
    assert f"{truth['totals']['output']:,}" in user.call(USAGECTL, "report", "--all", COLUMNS="120").stdout


def test_asking_for_the_app_says_that_it_is_not_installed(user):
    assert "only usagectl" in user.call(USAGECTL.resolve().with_name("aiusagebar"), code=1).stderr
    assert "only usagectl" in user.call(USAGECTL, "autostart", "on", code=1).stderr
