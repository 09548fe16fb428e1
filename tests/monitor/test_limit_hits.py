"""A limit that was hit, as Claude Code's logs and the polls tell of it."""

import pytest

from aiusagebar.model.time import DAY, HOUR, MINUTE, iso
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply, entry, poll
from tests.support.server import sign_in


def hit_an_hour_ago(home):
    home.run("config", "set", "services.claude.live", "false")
    home.run("config", "set", "services.claude.baseline_5h", "1000")
    log = ClaudeLog(home).prompt(home.now - 70 * MINUTE).reply(home.now - 69 * MINUTE, input=180)
    return log.prompt(home.now - HOUR).limit_hit(home.now - HOUR, home.now + HOUR)


def thread(home):
    [found] = home.json("agents")["sessions"][0]["threads"]
    return found["outcome"], found["attention"]


def test_a_hit_in_the_log_blocks_until_its_reset(home):
    hit_an_hour_ago(home)
    found = entry(home)
    assert [(each["label"], each["tier"]) for each in found["windows"]] == [("5h", "observed"), ("Weekly", "estimate")]
    assert (found["headline_percent"], found["blocked"]["until"]) == (100, iso(home.now + HOUR))
    assert home.run("gate").code == 1
    why = home.json("why")
    assert (why["used_percent"], [row["session"] for row in why["rows"]]) == (100, ["s1"])
    home.now += HOUR
    assert (entry(home)["blocked"], home.run("gate").code) == (None, 3)


def test_the_session_waits_for_the_reset_and_can_then_resume(home):
    hit_an_hour_ago(home)
    assert thread(home) == ("failed", "limit_hit")
    shown = home.run("agents").out
    assert ("Waits for reset" in shown, "Failed" in shown) == (True, False)
    home.now += HOUR
    assert thread(home) == ("failed", "limit_reset")


def test_a_failure_before_the_hit_is_still_a_failure(home, server):
    ClaudeLog(home).prompt(home.now).add(
        home.now, "assistant", isApiErrorMessage=True, message={"model": "<synthetic>"}
    )
    sign_in(home, "claude")
    poll(home, server, claude_reply(100, home.now + HOUR))
    assert thread(home) == ("failed", "failed")


def test_past_hits_are_kept_with_the_time_that_each_blocked(home, server):
    start, log = home.now, hit_an_hour_ago(home)
    log.prompt(start).limit_hit(start, start + HOUR)  # the user tried again
    home.run("status")
    log.path.unlink()
    sign_in(home, "claude")
    home.run("config", "set", "services.claude.live", "true")
    for weekly, after in ((100, DAY), (100, HOUR), (0, 2 * HOUR)):  # the vendor resets the week early
        poll(home, server, claude_reply(0, None, weekly, start + 5 * DAY), after)
    assert entry(home, "claude", "debug")["limit_hits"] == [
        {"window": "5h", "at": iso(start - HOUR), "until": iso(start + HOUR), "blocked_seconds": 2 * 3600},
        {"window": "Weekly", "at": iso(start + DAY), "until": iso(start + DAY + 3 * HOUR), "blocked_seconds": 3 * 3600},
    ]


@pytest.mark.parametrize("with_envelope", [True, False])
def test_a_hit_whose_record_has_no_message_also_makes_the_session_wait(home, with_envelope):
    home.run("config", "set", "services.claude.live", "false")
    log = ClaudeLog(home).prompt(home.now - HOUR)
    limits = {"status": "rejected", "resetsAt": (home.now + HOUR) // 1000, "rateLimitType": "five_hour"}
    hit = {"isApiErrorMessage": True, "error": "rate_limit", "apiError": "usage_limit_reached", "quotaLimits": limits}
    if with_envelope:
        log.add(home.now - HOUR + 1000, "assistant", **hit)
    else:
        home.write(log.name, [{"type": "assistant", **hit}], append=True)
    assert thread(home) == ("failed", "limit_hit")
    [window] = [each for each in entry(home)["windows"] if each["label"] == "5h"]
    assert (window["used_percent"], window["tier"], window["resets_at"]) == (100, "observed", iso(home.now + HOUR))
    assert "Last observed 18:00" in home.run("status").out
