"""Status pages tell "it is down" from "you are out", if the user asks for that."""

import json

import pytest

from aiusagebar.model.time import HOUR, MINUTE
from aiusagebar.monitor.core import PollReason
from aiusagebar.services.registry import SERVICES
from tests.support.replies import EXAMPLES, cases, claude_reply, entry, example
from tests.support.server import TOKEN, sign_in, turn_on

PAGE = "status-page"
OWNERS = {"status-claude": "claude", "status-openai": "codex", "status-github": "copilot", "status-cursor": "cursor"}


@pytest.fixture
def watching(home, server):
    sign_in(home, "claude")
    home.run("config", "set", "check_outages", "true")
    server.reply("claude", claude_reply(16, home.now + 4 * HOUR))
    server.reply(PAGE, example("status-claude/api-down"))


def said(home):
    return " ".join(home.run("status").out.split())


@pytest.mark.parametrize("case", cases(*OWNERS))
def test_a_page_reads_as_expected(home, server, case):
    expected, service = json.loads((EXAMPLES / f"{case}.expected.json").read_bytes()), OWNERS[case.partition("/")[0]]
    turn_on(home, service)
    home.run("config", "set", "check_outages", "true")
    server.reply(PAGE, example(case))
    assert entry(home, service)["outage"] == {
        "status": expected["status"],
        "affected": expected["affected"],
        "checked_at": "2026-12-25T19:00:00Z",
        "page": SERVICES[service].status_page.host,
    }
    [request] = [each for each in server.seen if each.service == PAGE]
    assert TOKEN not in repr(request) and "Authorization" not in request.headers


def test_no_page_is_asked_until_that_is_turned_on(home, server, watching):
    home.run("config", "unset", "check_outages")
    assert entry(home)["outage"] is None
    assert not server.count(PAGE)


def test_the_page_of_a_service_that_is_only_offered_is_not_asked(home, server):
    sign_in(home, "copilot")
    home.run("config", "set", "check_outages", "true")
    home.run("refresh")
    assert not server.seen


def test_down_is_told_from_out(home, server, watching):
    assert "Anthropic reports a partial outage: Claude API (api.anthropic.com), Claude Code." in said(home)
    assert "You have not reached a limit." in said(home)
    assert home.run("gate").code == 0
    home.now += 5 * MINUTE
    server.reply(PAGE, example("status-claude/website-only"))
    assert "outage" not in said(home)
    home.now += 5 * MINUTE
    server.reply("claude", claude_reply(100, home.now + HOUR))
    assert "Blocked until" in said(home) and "Anthropic reports no outage." in said(home)
    home.now += 5 * MINUTE
    server.reply(PAGE, example("status-claude/api-down"))
    assert "partial outage" in said(home) and "not reached" not in said(home)


def test_a_page_is_asked_once_in_five_minutes_and_never_by_gate(home, server, watching):
    home.run("gate")
    assert not server.count(PAGE) and home.monitor().poll_is_due(PollReason.TIMER)
    for command in ("status", "refresh", "status"):
        home.run(command)
        home.now += MINUTE
    assert server.count(PAGE) == 1 and not home.monitor().poll_is_due(PollReason.TIMER)


@pytest.mark.parametrize(("body", "status"), [({}, 200), (b"<html>", 200), ({}, 403), ({}, 500)])
def test_a_page_that_fails_becomes_unknown_and_spoils_no_figure(home, server, watching, body, status):
    entry(home)
    server.reply(PAGE, body, status)
    states = []
    for _ in range(12):
        home.now += 5 * MINUTE
        found = entry(home)
        states.append(found["outage"]["status"])
        assert (found["headline_percent"], found["problems"]) == (16, [])
    assert states == ["partial_outage"] * 3 + ["unknown"] * 9
    assert server.count(PAGE) == 5  # the first, then after 5, 10, 20 and 40 minutes
    assert "See status.claude.com" in said(home)


def test_a_pages_retry_after_is_kept(home, server, watching):
    server.reply(PAGE, {}, 429, {"Retry-After": "7200"})
    entry(home)
    home.now += 119 * MINUTE
    entry(home, "claude", "refresh")
    assert server.count(PAGE) == 1


@pytest.mark.parametrize(
    ("target", "status"),
    [
        ("https://status.x.ai/moved.json", "under_maintenance"),
        ("http://status.x.ai/moved.json", "unknown"),
        ("https://status.x.ai.example/moved.json", "unknown"),
        ("https://[/moved.json", "unknown"),
    ],
)
def test_a_redirect_is_followed_only_to_the_pages_known_new_home(home, server, target, status):
    turn_on(home, "cursor")
    home.run("config", "set", "check_outages", "true")
    server.reply(PAGE, {}, 301, {"Location": target})
    server.reply("/moved.json", example("status-cursor/cli-maintenance"))
    assert entry(home, "cursor")["outage"]["status"] == status
    assert server.count("/moved.json") == (status != "unknown")


def test_a_components_name_stays_text(home, server, watching):
    component = {"id": "yyzkbfz2thpt", "name": "[red]\x1b[2J{0}" + "x" * 5000, "status": "major_outage"}
    server.reply(PAGE, {"components": [component]})
    shown = said(home)
    assert "[red]" in shown and "\x1b" not in shown and len(shown) < 500
