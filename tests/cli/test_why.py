"""usagectl why. An Opus 5 token weighs 1 as input, 1.25 as a cache write and 0.1 as a cache read."""

import pytest

from aiusagebar.model.time import DAY, HOUR, MINUTE
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply, codex_reply, poll
from tests.support.server import sign_in


@pytest.fixture
def read(home, server):
    """Take a reading of the window that opened three hours ago."""
    sign_in(home, "claude")
    reset = home.now + 2 * HOUR
    return lambda used, after=0, **more: poll(home, server, {**claude_reply(used, reset), **more}, after)


@pytest.fixture
def worked(home, read):
    ClaudeLog(home, "s1").prompt(home.now - HOUR, "Refactor [red]\x1b[2J").reply(home.now - HOUR, input=1000)
    ClaudeLog(home, "s1", "a1", description="Find callers").reply(home.now - 50 * MINUTE, input=3000)
    ClaudeLog(home, "s2", cwd="/code/docs").reply(home.now - 40 * MINUTE, input=2000)
    read(30)
    read(37, after=10 * MINUTE)


def test_points_go_to_projects_sessions_and_children_and_the_rest_elsewhere(home, worked):
    found = home.json("why")
    assert (found["service"], found["window"], found["used_percent"]) == ("claude", "5h", 37)
    assert found["elsewhere_points"] == 7
    assert [(row["project"], row["session"], row["thread"], row["points"]) for row in found["rows"]] == [
        ("/code/shop", "s1", "a1", 15),
        ("/code/shop", "s1", "s1", 5),
        ("/code/docs", "s2", "s2", 10),
    ]


def test_a_person_reads_the_same_split_and_what_cannot_be_known(home, worked):
    out = home.run("why").out
    rows = [line for line in out.splitlines() if "░" in line]
    assert [row.rpartition("░")[2].split()[0] for row in rows] == ["20", "20", "15", "5", "10", "10", "7"]
    assert rows[-1].startswith("Not in the logs")
    assert "use elsewhere at the same time counts as local" in out
    assert "\x1b" not in out


def test_points_are_explained_and_few_draw_another_bar_than_many(home, read):
    for name, tokens in (("small", 100), ("medium", 1400), ("large", 8500)):
        ClaudeLog(home, name, cwd=f"/code/{name}").reply(home.now - HOUR, input=tokens)
    read(100)
    out = home.run("why").out
    bars = {line.split()[2]: line.split()[1].rstrip("░") for line in out.splitlines() if line.endswith("1 session")}
    assert bars == {"85": "█" * 11, "14": "█▉", "1": "▏"}  # 88, 15 and 1 of 104 eighths
    assert "A point is 1% of this window's limit." in out


def test_a_long_list_is_abridged_and_still_adds_up(home, read):
    for number in range(9):
        ClaudeLog(home, f"s{number}").reply(home.now - HOUR, input=100 * (number + 1))
    read(45)
    rows = [line for line in home.run("why").out.splitlines() if line.startswith("  ") and "░" in line]
    assert [row.split()[-1] for row in rows] == ["9", "8", "7", "6", "15"]
    assert rows[-1].startswith("  5 more")


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_redact_hides_folders_and_names(home, worked, form):
    words = ("shop", "Find callers")
    assert all(word in home.run("why", *form).out for word in words)
    assert not any(word in home.run("why", "--redact", *form).out for word in words)


def test_a_past_window_can_be_chosen(home, server, worked):
    poll(home, server, claude_reply(3, home.now + 7 * HOUR), after=3 * HOUR)
    assert [home.json("why", "--back", back)["used_percent"] for back in (0, 1)] == [3, 37]
    assert home.run("why", "--back", "2").code == 1


def test_a_window_that_has_ended_says_so(home, server, worked):
    assert "has ended" not in home.run("why").out
    poll(home, server, claude_reply(0, None), after=3 * HOUR)
    assert "has ended" in home.run("why").out


def test_a_models_window_takes_only_that_models_calls(home, read):
    ClaudeLog(home, "opus").reply(home.now - HOUR, input=9000)
    ClaudeLog(home, "sonnet", model="claude-sonnet-5").reply(home.now - HOUR, input=10)
    read(30, seven_day_sonnet=claude_reply(4, home.now + DAY)["five_hour"])
    rows = home.json("why", "--window", "Weekly (Sonnet)")["rows"]
    assert [(row["session"], row["points"]) for row in rows] == [("sonnet", 4)]


def test_waiting_calls_are_named_in_tokens_and_points(home, read):
    log = ClaudeLog(home).reply(home.now - 60 * MINUTE, tool="Bash", given={"command": "make"}, input=3000)
    log.reply(home.now - 50 * MINUTE, tool="TaskOutput", given={"task_id": "a1"}, call="t2", read=10_000)
    read(20)
    [row] = home.json("why")["rows"]
    assert (row["waiting_points"], row["waiting_tokens"]) == (5, 10_000)


@pytest.mark.parametrize(
    ("second", "tokens"),
    [
        ({"write": 40_000}, 40_000),
        ({"read": 40_000, "write": 9000}, 0),
        ({"write": 40_000, "model": "claude-sonnet-5"}, 0),
        ({"write": 8000}, 0),  # a shorter context is another one
    ],
)
def test_a_context_paid_for_twice_is_a_rebuild_with_its_idle_gap(home, read, second, tokens):
    ClaudeLog(home).reply(home.now - 100 * MINUTE, write=40_000).reply(home.now - 30 * MINUTE, **second)
    read(50)
    [row] = home.json("why")["rows"]
    assert [(each["tokens"], each["idle_seconds"]) for each in row["rebuilds"]] == [(tokens, 4200)] * bool(tokens)
    assert row["rebuild_points"] == (23 if tokens else 0)  # 25 points, less the 2 that reading would have cost


def test_a_compaction_is_not_waste(home, read):
    log = ClaudeLog(home).reply(home.now - 100 * MINUTE, write=40_000)
    log.add(home.now - 31 * MINUTE, "system", subtype="compact_boundary").reply(home.now - 30 * MINUTE, write=40_000)
    read(50)
    assert [row["rebuild_tokens"] for row in home.json("why")["rows"]] == [0]


def test_with_no_reading_or_no_such_window_it_says_so(home, read):
    ClaudeLog(home).reply(home.now - HOUR, input=5)
    assert "no official reading" in home.run("why", "--offline").err
    read(0)
    assert home.run("why").code == 0
    assert "no window named 6h" in home.run("why", "--window", "6h").err
    assert home.run("why", "--back", 1)[::2] == (1, "usagectl: The history of this window ends at --back 0.\n")


def test_an_idle_windows_sliding_reset_is_no_past_window(home, server):
    sign_in(home, "codex")
    poll(home, server, codex_reply(50, home.now + 10 * MINUTE), service="codex")
    for _ in range(6):
        poll(home, server, codex_reply(0, home.now + 30 * MINUTE + 5 * HOUR), 30 * MINUTE, "codex")
    assert home.json("why", "--back", 1)["used_percent"] == 50


def calls(home, number, session="s1", every=10_000, model=None, tool="Bash", command=None, **counts):
    log = ClaudeLog(home, session, cwd=f"/code/{session}")
    for index in range(number):
        at, call = home.now - 150 * MINUTE + index * every, f"{session}{index}"
        log.reply(at, tool=tool, given={"command": command or call}, call=call, model=model, **counts).result(
            at + 1, call
        )


@pytest.mark.parametrize(
    ("number", "kind", "sentence"),
    [
        (107, {"command": "make", "read": 153_000}, "Repeats: 105 of 107 calls ran one command again, at 153K tokens"),
        (9, {"tool": "TaskOutput", "read": 50_000}, "Waiting: 9 of 9 calls only waited, at 50K tokens"),
        (4, {"every": 20 * MINUTE, "write": 40_000}, "Cache rebuilds: 3 of 4 calls paid again for about 40K tokens"),
        (9, {"read": 180_000}, "Large context: 9 calls, at 180K tokens of context each, on claude-opus-5"),
        (9, {"read": 20_000}, "Costly model: 9 calls, at 20K tokens of context each, on claude-opus-5"),
        (40, {"read": 20_000, "model": "claude-sonnet-5"}, "Many calls: 40, at 20K tokens"),
    ],
)
def test_a_large_row_says_why_and_a_small_one_does_not(home, read, number, kind, sentence):
    calls(home, number, **kind)
    calls(home, 2, "small", model="claude-sonnet-5", read=777)
    read(64)
    out = home.run("why").out
    assert sentence in out
    assert "777" not in out


def test_a_window_says_when_it_filled_and_how_long_it_blocked(home, server, read):
    read(90)
    assert "Full by" not in home.run("why").out
    read(100, after=10 * MINUTE)
    read(100, after=20 * MINUTE)
    assert "Full by 19:10. It has blocked work for 20 min so far." in home.run("why").out
    poll(home, server, claude_reply(3, home.now + 8 * HOUR), after=3 * HOUR)
    assert "Full by" not in home.run("why").out
    assert "Full by 19:10. It blocked work for 1 h 50 min." in home.run("why", "--back", 1).out


def test_the_fullest_account_leads_and_the_others_are_named_while_the_json_keeps_its_choice(home, server, read):
    read(10, seven_day=claude_reply(96, home.now + DAY)["five_hour"])
    sign_in(home, "codex")
    poll(home, server, codex_reply(50, home.now + HOUR), service="codex")
    lines = home.run("why", "--offline").out.splitlines()
    assert lines[0].startswith("Claude · Week ")
    assert lines[-1].split() == ["Codex", "·", "5", "hours", "50%", "usagectl", "why", "--service", "codex"]
    assert home.json("why", "--offline")["service"] == "codex"
