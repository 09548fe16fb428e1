"""Seeded damage to replies, sign-ins and status lines: no crash, no absurd figure and no token in an error."""

import json
import math
import random
from datetime import UTC

import pytest

from aiusagebar.model.problems import ProblemError
from aiusagebar.model.time import DAY, EARLIEST, MINUTE
from aiusagebar.monitor.alerts import raise_alerts
from aiusagebar.monitor.limits import statuses
from aiusagebar.monitor.names import Names
from aiusagebar.services.claude import live as claude
from aiusagebar.services.claude import sign_in as claude_sign_in
from aiusagebar.services.codex import live as codex
from aiusagebar.services.codex import sign_in as codex_sign_in
from aiusagebar.services.copilot import live as copilot
from aiusagebar.services.cursor import live as cursor
from aiusagebar.services.gemini import live as gemini
from aiusagebar.services.gemini import sign_in as gemini_sign_in
from aiusagebar.services.kimi import live as kimi
from aiusagebar.services.minimax import live as minimax
from aiusagebar.services.opencode_go import live as opencode_go
from aiusagebar.services.openrouter import live as openrouter
from aiusagebar.services.registry import SERVICES
from aiusagebar.services.status_pages import read_page
from aiusagebar.services.zai import live as zai
from aiusagebar.store.reports import save_poll
from aiusagebar.text import limits as words
from tests.support.damage import ROUNDS, places
from tests.support.home import RECORDED, at
from tests.support.replies import claude_reply
from tests.support.server import turn_on

NOW = at("2026-12-21T12:00:00")
WILD = [
    None, True, -1, 0, 0.5, 1e-320, 1e308, -1e308, 2**63, 10**400, NOW, "", "NaN", "inf", "-inf", "1e999", "\ud800",
    "\x1b[2J\n\0", "é" * 5000, "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "1970-01-01T00:00:00", [], {},
    [[]], {"a": {}},
]  # fmt: skip


def read_cache(content, now):
    return claude.read_cache(content)[1]


READERS = {
    "claude": claude.read_reply,
    "codex": codex.read_reply,
    "antigravity": gemini.read_reply,
    "claude-statusline": claude.read_status_line,
    "antigravity-statusline": gemini.read_status_line,
    "cache": read_cache,
    "copilot": copilot.read_reply,
    "cursor": cursor.read_reply,
    "zai": zai.read_reply,
    "kimi": kimi.read_reply,
    "minimax": minimax.read_reply,
    "openrouter": openrouter.read_reply,
    "opencode-go": opencode_go.read_reply,
}
IN_A_200 = {"rejected", "no_plan", "vendor_error", "rate_limited"}  # what some vendors say in the reply itself


def examples(pattern):
    return [path.read_bytes() for path in sorted(RECORDED.glob(f"endpoints/{pattern}")) if "expected" not in path.name]


def originals(kind):
    if kind != "cache":
        return examples(f"{kind}/*")
    cached = b'{"cachedUsageUtilization": {"fetchedAtMs": %d, "accountUuid": "a", "utilization": %s}}'
    return [cached % (NOW, reply) for reply in examples("claude/*")]


def damaged(contents, count):
    chance = random.Random(7)
    for _ in range(count * ROUNDS):
        content = chance.choice(contents)
        if content.startswith(b"{") and chance.random() < 0.8:
            value = json.loads(content)
            holder, key = chance.choice(list(places(value)))
            holder[key] = chance.choice(WILD)
            if chance.random() < 0.1:
                del holder[key]
            yield json.dumps(value).encode()
        else:
            cut = chance.randrange(len(content))
            yield content[:cut] + chance.choice([b"", b"[" * 5000, chance.randbytes(2) + content[cut + 1 :]])


def reports(kind, count):
    for content in damaged(originals(kind), count):
        try:
            if report := READERS[kind](content, NOW):
                yield report
        except ProblemError as error:
            code = error.problem.code
            assert code == "reply_changed" or (code in IN_A_200 and kind in ("zai", "minimax", "cursor"))


@pytest.mark.parametrize("kind", READERS)
def test_a_damaged_reply_is_refused_or_gives_possible_figures(kind):
    windows = [window for report in reports(kind, 2500) for window in report.windows]
    assert len(windows) > 100
    for window in windows:
        assert 0 <= window.used_percent <= 100
        assert window.resets_at is None or EARLIEST <= window.resets_at <= NOW + 400 * DAY
        assert len(window.label.encode()) < 300


@pytest.mark.parametrize("service", SERVICES)
def test_what_was_accepted_can_be_stored_shown_and_watched(home, service):
    home.now = NOW
    kind = service.replace("gemini", "antigravity")
    turn_on(home, service)
    monitor, shown = home.monitor(), 0
    [account] = monitor.accounts()
    for report in reports(kind, 200):
        home.now = report.first_at = report.last_at = home.now + MINUTE
        with monitor.store.writing() as db:
            save_poll(db, account.id, report, report.last_at)
        [status] = statuses(monitor, [account])
        raise_alerts(monitor, [status], Names(monitor, False))
        assert {gauge.label for gauge in status.gauges} == {window.label for window in report.windows}
        for gauge in status.gauges:
            assert (words.window_name(gauge.window) + words.resets(gauge, home.now, UTC)).isprintable()
            shown += 1
    assert shown > 25


@pytest.mark.parametrize(
    ("kind", "read", "is_possible"),
    [
        ("openrouter-credits", openrouter.read_balance, math.isfinite),
        ("cursor-plan", cursor.read_plan, lambda plan: len((plan or "").encode()) < 300),
        (
            "status-claude",
            lambda content: read_page(content, SERVICES["claude"].status_page, NOW),
            lambda page: len("".join(page.affected).encode()) < 600,
        ),
    ],
)
def test_a_damaged_side_reply_is_refused_or_possible(kind, read, is_possible):
    accepted = 0
    for content in damaged(originals(kind), 1000):
        try:
            assert is_possible(read(content))
            accepted += 1
        except ProblemError as error:
            assert error.problem.code == "reply_changed"
    assert 100 < accepted / ROUNDS < 1000


@pytest.mark.parametrize(
    ("name", "module"), [("claude", claude_sign_in), ("codex", codex_sign_in), ("antigravity", gemini_sign_in)]
)
def test_a_damaged_sign_in_is_refused_without_quoting_it(name, module):
    codes = set()
    for content in damaged(examples(f"credentials/{name}-*"), 2000):
        try:
            found = module.parse_sign_in(content)
        except ProblemError as error:
            codes.add(error.problem.code)
            assert "fake" not in repr(error) + repr(error.__context__)
        else:
            assert found.token.isascii() and found.token.isprintable()
            assert found.token not in repr(found) or len(found.token) < 3
    assert "sign_in_unreadable" in codes <= {"sign_in_unreadable", "signed_out", "api_key"}


def test_one_wild_window_in_a_status_line_leaves_the_other():
    line = b'{"rate_limits": {"five_hour": {"used_percentage": "NaN"}, "seven_day": {"used_percentage": 7}}}'
    assert [window.used_percent for window in claude.read_status_line(line, NOW).windows] == [7]


@pytest.mark.parametrize("expires", [-5, 10**17, 1.79e12 + 0.5])
def test_a_wild_expiry_breaks_no_command(home, server, expires):
    home.write(".claude/.credentials.json", {"claudeAiOauth": {"accessToken": "made-up", "expiresAt": expires}})
    server.reply("claude", claude_reply(5, home.now + DAY))
    assert home.json("status")["bar"] == ("Claude 5%" if expires > home.now else "Claude –")
    assert home.json("debug")["services"][0]["problem"] == (None if expires > home.now else "expired")
