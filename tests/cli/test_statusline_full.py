"""usagectl statusline --full."""

import json
import os

import pytest

from aiusagebar.model.time import HOUR, MINUTE
from aiusagebar.system.host import wall_clock
from tests.cli.test_statusline import feed  # noqa: F401
from tests.store.test_migration import version
from tests.support import old_store
from tests.support.home import RECORDED, at
from tests.support.logs import CodexLog
from tests.support.replies import claude_status_line


@pytest.fixture
def full(feed):  # noqa: F811
    return lambda content: feed(content, "--full")


def at_a_prompt(home, number, session, pid=None):
    state = {"pid": pid or os.getpid(), "sessionId": session, "startedAt": wall_clock()}
    home.write(f".claude/sessions/{number}.json", {**state, "status": "waiting", "waitingFor": "permission prompt"})


@pytest.mark.parametrize(
    ("five_hours", "week", "line", "compact"),
    [
        (15, 40, "Claude 15% (resets in 2h 10m)", "C15(2h)"),
        (5, 92, "Claude 5% · wk 92% (resets in 3d 4h)", "C5·wk92(3d)"),
        (100, 92, "Claude 100% · 2h 10m", "C100·2h"),
    ],
)
def test_it_shows_the_window_that_binds_and_its_reset(home, full, five_hours, week, line, compact):
    given = claude_status_line(five_hours, home.now + 130 * MINUTE, week, home.now + 76 * HOUR)
    assert full(given) == line
    home.run("config", "set", "bar.compact", "true")
    assert full(given) == compact


def test_the_cost_is_the_calling_tools_own_and_is_left_out_if_unknown(home, full):
    home.now = at("2026-12-25T17:00:00")
    given = json.loads((RECORDED / "claude/interactive/statusline.json").read_bytes())
    assert full(given) == "AIUsageBar – | $0.23 this session"  # it has no limits
    for odd in ({**given, "cost": "free"}, {**given, "cost": {"total_cost_usd": -1}}, b"\xff[", []):
        assert "|" not in full(odd)


def test_it_counts_the_other_sessions_that_wait_without_a_scan(home, full):
    for number, session in enumerate(("mine", "other")):
        at_a_prompt(home, number, session)
    at_a_prompt(home, 2, "killed", pid=2**31 - 1)
    assert full({"session_id": "mine"}).endswith(" | 1 other needs you")
    CodexLog(home, home.now).prompt(home.now).call(home.now, "request_user_input")
    assert full({"session_id": "mine"}).endswith(" | 1 other needs you")
    home.run("agents")
    assert full({"session_id": "mine"}).endswith(" | 2 others need you")


def test_it_works_on_a_store_of_the_first_format_and_leaves_it_so(home, full):
    store = old_store.install_rich(home, logs=False)
    at_a_prompt(home, 1, "other")
    line = full(claude_status_line(97, home.now + 2 * HOUR))
    assert line.startswith("Claude 97% (resets in 2h) ") and line.endswith(" | 1 other needs you")
    assert version(store) == 1
