"""Several accounts of one service."""

import shutil

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from aiusagebar.model.time import HOUR, MINUTE
from tests.support.home import Home
from tests.support.logs import ClaudeLog
from tests.support.replies import REPLIES, claude_reply
from tests.support.server import TOKEN, Server, sign_in


def add_work(home, service="claude"):
    sign_in(home, service)
    stored = sign_in(home, service, folder="work", account="account-b")
    stored.write_text(stored.read_text().replace(TOKEN, f"{TOKEN}-work"))
    assert home.run("config", "set", f"services.{service}.accounts.work.folder", "~/work").code == 0


def answer(server, service, default, work):
    server.reply(service, lambda seen: work if seen.headers["Authorization"].endswith("work") else default)


def total(home, *arguments):
    return home.json("report", *arguments)["totals"]["input"]


@pytest.mark.parametrize("service", REPLIES)
def test_each_account_has_its_own_sign_in_and_figures(home, server, service):
    add_work(home, service)
    home.run("config", "set", f"services.{service}.live", "true")
    answer(server, service, *(REPLIES[service](used, home.now + HOUR) for used in (10, 97)))
    assert home.json("status")["bar"] == f"{service.title()} 10% {service.title()}·work 97%"
    assert [each["account"] for each in home.json("status", "--account", "work")["services"]] == ["work"]
    assert [home.run("gate", *only).code for only in ([], ["--account", "default"])] == [1, 0]
    assert server.count(service) == 2
    assert "work" not in home.run("status", "--redact").out + home.run("gate", "--redact").out


def test_one_accounts_trouble_leaves_the_other_alone(home, server):
    add_work(home)
    sign_in(home, "claude", expires=1_700_000_000)
    server.reply("claude", claude_reply(20, home.now + HOUR))
    assert home.json("status")["bar"] == "Claude – Claude·work 20%"
    assert home.run("gate", "--pick").out == "claude work\n"
    home.run("config", "set", "hide_names", "true")
    picked = home.run("gate", "--pick").out.split()
    assert home.run("gate", "--service", picked[0], "--account", picked[1]).code == 0


def test_each_meter_is_compared_only_with_its_own_accounts_logs(home, server):
    add_work(home)
    ClaudeLog(home, "mine").reply(home.now - 10 * MINUTE, input=100)
    ClaudeLog(home, "theirs", root="work").reply(home.now - 10 * MINUTE, input=9000)
    answer(server, "claude", claude_reply(10, home.now + HOUR), claude_reply(30, home.now + HOUR))
    for account, expected in (("default", ("mine", 10, 100)), ("work", ("theirs", 30, 9000))):
        rows = home.json("why", "--account", account)["rows"]
        assert [(row["session"], row["points"], row["weighted"]) for row in rows] == [expected]
    assert (total(home), total(home, "--account", "work")) == (9100, 9000)


# One account's reading, its tokens before that, and whether its window has been reset early.
turns = st.tuples(st.integers(0, 100), st.sampled_from([0, 100, 50_000]), st.sampled_from([False, False, True]))


@settings(max_examples=20, phases=[Phase.explicit, Phase.generate])  # shrinking would take minutes
@given(st.lists(st.tuples(st.sampled_from([2, 5, 30]), turns, turns), min_size=1, max_size=8))
@example([(minutes, (used, 0, True), (0, 0, False)) for minutes, used in ((5, 0), (2, 1), (2, 0))])  # a drifting reset
def test_each_accounts_points_add_up_to_its_own_reading_and_go_to_its_own_sessions(tmp_path_factory, polls):
    names = ("default", "work")
    with Home(tmp_path_factory.mktemp("home")) as home, Server() as server:
        home.environ["AIUSAGEBAR_API_URL"] = server.url
        add_work(home)
        logs = [ClaudeLog(home, "default"), ClaudeLog(home, "work", root="work")]
        resets = [home.now + 5 * HOUR] * 2
        for minutes, *both in polls:
            home.now += minutes * MINUTE
            for index, (_, tokens, early) in enumerate(both):
                resets[index] = home.now + 5 * HOUR - 2 * MINUTE if early else resets[index]
                if tokens:
                    logs[index].reply(home.now - MINUTE, input=tokens)
            answer(server, "claude", *(claude_reply(turn[0], at) for turn, at in zip(both, resets, strict=True)))
            home.run("refresh")
        for name, (used, _, _) in zip(names, polls[-1][1:], strict=True):
            split = home.json("why", "--offline", "--account", name)
            points = [split["elsewhere_points"], *(row["points"] for row in split["rows"])]
            assert (min(points) >= 0, sum(points)) == (True, pytest.approx(used, abs=1e-6))
            assert {row["session"] for row in split["rows"]} <= {name}


def test_each_account_has_its_own_baselines(home):
    add_work(home)
    ClaudeLog(home, "mine").reply(home.now - 30 * HOUR, input=100)
    ClaudeLog(home, "theirs", root="work").reply(home.now - 30 * HOUR, input=9000)
    home.run("calibrate")
    table = home.json("config")["settings"]["services"]["claude"]
    assert (table["baseline_5h"], table["accounts"]["work"]["baseline_5h"]) == (100, 9000)


def test_a_log_seen_twice_counts_once(home):
    ClaudeLog(home).reply(home.now - HOUR, input=100)
    shutil.copytree(home.path / ".claude/projects", home.path / "synced/projects")
    ClaudeLog(home, "remote", root="synced").reply(home.now - HOUR, input=20)
    home.run("config", "set", "services.claude.log_folders", "~/synced")
    assert total(home, "--account", "default") == 120


def test_an_account_is_its_folder_whatever_it_is_named(home, server):
    add_work(home)
    answer(server, "claude", claude_reply(10, home.now + HOUR), claude_reply(30, home.now + HOUR))
    home.run("status")
    home.run("config", "unset", "services.claude.accounts.work")
    home.run("config", "set", "services.claude.accounts.job.folder", "work/../work/")
    home.run("config", "set", "services.claude.accounts.own.folder", "~/.claude")
    assert home.json("status")["bar"] == "Claude·own 10% Claude·job 30%"
    assert server.count("claude") == 2


@pytest.mark.parametrize(("service", "variable"), [("claude", "CLAUDE_CONFIG_DIR"), ("codex", "CODEX_HOME")])
def test_the_default_account_follows_the_clis_own_variable(home, server, service, variable):
    sign_in(home, service, folder="moved")
    server.reply(service, REPLIES[service](10, home.now + HOUR))
    assert home.json("status")["services"] == []
    home.environ[variable] = str(home.path / "moved")
    assert home.json("status")["bar"] == f"{service.title()} 10%"


def test_an_unknown_account_is_named(home):
    result = home.run("status", "--account", "wrok")
    assert (result.code, "no account named wrok" in result.err) == (1, True)


def test_naming_the_default_folder_keeps_its_log_folders_and_baselines(home):
    ClaudeLog(home, root="sync").reply(home.now - HOUR, input=100_000)
    home.run("config", "set", "services.claude.log_folders", '["~/sync"]')
    home.run("config", "set", "services.claude.baseline_5h", 1_000_000)
    home.run("config", "set", "services.claude.accounts.me.folder", "~/.claude")
    [me] = home.json("status")["services"]
    assert (me["account"], me["headline_percent"]) == ("me", 10)


def test_calls_follow_a_folder_that_moves_but_not_one_that_is_copied(home):
    ClaudeLog(home).prompt(home.now - HOUR).reply(home.now - HOUR + 1000, input=700)
    home.run("report")
    shutil.copytree(home.path / ".claude", home.path / "copy")
    home.run("config", "set", "services.claude.accounts.copy.folder", "~/copy")
    assert home.json("report", "--account", "default")["totals"]["input"] == 700
    home.run("config", "unset", "services.claude.accounts.copy")
    shutil.rmtree(home.path / "copy")
    (home.path / ".claude").rename(home.path / "work")
    home.run("config", "set", "services.claude.accounts.work.folder", "~/work")
    assert home.json("report", "--account", "work")["totals"]["input"] == home.json("report")["totals"]["input"] == 700
    assert len(home.json("agents", "--account", "work")["sessions"]) == 1


def test_once_the_original_folder_is_gone_a_reset_gives_its_calls_to_the_copy(home):
    ClaudeLog(home).prompt(home.now - HOUR).reply(home.now - HOUR + 1000, input=700)
    home.run("report")
    home.environ["CLAUDE_CONFIG_DIR"] = str(shutil.copytree(home.path / ".claude", home.path / "copy"))
    home.run("report")
    shutil.rmtree(home.path / ".claude")
    home.run("reset")
    assert (total(home, "--account", "default"), total(home)) == (700, 700)


def test_a_log_folder_that_becomes_an_account_takes_its_calls_along(home):
    ClaudeLog(home, root="work").prompt(home.now - HOUR).reply(home.now - HOUR + 1000, input=700)
    home.run("config", "set", "services.claude.log_folders", "~/work/projects")
    assert total(home, "--account", "default") == 700
    home.run("config", "unset", "services.claude.log_folders")
    home.run("config", "set", "services.claude.accounts.work.folder", "~/work")
    assert (total(home, "--account", "default"), total(home, "--account", "work")) == (0, 700)


def test_a_removed_accounts_calls_stay_when_its_session_has_gone_on_in_another(home):
    ClaudeLog(home, root="work").prompt(home.now - HOUR).reply(home.now - HOUR + 1000, input=700)
    home.run("config", "set", "services.claude.accounts.work.folder", "~/work")
    home.run("report")
    shutil.copytree(home.path / "work", home.path / ".claude")
    ClaudeLog(home).prompt(home.now - 1000).reply(home.now, input=1)
    assert total(home) == 701
    home.run("config", "unset", "services.claude.accounts.work")
    assert total(home) == 701


@pytest.mark.parametrize("folder", ["work", "my work"])
def test_advice_on_a_sign_in_names_the_command_for_that_account(home, folder):
    home.run("config", "set", "services.claude.accounts.job.folder", f"~/{folder}")
    (home.path / ".claude").mkdir()
    default, job = (each["problem"]["message"] for each in home.json("status")["services"])
    typed = "~/work" if folder == "work" else f"'{home.path / folder}'"
    assert "Run claude and" in default and f"Run CLAUDE_CONFIG_DIR={typed} claude and" in job
    assert "work" not in home.run("status", "--redact", "--json").out
