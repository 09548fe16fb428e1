"""A budget binds at its amount, whether or not the logs have been scanned. Opus 5's output costs $25 a million."""

import os
import time
from pathlib import Path

import pytest

from aiusagebar.model.time import DAY, HOUR, MINUTE, SLOT
from aiusagebar.monitor.control import take_news
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply
from tests.support.server import sign_in

DOLLAR = 40_000  # output tokens


def spend(log, dollars, at=None, **more):
    return log.reply(at or log.home.now, tool="Bash", output=round(dollars * DOLLAR), **more)


def budget(home, flags, name="b"):
    result = home.run("budget", "set", name, *flags.split())
    assert result.code == 0, result.err


def read_meter(home, server, used, resets_at, **more):
    sign_in(home, "claude")
    server.reply("claude", claude_reply(used, resets_at, **more))
    for _ in range(2):  # the second scan sees the reading
        home.run("refresh")


@pytest.mark.parametrize("scanned", [False, True])
def test_only_the_child_that_reaches_its_budget_is_stopped(home, hook, scanned):
    budget(home, "--each child --usd 1 --action stop", "runaway")
    parent = spend(ClaudeLog(home, "parent"), 5)
    looping, sibling = (spend(ClaudeLog(home, "parent", name), 0.6) for name in ("looping", "sibling"))
    spend(looping, 0.1, id="grows")
    if scanned:
        home.run("report")
    spend(looping, 0.39, id="grows")  # a later line of the same response
    assert not hook.stops(looping)
    spend(looping, 0.02)
    assert [hook.stops(log) for log in (looping, sibling)] == [True, False]
    told = hook.call(parent)["hookSpecificOutput"]["additionalContext"]
    assert "budget 'runaway'" in told and "Do not start another" in told
    assert [(each.step, each.thread, round(each.breach.spent, 2)) for each in take_news(home.host)] == [
        ("stopped", "looping", 1.01)
    ]


def test_a_sessions_budget_counts_all_its_threads_whoever_pays_and_no_other_session(home, hook):
    parent, other = spend(ClaudeLog(home, "parent"), 1, id="msg_bdrk_1"), spend(ClaudeLog(home, "other"), 2)
    budget(home, "--each session --usd 3 --action stop")
    child = spend(ClaudeLog(home, "parent", "child"), 1.9)
    assert not hook.stops(parent)
    spend(child, 0.2)
    assert [hook.stops(log) for log in (parent, child, other)] == [True, True, False]


def test_a_days_budget_counts_todays_calls_that_match_and_binds_only_threads_that_match(home, hook):
    spend(ClaudeLog(home, "yesterday"), 50, home.now - DAY)
    spend(ClaudeLog(home, "earlier", cwd="/code/shop/.claude/worktrees/a"), 2)
    blog = spend(ClaudeLog(home, "blog", cwd="/code/blog"), 50)
    cheap = ClaudeLog(home, "cheap", model="claude-haiku-4-5").reply(home.now, tool="Bash", output=9_000_000)
    budget(home, "--each day --usd 3 --action stop --repo shop --model claude-opus-5")
    new = spend(ClaudeLog(home, "new"), 0.9)
    assert not hook.stops(new)
    spend(new, 0.2)
    assert [hook.stops(log) for log in (new, blog, cheap)] == [True, False, False]


def test_a_warning_comes_once_and_the_thread_goes_on(home, hook):
    log = spend(ClaudeLog(home), 2)
    budget(home, "--each session --usd 1 --action warn")
    assert hook.call(log) == {"systemMessage": "AIUsageBar: Warned by the budget “b”: $2.00 of $1.00"}
    assert (hook.call(log), len(take_news(home.host))) == ({}, 1)


@pytest.mark.parametrize("way", ["release s1", "budget remove b", "budget set b --each session --usd 9 --action hold"])
def test_a_thread_that_a_budget_holds_goes_on_when_the_user_says_so(home, hook, way):
    log = spend(ClaudeLog(home), 2)
    budget(home, "--each session --usd 1 --action hold")
    waiting = hook.held(log)
    assert home.run(*way.split()).code == 0
    assert hook.answer(waiting) == hook.call(spend(log, 1)) == {}


def test_one_release_frees_a_thread_from_all_that_holds_it_also_after_esc(home, hook):
    log = spend(ClaudeLog(home), 5)
    budget(home, "--each session --usd 1 --action hold", "one")
    budget(home, "--each day --usd 2 --action hold", "other")
    home.run("hold", "s1")
    waiting = hook.held(log)
    waiting.terminate()
    waiting.wait(30)
    assert (home.json("release", "s1")["action"], hook.call(log)) == ("release", {})
    budget(home, "--each day --usd 2 --action hold", "other")  # set anew, it binds again
    hook.held(log)


def test_the_user_is_told_once_that_a_model_without_a_price_is_not_counted(home, hook):
    budget(home, "--each session --usd 1 --action stop")
    log = spend(ClaudeLog(home, model="made-up-9"), 500)
    assert ("has no price" in hook.call(log)["systemMessage"], hook.call(log)) == (True, {})


def test_a_child_that_has_logged_no_call_is_paid_for_as_its_session_is(home, server, hook):
    spend(ClaudeLog(home, "cloud"), 1, id="msg_bdrk_1")
    spend(ClaudeLog(home, "plan"), 1)
    budget(home, "--percent 90 --action stop")
    read_meter(home, server, 95, home.now + HOUR)
    children = [ClaudeLog(home, session, f"{session}-child").prompt(home.now) for session in ("cloud", "plan")]
    assert [hook.stops(each) for each in children] == [False, True]


def test_the_lead_is_told_of_a_teammate_that_is_stopped(home, hook):
    lead = ClaudeLog(home, "lead").prompt(home.now - 5000).reply(home.now - 4000, tool="Agent", output=1)
    spawned = {"status": "teammate_spawned", "team_name": "team", "name": "mate"}
    result = {"content": [{"type": "tool_result", "tool_use_id": "t1", "content": "ok"}]}
    lead.add(home.now - 3000, "user", message=result, toolUseResult=spawned)
    mate = ClaudeLog(home, "mate")
    mate.common |= {"teamName": "team", "agentName": "mate"}
    spend(mate.prompt(home.now - 2000), 5)
    budget(home, "--each child --usd 1 --action stop")
    assert hook.stops(mate) and "mate was stopped" in hook.call(lead)["hookSpecificOutput"]["additionalContext"]


def test_all_but_one_repo_is_held_at_a_level_of_any_window_and_goes_on_at_the_reset(home, server, hook):
    shop, blog = spend(ClaudeLog(home, "shop"), 1), spend(ClaudeLog(home, "blog", cwd="/code/blog"), 1)
    cloud = spend(ClaudeLog(home, "cloud", cwd="/code/blog"), 1, id="msg_bdrk_1")
    budget(home, "--percent 90 --action hold --except-repo shop")
    read_meter(home, server, 89, home.now + HOUR)
    assert hook.call(blog) == {}
    home.now += 1
    read_meter(home, server, 20, home.now + HOUR, weekly=91, week_resets_at=home.now + DAY)
    waiting = hook.held(blog)
    assert hook.call(shop) == hook.call(cloud) == {}
    home.now += 1
    read_meter(home, server, 20, home.now + HOUR, weekly=0, week_resets_at=home.now + 7 * DAY)
    os.utime(home.host.budgets_path)  # so that it looks now, not within five seconds
    assert hook.answer(waiting) == {}


@pytest.mark.parametrize("flags", ["--percent 50", "--each window --usd 1", "--each session --points 1"])
def test_nothing_is_stopped_on_an_estimate(home, hook, flags):
    log = spend(ClaudeLog(home), 100)
    home.run("config", "set", "services.claude.baseline_5h", 1000)
    budget(home, f"{flags} --action stop")
    assert home.json("status", "--offline")["bar"] == "Claude ~100%"
    assert (hook.call(log), home.json("budget", "list")["budgets"][0]["lacks_reading"]) == ({}, True)


def test_points_are_priced_by_the_meter_and_count_only_what_the_plan_paid_for(home, server, hook):
    """$10 has moved the meter by 20 points, so a point is 50 cents."""
    spend(ClaudeLog(home, "earlier"), 10, home.now - HOUR)
    budget(home, "--each child --points 4 --action stop")
    read_meter(home, server, 20, home.now + HOUR)
    child = spend(spend(ClaudeLog(home, "parent", "child"), 30, id="msg_bdrk_1"), 1.9)
    assert not hook.stops(child)
    assert "4.2 points of 4 points" in hook.call(spend(child, 0.2))["stopReason"]


def test_a_windows_budget_starts_at_the_windows_own_minute(home, server, hook):
    start = (home.now - HOUR) // SLOT * SLOT + 7 * MINUTE
    log = spend(spend(ClaudeLog(home), 50, start - MINUTE), 2, start + MINUTE)
    budget(home, "--each window --usd 3 --action stop")
    read_meter(home, server, 20, start + 5 * HOUR)
    assert not hook.stops(spend(log, 0.9))
    assert hook.stops(spend(log, 0.2))


def test_without_the_app_the_hook_has_other_sessions_scanned(home, hook):
    budget(home, "--each day --usd 3 --action stop")
    spend(ClaudeLog(home, "other"), 5)
    log = spend(ClaudeLog(home), 0.1)
    os.unlink(hook.last_refresh)
    hook.last_refresh, deadline = None, time.monotonic() + 60
    while not hook.stops(log):
        assert time.monotonic() < deadline
    home.run("report")  # which waits for that scan to end


def test_budgets_are_listed_replaced_and_removed_and_the_users_comments_kept(home):
    spend(ClaudeLog(home), 1)
    budget(home, "--each day --usd 5", "a.b c")
    file = Path(home.host.budgets_path)
    file.write_text("# mine\n" + file.read_text())
    budget(home, "--each child --usd $2 --action hold --repo SHOP --except-repo shop", "a.b c")
    [listed] = home.json("budget")["budgets"]
    assert [listed[key] for key in ("name", "each", "usd", "action", "repo")] == [
        "a.b c",
        "child",
        2,
        "hold",
        "/code/shop",
    ]
    assert "Hold at $2.00 for each child" in home.run("budget", "list").out and "# mine" in file.read_text()
    assert not [name for name in ("shop", "a.b") if name in home.run("budget", "--redact", "--json").out]
    file.write_text(file.read_text().replace("# mine\n", ""))
    assert (home.json("budget", "remove", "a.b c")["budgets"], file.exists()) == ([], False)


@pytest.mark.parametrize(
    ("call", "code", "words"),
    [
        ("set b --each day", 2, "--usd"),
        ("set b --usd 1", 2, "--each"),
        ("set b --each day --usd 0", 2, "above 0"),
        ("set b --each day --usd nan", 2, "above 0"),
        ("set b --each child --percent 50", 2, "--each window"),
        ("set --each day --usd 1", 2, "NAME"),
        ("set b --percent 90 --except-repo shpo", 1, "/code/shop"),
        ("remove nothing", 1, "no budget"),
    ],
)
def test_a_budget_that_does_not_fit_is_refused(home, call, code, words):
    spend(ClaudeLog(home), 1)
    result = home.run("budget", *call.split())
    assert (result.code, words in result.err, os.path.exists(home.host.budgets_path)) == (code, True, False)


def test_a_mistake_in_the_file_is_named_and_the_file_left_alone(home):
    file = home.write(home.host.budgets_path, "[b]\neach = 'day'\naction = 'hold'\nusb = 5\n")
    result = home.run("budget", "set", "other", "--each", "day", "--usd", "1")
    assert (result.code, "b.usb: unknown setting (usd?)" in result.err, "other" in file.read_text()) == (1, True, False)
