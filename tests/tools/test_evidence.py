"""What logs show of providers, branches, remotes, children's types and limits that were hit."""

import pytest

from aiusagebar.model.time import HOUR
from aiusagebar.tools.registry import TOOLS
from tests.support.figures import threads
from tests.support.odd_logs import NOW, Claude, Codex, five_hours_at, usage


def stored(home, query):
    monitor = home.monitor()
    monitor.scan()
    return monitor.store.db.execute(query).fetchall()


def test_claude_codes_provider_is_told_by_the_id_and_then_by_the_model(home):
    cases = [
        ("msg_01abc", "claude-opus-5", ""),
        ("relay", "claude-opus-5", ""),
        ("relay", None, ""),
        ("msg_01abd", "a-new-name", ""),
        ("chatcmpl-7", "my-finetune", "other"),
        ("msg_4f", "qwen3-coder:30b", "other"),
        ("msg_bdrk_01a", "claude-opus-5", "bedrock"),
        ("msg_01abe", "us.anthropic.claude-opus-4-6-v1", "bedrock"),
        ("msg_vrtx_01a", "claude-opus-5", "vertex"),
        ("msg_01abf", "claude-opus-5@default", "vertex"),
        ("gen-1798221600-abc", "glm-4.6", "openrouter"),
        ("msg_4a", "anthropic/claude-opus-4.5", "openrouter"),
        ("msg_202612251900000123456789abcdef", "claude-opus-5", "zai"),
        ("msg_4b", "glm-4.6", "zai"),
        ("msg_4c", "kimi-for-coding", "kimi"),
        ("msg_4d", "k3-256k", "kimi"),
        ("msg_4e", "MiniMax-M3", "minimax"),
    ]
    log = Claude(home, "s")
    for number, (id, model, _) in enumerate(cases):
        log.turn(900 - 10 * number, id=id, model=model)
    assert stored(home, "SELECT provider FROM calls ORDER BY at") == [(provider,) for *_, provider in cases]


def test_advisors_compactions_and_nested_copies_have_their_provider_and_branch(home):
    log, advisor = Claude(home, "s", gitBranch="login"), usage(1, 2, type="advisor_message", model="claude-opus-5")
    log.turn(900, "Ask.", usage(1, 1, iterations=[advisor]), id="msg_bdrk_01a")
    log.add(810, "attachment", attachment={"type": "model_call", "sent": {"model": "claude-opus-5"}})
    log.add(
        800, "attachment", attachment={"type": "model_call", "came": {"usage": usage(1, 3), "requestId": "req_vrtx_1"}}
    )
    nested = {"type": "assistant", "message": {"id": "msg_5", "model": "glm-4.6", "usage": usage(1, 4)}}
    log.add(700, "progress", data={"agentId": "a1", "message": nested})
    expected = [(provider, "login") for provider in ("bedrock", "bedrock", "vertex", "zai")]
    assert stored(home, "SELECT provider, branch FROM calls ORDER BY output") == expected


@pytest.mark.parametrize(
    ("tool", "own", "foreign"),
    [
        ("claude", ["claude-opus-5-6[1m]", "opus", "unknown", "own-model-1.5"], ["gpt-5.5", "deepseek-chat", "glm-5"]),
        ("codex", ["gpt-5.5", "codex-auto-review", "o3", "unknown"], ["gpt-oss:20b", "qwen3:8b", "claude-opus-5"]),
    ],
)
def test_only_a_clearly_foreign_model_name_shows_another_provider(tool, own, foreign):
    assert [model for model in own + foreign if TOOLS[tool].provider_of_model(model)] == foreign


def test_a_codex_fork_does_not_take_the_provider_in_the_lines_that_it_copied(home):
    log = Codex(home, "fork", 700, "ollama", forked_from_id="original")
    log.add(700, "event_msg", type="thread_settings_applied", thread_settings={"model_provider_id": "openai"})
    log.add(700, "event_msg", type="token_count", rate_limits=five_hours_at(5)).turn(600)
    assert stored(home, "SELECT provider, payer FROM payers") == [("ollama", 0)]


def test_each_call_has_the_branch_of_its_time_and_a_detached_head_is_none(home):
    Claude(home, "s").turn(900, gitBranch="main").turn(800, gitBranch="login").turn(700, gitBranch="HEAD")
    Codex(home, "c", 650, git={"branch": "tax"}).turn(600)
    Codex(home, "d", 550, git={"commit_hash": "abc", "branch": None}).turn(500)
    assert stored(home, "SELECT branch FROM calls ORDER BY at") == [("main",), ("login",), ("",), ("tax",), ("",)]


def test_a_remote_is_stored_without_its_credentials(home):
    Codex(home, "c", 650, git={"repository_url": "https://me:hunter2@github.com/acme/shop.git"}).turn(600)
    assert stored(home, "SELECT remote FROM threads") == [("github.com/acme/shop",)]
    assert not any(b"hunter2" in file.read_bytes() for file in (home.path / ".aiusagebar").rglob("*.sqlite*"))


@pytest.mark.parametrize("name", ["old-1-0", "old-2-0", "old-2-1-274", "subagent-nested"])
@pytest.mark.parametrize("meta_files", [True, False])
def test_every_release_of_claude_code_shows_a_childs_type(home, name, meta_files):
    home.add_recording(f"claude/{name}")
    for file in [] if meta_files else list(home.path.rglob("*.meta.json")):
        file.unlink()
    types = {each["agent_type"] for each in threads(home).values() if each["parent"] and not each["warm_up"]}
    assert types == {"general-purpose"}


def test_a_codex_childs_type_is_its_role_or_its_kind(home):
    sources = {
        "explorer": {"thread_spawn": {"parent_thread_id": "root", "agent_role": "explorer"}},
        "worker": {"thread_spawn": {"parent_thread_id": "root", "agent_type": "worker"}},
        "review": "review",
        "guardian": {"other": "guardian"},
    }
    for name, source in sources.items():
        Codex(home, name, 700, source={"subagent": source}).turn(600)
    assert {id: threads(home)[id]["agent_type"] for id in sources} == {name: name for name in sources}


def refuse(home, kind, **quota):
    quota = {"status": "rejected", "resetsAt": (NOW + HOUR) // 1000, "rateLimitType": kind, **quota}
    Claude(home, "s").prompt(61).reply(60, usage(), model="<synthetic>", isApiErrorMessage=True, quotaLimits=quota)


@pytest.mark.parametrize(
    ("kind", "label"),
    [
        ("five_hour", "5h"),
        ("seven_day", "Weekly"),
        ("seven_day_opus", "Weekly (Opus)"),
        ("seven_day_sonnet", "Weekly (Sonnet)"),
        ("seven_day_overage_included", "Weekly (Fable)"),
        ("overage", "Spend"),
    ],
)
def test_a_refusal_at_a_usage_limit_is_a_reading_of_100_percent(home, kind, label):
    refuse(home, kind)
    readings = stored(home, "SELECT label, used_percent, first_at, resets_at FROM readings")
    assert readings == [(label, 100, NOW - 60_000, NOW + HOUR)]
    assert stored(home, "SELECT * FROM listings") == []  # it says nothing of the other windows


@pytest.mark.parametrize(
    "quota", [{"resetsAt": None}, {"resetsAt": 1e30}, {"status": "allowed"}, {"rateLimitType": "x"}]
)
def test_a_refusal_that_names_no_window_or_no_reset_is_no_reading(home, quota):
    refuse(home, "five_hour", **quota)
    assert (stored(home, "SELECT * FROM readings"), threads(home)["s"]["outcome"]) == ([], "failed")


@pytest.mark.parametrize("tool", ["claude", "codex"])
def test_a_recorded_refusal_shows_as_100_percent(home, tool):
    home.add_recording(f"{tool}/usage-limit")
    home.now = NOW - 2 * HOUR
    (status,) = home.json("status", "--offline", "--service", tool)["services"]
    assert status["headline_percent"] == 100
