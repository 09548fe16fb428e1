"""Figures that were dated by a wrong clock, or that come in out of order."""

import json

import pytest

from aiusagebar.collect.poll import Polls
from aiusagebar.collect.schedule import PollReason
from aiusagebar.model.time import DAY, HOUR, MINUTE
from aiusagebar.monitor.limits import record_status_line
from tests.support.logs import CodexLog
from tests.support.replies import claude_reply, claude_status_line, codex_reply, entry, poll
from tests.support.server import sign_in


def shown(home, service):
    """Returns the headline, its tier and the gate's exit code."""
    found = entry(home, service)
    return found["headline_percent"], found["tier"], home.run("gate", "--service", service).code


def without_polls(home, service):
    sign_in(home, service)
    home.run("config", "set", f"services.{service}.live", "false")


def feed(home, *figures):
    record_status_line(home.monitor(), json.dumps(claude_status_line(*figures)).encode(), None)


@pytest.mark.parametrize("ahead", [MINUTE, HOUR])
def test_a_status_line_outranks_one_from_when_the_clock_was_ahead(home, ahead):
    without_polls(home, "claude")
    reset = home.now + 4 * HOUR
    home.now += ahead
    feed(home, 10, reset)
    home.now -= ahead
    feed(home, 99, reset)
    assert shown(home, "claude") == (99, "live", 1)
    home.now += 90 * MINUTE
    assert shown(home, "claude") == (99, "observed", 1)


@pytest.mark.parametrize("read_apart", [False, True])
def test_a_log_line_from_the_future_hides_no_other(home, read_apart):
    without_polls(home, "codex")
    reset = home.now + 4 * HOUR
    CodexLog(home, home.now).limits(home.now + 2 * HOUR, 10, reset)
    if read_apart:
        assert shown(home, "codex") == (10, "observed", 3)
    CodexLog(home, home.now).limits(home.now - MINUTE, 99, reset)
    assert shown(home, "codex") == (99, "live", 1)
    home.now += 2 * HOUR
    home.run("refresh", "--rescan")
    assert shown(home, "codex") == (99, "observed", 1)


def test_a_figure_from_the_future_does_not_turn_live_when_the_clock_reaches_it(home):
    without_polls(home, "claude")
    home.now += HOUR
    feed(home, 10, home.now + HOUR)
    home.now -= HOUR
    assert shown(home, "claude") == (10, "observed", 3)
    home.now += HOUR
    assert shown(home, "claude") == (10, "observed", 3)


def test_a_cached_reply_from_the_future_can_close_the_gate(home, server):
    sign_in(home, "claude")
    reset = home.now + HOUR
    poll(home, server, claude_reply(10, reset))
    cached = {"fetchedAtMs": home.now + DAY, "utilization": claude_reply(100, reset)}
    home.write(".claude.json", {"cachedUsageUtilization": cached})
    assert shown(home, "claude") == (100, "live", 1)


@pytest.mark.parametrize("source", ["poll", "status line"])
def test_a_reset_made_with_the_clock_ahead_hides_only_what_came_before_it(home, server, source):
    sign_in(home, "claude")
    reset = home.now + HOUR
    poll(home, server, claude_reply(40, reset, 100, home.now + DAY))
    home.now += 9 * HOUR
    home.run("reset")
    home.now -= 9 * HOUR - MINUTE
    assert entry(home, "claude", "status", "--offline")["windows"] == []
    if source == "poll":
        poll(home, server, claude_reply(97, reset))
    else:
        without_polls(home, "claude")
        feed(home, 97, reset)
    assert shown(home, "claude") == (97, "live", 1)


def test_a_reset_made_with_the_clock_behind_still_hides_the_figures(home, server):
    sign_in(home, "claude")
    poll(home, server, claude_reply(40, home.now + HOUR))
    home.now -= 9 * HOUR
    home.run("reset")
    home.now += 9 * HOUR
    assert entry(home, "claude", "status", "--offline")["windows"] == []


def test_a_switch_of_sign_in_seen_with_the_clock_ahead_takes_the_figures_that_follow(home, server):
    sign_in(home, "codex", account="a")
    reset = home.now + HOUR
    poll(home, server, codex_reply(50, reset), service="codex")
    sign_in(home, "codex", account="another")
    poll(home, server, codex_reply(10, reset), after=30 * MINUTE, service="codex")
    poll(home, server, codex_reply(97, reset), after=-25 * MINUTE, service="codex")
    assert shown(home, "codex") == (97, "live", 1)


def test_a_fall_in_the_logs_is_shown_at_once_and_is_live_once_borne_out(home):
    without_polls(home, "codex")
    reset, log, seen = home.now + 4 * HOUR, CodexLog(home, home.now), []
    for used in (100, 20, 21, 19):
        home.now += MINUTE
        log.limits(home.now, used, reset)
        seen.append(shown(home, "codex"))
    assert seen == [(100, "live", 1), (20, "observed", 3), (21, "live", 0), (21, "live", 0)]


def test_a_fall_that_a_poll_tells_is_not_undone_by_reading_the_logs_again(home, server):
    sign_in(home, "codex")
    reset = home.now + 4 * HOUR
    CodexLog(home, home.now).limits(home.now, 100, reset)
    poll(home, server, codex_reply(20, reset), service="codex")
    home.now += MINUTE
    home.run("refresh", "--due", "--rescan")
    assert shown(home, "codex") == (20, "live", 0)


def test_a_full_week_is_not_lost_because_a_line_from_the_future_repeats_it(home):
    without_polls(home, "codex")
    for minutes, five_hours in ((-2, 5), (-1, 6), (60, 7)):
        CodexLog(home, home.now).limits(home.now + minutes * MINUTE, five_hours, home.now + HOUR, 100, home.now + DAY)
    assert shown(home, "codex") == (100, "live", 1)


def test_a_line_from_before_a_reset_does_not_bring_back_one_window_without_the_other(home):
    without_polls(home, "codex")
    resets, before = (home.now + HOUR, home.now + DAY), home.now
    CodexLog(home, before).limits(before, 5, resets[0], 100, resets[1])
    home.run("status")
    home.now += 2 * MINUTE
    home.run("reset")
    home.now += MINUTE
    for at, five_hours in ((home.now + HOUR, 7), (before + MINUTE, 8)):
        CodexLog(home, before).limits(at, five_hours, resets[0], 100, resets[1])
        assert home.run("gate", "--service", "codex").code == 3


def test_old_log_lines_that_are_saved_after_the_poll_beside_them_do_not_unsettle_it(home, server):
    sign_in(home, "codex")
    reset, monitor = home.now + 4 * HOUR, home.monitor()
    CodexLog(home, home.now - HOUR).limits(home.now - HOUR, 100, reset)
    server.reply("codex", codex_reply(20, reset))
    polls = Polls(monitor.store, monitor.host, monitor.settings, monitor.accounts(), PollReason.REFRESH)
    polls.finish()  # only to make sure that the answer is saved first
    monitor.scan()
    polls.finish()
    assert shown(home, "codex") == (20, "live", 0)
