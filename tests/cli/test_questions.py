"""Any filter and any grouping give what a plain sum over the calls gives."""

import csv
import random
from collections import Counter
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aiusagebar.cli.values import GROUPINGS
from aiusagebar.model.time import DAY, MINUTE
from tests.support.home import Home
from tests.support.logs import ClaudeLog, CodexLog

ZONE = ZoneInfo("Asia/Kathmandu")  # its midnight falls on a quarter of an hour
REPOS = {"/code/shop": "/code/shop", "/code/shop/.claude/worktrees/a": "/code/shop", "/code/blog": "/code/blog"}
DOLLARS = {"claude-opus-5": (5, 25), "claude-haiku-4-5": (1, 5), "gpt-5.6-terra": (2, 12)}  # for input and output
TITLES = ("Fix the LOGIN page", "Straße prüfen", "Tidy up")
FIGURES = ("calls", "input", "output", "cost_usd")


def write_calls(home):
    """Writes 40 sessions over ten weeks, and returns a record of each call."""
    chance, calls = random.Random(7), []

    def note(at, **facts):
        day, counts = datetime.fromtimestamp(at / 1000, ZONE).date(), (chance.randint(1, 999), chance.randint(1, 999))
        cost = sum(count * price for count, price in zip(counts, DOLLARS[facts["model"]], strict=True)) / 1e6
        calendar = {"day": str(day), "week": str(day - timedelta(day.weekday())), "month": str(day)[:7]}
        calls.append(facts | calendar | {"calls": 1, "input": counts[0], "output": counts[1], "cost_usd": cost})
        return {"input": counts[0], "output": counts[1]}

    for number in range(40):
        at, project, title = home.now - chance.randint(3, 70) * DAY, chance.choice(list(REPOS)), chance.choice(TITLES)
        facts = {"project": project, "repo": REPOS[project], "machine": "desk", "title": title}
        if number % 4 == 0:
            log = CodexLog(home, at, cwd=project, git={"branch": "main"}).prompt(at, title)
            facts |= {"tool": "codex", "payer": "codex", "account": "default", "session": log.id, "branch": "main"}
            log.finish(at + MINUTE, **note(at + MINUTE, **facts, agent="main", model="gpt-5.6-terra"))
            continue
        account = chance.choice(["default", "work"])
        facts |= {"tool": "claude", "account": account, "session": f"s{number}"}
        where = {"cwd": project, "root": ".claude" if account == "default" else "work"}
        logs = {"main": ClaudeLog(home, f"s{number}", **where).prompt(at, title)}
        logs |= {kind: ClaudeLog(home, f"s{number}", f"{kind}{number}", **where, agentType=kind) for kind in ("Plan",)}
        for step in range(8):
            at += chance.choice([1, 20, 400]) * MINUTE
            agent, branch = chance.choice(list(logs)), chance.choice(["main", "feat/Voucher", None])
            model, payer = chance.choice(list(DOLLARS)[:2]), chance.choice(["claude", "claude", "api"])
            logs[agent].common["gitBranch"] = branch
            counts = note(at, **facts, agent=agent, branch=branch, model=model, payer=payer)
            logs[agent].reply(at, id=f"msg_{'bdrk_' * (payer == 'api')}{number}_{step}", model=model, **counts)
    return calls


@pytest.fixture(scope="module")
def lived(tmp_path_factory):
    with Home(tmp_path_factory.mktemp("home")) as home:
        home.zone = ZONE
        home.write(home.host.settings_path, "machine_name = 'desk'\nservices.claude.accounts.work.folder = '~/work'")
        yield home, write_calls(home)


def matching(calls, filters):
    def is_found(call, text):
        branches = [each["branch"] or "" for each in calls if each["session"] == call["session"]]
        return any(text.casefold() in each.casefold() for each in (call["title"], call["project"], *branches))

    tests = {"search": is_found, "since": lambda call, day: call["day"] >= day}
    return [
        call
        for call in calls
        if all(tests[name](call, value) if name in tests else call[name] == value for name, value in filters.items())
    ]


FILTERS = st.fixed_dictionaries(
    {},
    optional={
        "repo": st.sampled_from(["/code/shop", "/code/blog"]),
        "project": st.sampled_from(list(REPOS)),
        "model": st.sampled_from(list(DOLLARS)),
        "tool": st.sampled_from(["claude", "codex"]),
        "payer": st.sampled_from(["claude", "codex", "api", "unknown"]),
        "machine": st.just("desk"),
        "branch": st.sampled_from(["main", "feat/Voucher"]),
        "agent": st.sampled_from(["main", "Plan"]),
        "account": st.just("default"),
        "search": st.sampled_from(["login", "STRASSE", "voucher", "Worktrees"]),
    },
).flatmap(lambda every: st.permutations(list(every.items())).map(lambda items: dict(items[:3])))
PERIODS = st.sampled_from([{}, {"month": "2026-11"}, {"since": "2026-12-03"}])
BY = st.lists(st.sampled_from([name for name in GROUPINGS if name != "block"]), min_size=1, max_size=3, unique=True)


def flags(filters):
    return [
        *(f"--{name}={value}" for name, value in filters.items()),
        *(["--all"] * filters.keys().isdisjoint(["month", "since"])),
    ]


@settings(max_examples=150)
@given(BY, FILTERS, PERIODS)
def test_rows_add_up_to_the_total_and_equal_a_plain_sum_over_the_calls(lived, by, filters, period):
    home, calls = lived
    expected = {}
    for call in matching(calls, filters | period):
        expected.setdefault(tuple(call[name] for name in by), Counter()).update({name: call[name] for name in FIGURES})
    report = home.json("report", "--by", ",".join(by), *flags(filters | period))
    found = [(tuple(row["key"]) if by[1:] else (row["key"],), row) for row in report["rows"]]
    assert Counter(key for key, _ in found) == Counter(expected.keys())
    for name in FIGURES:
        assert [row[name] for _, row in found] == pytest.approx([expected[key][name] for key, _ in found])
        assert report["totals"][name] == pytest.approx(sum(row[name] for _, row in found))


@settings(max_examples=25)
@given(FILTERS)
def test_agents_and_history_list_the_sessions_that_have_a_matching_call(lived, filters):
    home, calls = lived
    for command in ("agents", "history"):
        listed = [session["id"] for session in home.json(command, *flags(filters))["sessions"]]
        assert sorted(listed) == sorted({call["session"] for call in matching(calls, filters)})


def test_csv_has_a_column_for_each_grouping_and_rows_are_kept_together(lived):
    home, calls = lived
    rows = list(csv.DictReader(home.run("report", "--all", "--by", "repo, model", "--csv").out.splitlines()))
    assert {(row["repo"], row["model"]): int(row["calls"]) for row in rows} == Counter(
        (call["repo"], call["model"]) for call in calls
    )
    assert [row["repo"] for row in rows] == ["/code/shop"] * 3 + ["/code/blog"] * 3


@pytest.mark.parametrize(
    ("flag", "typed", "nearest"),
    [
        ("repo", "shpo", "/code/shop"),
        ("project", "bolg", "/code/blog"),
        ("model", "opus", "claude-opus-5"),
        ("tool", "codx", "codex"),
        ("payer", "apl", "api"),
        ("machine", "dsk", "desk"),
        ("branch", "voucher", "feat/Voucher"),
        ("search", "logn", "login"),
    ],
)
@pytest.mark.parametrize("command", ["report", "agents", "history"])
def test_a_value_that_matches_nothing_says_so_and_names_the_nearest(lived, command, flag, typed, nearest):
    result = lived[0].run(command, f"--{flag}", typed)
    assert (result.code, result.out) == (0 if flag == "search" else 1, "")
    assert f"matches “{typed}”. Nearest: {nearest}" in result.err


@pytest.mark.parametrize("by", GROUPINGS)
def test_redacted_rows_name_nothing_and_a_stand_in_works_as_a_filter(lived, by):
    home, _ = lived
    shown = "".join(
        home.run("report", "--all", "--by", by, "--redact", *form).out for form in ([], ["--json"], ["--csv"])
    )
    assert not [name for name in ("shop", "blog", "Voucher", "desk", "work", "LOGIN", "Plan") if name in shown]
    if by in ("repo", "project", "branch", "agent", "account", "machine"):
        row = [each for each in home.json("report", "--all", "--by", by, "--redact")["rows"] if each["key"]][-1]
        assert home.json("report", "--all", "--redact", f"--{by}", row["key"])["totals"]["calls"] == row["calls"]
        assert "shop" not in home.run("report", "--redact", f"--{by}", "zzz").err


@pytest.mark.parametrize("call", [["--by", "repo,colour"], ["--by", "block,model"], ["--month", "2026-13"]])
def test_a_wrong_call_exits_2(lived, call):
    assert lived[0].run("report", *call).code == 2


@pytest.mark.parametrize("flag", ["repo", "project", "branch", "model", "agent", "payer", "machine", "search", "tool"])
def test_a_repeated_filter_is_refused(home, flag):
    result = home.run("report", f"--{flag}", "claude", f"--{flag}", "codex")
    assert (result.code, f"--{flag} can be given only once" in result.err) == (2, True)


def test_the_last_of_a_repeated_released_flag_still_wins(home):
    ClaudeLog(home).reply(home.now, output=1)
    assert home.json("report", "--service", "codex", "--service", "claude")["totals"]["calls"] == 1


def test_only_values_that_are_near_are_offered(home):
    for repo, model in (("shop-api", "claude-opus-5"), ("docs-site", "claude-opus-4-1"), ("infra", "qwen3-coder")):
        ClaudeLog(home, repo, cwd=f"/code/{repo}", model=model).reply(home.now, output=1)
    assert home.run("report", "--model", "opus").err.endswith("Nearest: claude-opus-5, claude-opus-4-1.\n")
    assert home.run("report", "--repo", "shpo").err.endswith("Nearest: /code/shop-api.\n")
    assert home.run("report", "--repo", "zzz").err.endswith("matches “zzz”.\n")
