"""Whether an account is blocked, which window binds, and how the bars say so."""

import json

import pytest

from aiusagebar.model.time import DAY, HOUR, MINUTE, iso
from tests.support.home import RECORDED, at
from tests.support.logs import CodexLog
from tests.support.replies import claude_reply, codex_reply, entry, gemini_reply, poll
from tests.support.server import sign_in


def app_bar(home):
    from aiusagebar.monitor.limits import statuses
    from aiusagebar.text.limits import app_bar_line, severity

    monitor = home.monitor()
    found = statuses(monitor, monitor.accounts())
    return app_bar_line(found, monitor.settings.bar, home.now), severity(found).name.lower()


def refuse(home, server, case):
    home.now = at("2026-12-21T12:00")
    sign_in(home, "codex")
    return poll(home, server, (RECORDED / f"endpoints/codex/{case}.json").read_bytes(), after=0, service="codex")


@pytest.mark.parametrize(
    ("five_hours", "week", "line", "severity", "script_line"),
    [
        (15, 79, "Claude 15%", "calm", "Claude 15%"),
        (5, 80, "Claude 5% · wk 80%", "warning", "Claude 5%"),
        (93, 92, "Claude 93%", "warning", "Claude 93%"),
        (100, 92, "Claude 100% · 2h 10m", "blocked", "Claude 100%"),
        (100, 100, "Claude 100% · 3d 4h", "blocked", "Claude 100%"),
    ],
)
def test_only_the_apps_bar_shows_what_binds(home, server, five_hours, week, line, severity, script_line):
    sign_in(home, "claude")
    poll(home, server, claude_reply(five_hours, home.now + 130 * MINUTE, week, home.now + 76 * HOUR), after=0)
    assert app_bar(home) == (line, severity)
    assert home.json("status")["bar"] == script_line
    assert entry(home)["severity"] == severity


def test_the_apps_bar_in_each_form(home, server):
    sign_in(home, "claude")
    sign_in(home, "codex")
    server.reply("codex", codex_reply(100, home.now + 130 * MINUTE))
    poll(home, server, claude_reply(5, home.now + HOUR, 92, home.now + DAY), after=0)
    home.run("refresh")
    seen = [app_bar(home)[0]]
    for key, value in (("bar.show", "left"), ("bar.compact", "true"), ("bar.show", "used")):
        home.run("config", "set", key, value)
        seen.append(app_bar(home)[0])
    assert seen == [
        "Claude 5% · wk 92%  Codex 100% · 2h 10m",
        "Claude 95% · wk 8% left  Codex 0% left · 2h 10m",
        "C95·wk8 X0·2h",
        "C5·wk92 X100·2h",
    ]


def test_a_models_week_binds_by_name_and_a_cap_on_extra_use_does_not(home, server):
    sign_in(home, "claude")
    reply = claude_reply(5, home.now + HOUR) | {"extra_usage": {"monthly_limit": 100, "used_credits": 100}}
    assert poll(home, server, reply)["binding_window"] is None
    poll(home, server, reply | {"seven_day_opus": {"utilization": 85, "resets_at": iso(home.now + DAY)}})
    assert app_bar(home) == ("Claude 5% · Opus wk 85%", "warning")


def test_status_marks_a_nearly_full_week_and_says_why_it_is_blocked(home, server):
    sign_in(home, "claude")
    found = poll(home, server, claude_reply(5, home.now + HOUR, 92, home.now + DAY))
    assert (found["headline_percent"], found["binding_window"], found["blocked"]) == (5, "Weekly", None)
    assert [line.split()[0] for line in home.run("status").out.splitlines() if "nearly full" in line] == ["Week"]
    found = poll(home, server, claude_reply(5, home.now + HOUR, 100, at("2026-12-27T09:00")))
    assert found["blocked"] == {"reason": "limit", "until": "2026-12-27T09:00:00Z", "window": "Weekly"}
    assert "Blocked until Sun 09:00: the limit (Week) is reached." in home.run("status").out


@pytest.mark.parametrize(
    ("case", "reason", "until", "words"),
    [
        ("not-allowed", "no_credits", None, "Blocked: no credits are left."),
        ("credits-depleted", "no_credits", None, "Blocked: no credits are left."),
        ("spend-reached-no-amounts", "spend_cap", None, "Blocked: the spending cap is reached."),
        ("spend-reached", "spend_cap", "2027-01-01T00:00:00Z", "Blocked until Jan 1 00:00: the spending cap"),
        ("zero-cap", "spend_cap", "2027-01-01T00:00:00Z", "Blocked until Jan 1 00:00: the spending cap"),
    ],
)
def test_a_refusal_is_shown_with_its_reason(home, server, case, reason, until, words):
    blocked = refuse(home, server, case)["blocked"]
    assert (blocked["reason"], blocked["until"]) == (reason, until)
    assert home.json("status")["bar"] == "Codex 100%"
    assert words in home.run("status").out
    assert words in home.run("gate").out
    assert json.loads(home.run("gate", "--json").out)["blocked"] == blocked


@pytest.mark.parametrize(
    ("allowed", "reached", "code"),
    [(False, None, 1), (True, "rate_limit_reached", 1), (None, "a_new_kind", 1), (True, "unknown", 0), (True, None, 0)],
)
def test_each_of_codexs_signals_counts_by_itself(home, server, allowed, reached, code):
    sign_in(home, "codex")
    reply = codex_reply(12, home.now + HOUR) | {"rate_limit_reached_type": reached and {"type": reached}}
    reply["rate_limit"]["allowed"] = allowed
    server.reply("codex", reply)
    assert home.run("gate").code == code


def test_a_refusal_outlasts_resets_log_lines_and_failed_polls_until_a_reply_clears_it(home, server):
    refuse(home, server, "not-allowed")
    server.reply("codex", {}, 500)
    home.now += 4 * HOUR
    CodexLog(home, home.now).limits(home.now, 1, home.now + HOUR, 40, home.now + DAY)
    assert home.run("gate").code == 1
    assert app_bar(home) == ("Codex 100% · blocked", "blocked")
    assert poll(home, server, codex_reply(1, home.now + HOUR), service="codex")["blocked"] is None
    assert home.run("gate").code == 0


def test_with_no_more_polls_a_refusal_ends_at_a_call_that_got_through(home, server):
    refuse(home, server, "not-allowed")
    home.run("config", "set", "services.codex.live", "false")
    log = CodexLog(home, home.now).prompt(home.now).finish(home.now + MINUTE, input=10)  # it was under way
    home.now += HOUR
    assert home.run("gate").code == 1
    log.prompt(home.now).finish(home.now, input=10)
    assert home.run("gate").code == 3


def test_pick_passes_over_a_refused_account(home, server):
    refuse(home, server, "not-allowed")
    sign_in(home, "claude")
    server.reply("claude", claude_reply(70, home.now + HOUR))
    assert home.run("gate", "--pick").out == "claude\n"


def test_a_limit_for_a_model_on_one_surface_has_both_names(home, server):
    sign_in(home, "claude")
    fable, row = {"display_name": "Fable"}, {"kind": "weekly_scoped", "resets_at": iso(home.now + DAY)}
    limits = [
        row | {"percent": 100, "scope": {"model": fable, "surface": {"display_name": "Cowork"}}},
        row | {"percent": 47, "scope": {"model": fable}},
    ]
    windows = poll(home, server, claude_reply(5, home.now + HOUR) | {"limits": limits})["windows"]
    assert [(each["label"], each["used_percent"]) for each in windows[1:]] == [
        ("Weekly (Fable, Cowork)", 100),
        ("Weekly (Fable)", 47),
    ]


def test_geminis_own_pool_is_not_named_twice_and_can_still_be_asked_for_in_full(home, server):
    sign_in(home, "gemini")
    home.run("config", "set", "services.gemini.live", "true")
    poll(home, server, gemini_reply(20, home.now + HOUR), service="gemini")
    assert home.run("why").out.startswith("Gemini · 5 hours  ")
    assert home.run("gate", "--window", "5 hours · Gemini").code == 0
