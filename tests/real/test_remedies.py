"""The settings that advice names do, in the real tools, what it says."""

import json

import pytest

from aiusagebar.analysis.advice.context import COMPACT_AT, KEPT_RESULT
from aiusagebar.tools.registry import TOOLS
from tests.real.script import Bash, Call, Child, Say, Tokens

CLAUDE, CODEX = TOOLS["claude"].remedies(), TOOLS["codex"].remedies()
WAIT = Call("wait_agent", {}, "collaboration")
both_ways = pytest.mark.parametrize("taken", [False, True])


def take(home, name, *snippets):
    if name == "claude":
        home.write(".claude/settings.json", "{" + ", ".join(snippets) + "}")
        return
    path = home.path / ".codex/config.toml"
    config = path.read_text().replace("features.plugins = false", "") + "\n[features]\nplugins = false\n"
    for snippet in snippets:
        config = f"{config}\n{snippet}\n" if snippet.startswith("[") else f"{snippet}\n{config}"
    path.write_text(config)


@both_ways
def test_claude_codes_child_model_cache_and_result_limit(home, model, claude, taken):
    settings = [CLAUDE.child_model("claude-sonnet-5"), CLAUDE.longer_cache(False), CLAUDE.longer_cache(True)]
    take(home, "claude", *[*settings, CLAUDE.result_limit("Bash", KEPT_RESULT)] * taken)
    model.script("lead", Bash("seq 10000 14000"), Child("help"), Say("done"))  # 24,000 characters
    model.script("help", Say("helped"))
    assert claude.run("lead")[0] == 0
    parent, child = model.calls("lead")[-1], model.calls("help")[0]
    assert ("sonnet" in child.body["model"]) == taken
    assert ['"ttl": "1h"' in json.dumps(each.body) for each in (parent, child)] == [taken, taken]
    assert parent.mentions("12500\n12501") != taken


def test_claude_codes_explore_moves_only_if_its_parent_names_the_model(home, model, claude):
    take(home, "claude", CLAUDE.child_model("claude-sonnet-5"))
    tasks = {"plain": {}, "named": {"model": CLAUDE.short_name("claude-sonnet-5")}}
    kind = {"subagent_type": CLAUDE.inheriting_child, "run_in_background": False}
    starts = [Call("Agent", {"description": name, "prompt": name, **kind, **more}) for name, more in tasks.items()]
    model.script("lead", *starts, Say("done"))
    for name in tasks:
        model.script(name, Say("found"))
    assert claude.run("lead")[0] == 0
    assert ["sonnet" in model.calls(name)[0].body["model"] for name in tasks] == [False, True]


def test_codexs_child_model_reaches_a_child_that_forks_its_parent(home, model, codex):
    take(home, "codex", CODEX.child_model("gpt-5.6-terra"))
    fork = Call("spawn_agent", {"task_name": "help", "message": "help", "fork_turns": "all"}, "collaboration")
    model.script("lead", fork, WAIT, Say("done"))
    model.script("help", Say("helped"))
    assert codex.run("lead")[0] == 0
    assert any(each.body["model"] == "gpt-5.6-terra" for each in model.requests)


@both_ways
def test_codexs_child_model_waits_and_result_limit(home, model, codex, taken):
    settings = [CODEX.child_model("gpt-5.6-terra"), CODEX.longer_waits(), CODEX.result_limit("", KEPT_RESULT)]
    take(home, "codex", *settings * taken)
    model.script("lead", Bash("seq 10000 15000"), Child("help"), WAIT, Say("done"))  # 30,000 characters
    model.script("help", Say("helped"))
    assert codex.run("lead")[0] == 0
    parent, child = model.calls("lead")[-1], model.calls("help")[0]
    assert (child.body["model"] == "gpt-5.6-terra") == taken
    assert parent.mentions(" 600000") == taken
    assert all(parent.mentions(str(number)) for number in range(12_500, 12_510)) != taken


@pytest.mark.parametrize("name", ["claude", "codex"])
@pytest.mark.parametrize("beyond", [-3000, 3000])
def test_a_session_is_compacted_at_the_stated_size(home, model, request, name, beyond):
    tool = request.getfixturevalue(name)
    take(home, name, TOOLS[name].remedies().compact_at(COMPACT_AT))
    large = Bash("true", tokens=Tokens(cache_read=COMPACT_AT + beyond))
    model.script("lead", Bash("true"), Bash("true"), large, Say("summary"), Say("done"))
    tool.run("lead")
    sign = {"claude": "<summary> block", "codex": "compaction_trigger"}[name]
    assert any(each.mentions(sign) for each in model.requests) == (beyond > 0)


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_real_loop_is_found(home, model, request, name):
    model.script("lead", *[Bash("echo still failing")] * 8, Say("done"), tokens=Tokens(output=100_000))
    assert request.getfixturevalue(name).run("lead")[0] == 0
    first = home.json("advise")["advice"][0]
    assert (first["rule"], first["evidence"]["count"]) == ("repeats", 6)
