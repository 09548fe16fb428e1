"""Writes logs of the kinds that the first release misread. Each case is the same, byte for byte, on every run.

tests/formats/1/misread.sqlite was made from these. Add cases freely, but change none that it holds.
"""

import json
from hashlib import sha256

from tests.support.home import at
from tests.support.logs import stamp

NOW = at("2026-12-25T19:00:00")
CASES = {}


def case(write):
    CASES[write.__name__] = write
    return write


def ago(seconds):
    return stamp(NOW - round(1000 * seconds))


def usage(fresh=0, output=0, written=0, read=0, **more):
    counts = {"input_tokens": fresh, "cache_creation_input_tokens": written, "cache_read_input_tokens": read}
    return counts | {"output_tokens": output, **more}


def text(words):
    return {"type": "text", "text": words}


def tool(call, tool_name, **arguments):
    return {"type": "tool_use", "id": call, "name": tool_name, "input": arguments}


DONE = (text("Done."),)


class Claude:
    """One Claude Code log. Times are in seconds before NOW."""

    def __init__(self, home, session, agent=None, root=".claude", **on_every_record):
        self.home, self.session, self.records = home, session, []
        self.name = f"{root}/projects/p/{session}{f'/subagents/agent-{agent}' if agent else ''}.jsonl"
        self.common = {"sessionId": session, "cwd": "/code/shop", "version": "2.1.358", "entrypoint": "cli"}
        self.common |= ({"agentId": agent, "isSidechain": True} if agent else {}) | on_every_record

    def new_id(self):
        return sha256(f"{self.name} {len(self.records)}".encode()).hexdigest()[:22]

    def add(self, seconds, kind, **fields):
        self.records.append({"type": kind, "uuid": self.new_id(), "timestamp": ago(seconds), **self.common, **fields})
        self.home.write(self.name, self.records[-1:], append=True)
        return self

    def prompt(self, seconds, content="Tidy the cart page.", **fields):
        return self.add(seconds, "user", message={"content": content}, **fields)

    def result(self, seconds, call, **fields):
        return self.prompt(seconds, [{"type": "tool_result", "tool_use_id": call, "content": "ok"}], **fields)

    def reply(self, seconds, counts=None, blocks=DONE, model="claude-opus-5", id=None, stop="", **fields):
        """Writes one response, with a line for each block."""
        if stop == "":
            stop = "tool_use" if blocks[-1]["type"] == "tool_use" else "end_turn"
        message = {"id": id or f"msg_01{self.new_id()}", "model": model, "stop_reason": stop}
        for block in blocks:
            content = {"usage": counts or usage(10, 100), "content": [block]}
            self.add(seconds, "assistant", message=message | content, **fields)
        return self

    def turn(self, seconds, words="Tidy the cart page.", *reply, **options):
        return self.prompt(seconds + 5, words).reply(seconds, *reply, **options)

    def fork(self, session, names_origin):
        copy = Claude(self.home, session)
        origin = {"requestSessionId": self.session} if names_origin else {}
        copy.records = [json.loads(json.dumps(each)) | origin | {"sessionId": session} for each in self.records]
        self.home.write(copy.name, copy.records)
        return copy


class Codex:
    """One Codex rollout."""

    def __init__(self, home, thread, seconds, provider="openai", **meta):
        self.home, self.total, self.name = home, 0, f".codex/sessions/2026/12/25/rollout-{thread}.jsonl"
        meta = {"id": thread, "cwd": "/code/shop", "cli_version": "0.177.3", "model_provider": provider, **meta}
        self.add(seconds, "session_meta", **meta)

    def add(self, seconds, kind, **payload):
        self.home.write(self.name, [{"timestamp": ago(seconds), "type": kind, "payload": payload}], append=True)
        return self

    def turn(self, seconds, words="Tidy the cart page.", output=100, model="gpt-5.5", limits=None, id="turn"):
        """Writes a turn of five seconds. With an output of None, it logs no usage."""
        self.add(seconds + 5, "event_msg", type="task_started", turn_id=id)
        self.add(seconds + 5, "turn_context", model=model)
        self.add(seconds + 5, "event_msg", type="user_message", message=words)
        self.add(seconds, "response_item", type="message", role="assistant", content=[text("Done.")])
        if output is not None:
            self.total += output
            last, total = ({"input_tokens": 0, "output_tokens": each} for each in (output, self.total))
            info = {"total_token_usage": total, "last_token_usage": last}
            self.add(seconds, "event_msg", type="token_count", rate_limits=limits, info=info)
        return self.add(seconds, "event_msg", type="task_complete")


def five_hours_at(percent):
    return {"primary": {"used_percent": percent, "window_minutes": 300, "resets_at": NOW // 1000 + 7200}}


@case
def result_before_call(home):
    """A tool call of 2 seconds whose result precedes one line of its response, or all three."""
    blocks = [{"type": "thinking"}, text("Linting."), tool("lint", "Bash", command="make lint")]
    for session, lines, stop in (("early", blocks[2:], ""), ("earlier", blocks, ""), ("early-old", blocks, None)):
        log = Claude(home, session).prompt(1810).result(1798, "lint")
        log.reply(1800, blocks=lines, stop=stop).reply(1200, stop=stop)


def _three_requests(log, start, outputs, id, has_refs):
    log.prompt(start)
    for step, output in enumerate(outputs, 1):
        seconds, fields = start - 20 * step, {"requestRef": log.new_id()} if has_refs else {}
        blocks = DONE if step == 3 else [text("Looking."), tool("call_0", "Bash")]
        log.reply(seconds, usage(10 * output, output), blocks, id=id, **fields)
        if step < 3:
            log.result(seconds - 1, "call_0")
    return log


def _same_id(home, name, id, has_refs):
    """Two sessions of three requests, with 100, 200 ... 600 output, and a fork of the first that adds 7."""
    first = _three_requests(Claude(home, f"{name}-a"), 900, (100, 200, 300), id, has_refs)
    _three_requests(Claude(home, f"{name}-b"), 600, (400, 500, 600), id, has_refs)
    fork = first.fork(f"{name}-fork", names_origin=has_refs)
    fork.turn(300, "Go on.", usage(4000, 7), id=id, **({"requestRef": "new"} if has_refs else {}))


@case
def gateway_same_id(home):
    _same_id(home, "relay", "relay", has_refs=True)


@case
def gateway_same_id_in_an_old_release(home):
    _same_id(home, "old", "chatcmpl-1", has_refs=False)


@case
def gateway_same_real_looking_id(home):
    _same_id(home, "real", "msg_01Zva2CMHLNnXjNJJKqJ2EFx", has_refs=True)


@case
def gateway_same_real_looking_id_in_an_old_release(home):
    _same_id(home, "real-old", "msg_01Zva2CMHLNnXjNJJKqJ2EFy", has_refs=False)


@case
def gateway_result_amid_a_response(home):
    """One response, whose first line has only opening counts and whose first tool ends while it still streams."""
    log = Claude(home, "amid").prompt(600)
    log.reply(590, usage(0, 1), [tool("a", "Bash")], id="amid", stop=None).result(589, "a")
    log.reply(588, usage(50, 80), [tool("b", "Bash")], id="amid").result(587, "b")
    log.reply(580, usage(70, 9), id="amid")


@case
def other_models(home):
    log = Claude(home, "mixed").turn(1500, "On the plan.", usage(output=20_000), requestId="req_011")
    log.turn(1400, "On z.ai.", usage(output=80_000), model="glm-4.6", id="20261226made0up")
    Claude(home, "aws").turn(1300, "On Bedrock.", usage(output=40_000), id="msg_bdrk_01made0up")
    Claude(home, "gcp").turn(1200, "On Vertex.", usage(output=30_000), id="msg_vrtx_01made0up")


@case
def codex_other_provider(home):
    Codex(home, "local", 1500, "ollama").turn(1400, output=108_000, model="qwen3-coder:30b")
    Codex(home, "proxied", 1300, "my-proxy").turn(1200, output=3000, limits=five_hours_at(3))
    log = Codex(home, "switched", 700).turn(600, output=7000, limits=five_hours_at(10))
    log.add(500, "event_msg", type="thread_settings_applied", thread_settings={"model_provider_id": "azure"})
    log.turn(400, output=50_000)


@case
def codex_import(home):
    """A chat of 12 turns that was imported with no request made."""
    log = Codex(home, "imported", 65)
    for number in range(1, 13):
        log.turn(60, f"Step {number}", None if number < 12 else 0, id=f"external-import-turn-{number}")
    return log


def _team(home, lead, team, start):
    log = Claude(home, lead).prompt(start + 10, "Have a teammate check the docs.")
    log.reply(start + 5, blocks=[tool("spawn", "Agent", name="reader", description="Check docs")])
    spawned = {"status": "teammate_spawned", "name": "reader", "team_name": team, "agent_id": f"reader@{team}"}
    log.result(start + 4, "spawn", toolUseResult=spawned).reply(start)
    mate = Claude(home, f"{lead}-mate", teamName=team, agentName="reader")
    mate.prompt(start, '<teammate-message teammate_id="team-lead">\nRead.\n</teammate-message>').reply(start - 300)
    return log.prompt(start - 300, '<teammate-message teammate_id="reader">\nFine.\n</teammate-message>').reply(
        start - 305
    )


@case
def team_panes(home):
    """Three leads each start a "reader" that works for 300 s. Two use one team name, and one is forked."""
    _team(home, "lead1", "docs", 3000).fork("lead1-fork", names_origin=True).turn(100)
    _team(home, "lead2", "docs", 700)
    _team(home, "lead3", "review", 702)


@case
def compaction_as_child(home):
    log = Claude(home, "compacted", version="2.1.70").turn(900, id="msg_01before")
    summary = Claude(home, "compacted", agent="acompact-3f9a1c", version="2.1.70").turn(900, id="msg_01before")
    summary.prompt(860, "Summarise the conversation so far.").reply(820, usage(10, 3000))
    log.add(820, "system", subtype="compact_boundary").prompt(820, "It was tidied.", isCompactSummary=True).turn(600)


@case
def desktop_session(home):
    root = ".config/Claude/local-agent-mode-sessions/org-1/space-1/local_1/.claude"
    Claude(home, "cowork", root=root).turn(600, "Sort my receipts.", usage(10, 7000))


@case
def prefixed_model_ids(home):
    for number, model in enumerate(("global.anthropic.claude-opus-4-5-20251101-v1:0", "anthropic/claude-opus-4.5")):
        Claude(home, f"prefixed{number}").turn(600, "Tidy.", usage(output=100_000), model=model)


@case
def fallback_attempt(home):
    """Fable stops after 600 tokens and Opus answers, with a smaller context. Then Fable declines at once."""
    first = usage(2, 600, written=10_000, read=70_000, type="message", model="claude-fable-5")
    second = usage(2, 900, read=60_000, type="fallback_message", model="claude-opus-4-8")
    log = Claude(home, "fallback").prompt(605)
    log.reply(603, usage(2, 1, 10_000, 70_000), [{"type": "thinking"}], "claude-fable-5", "msg_01both", stop=None)
    log.reply(600, usage(2, 900, read=60_000, iterations=[first, second]), DONE * 2, "claude-opus-4-8", "msg_01both")
    declined = [first | {"output_tokens": 0}, usage(3, 50, type="fallback_message", model="claude-opus-4-8")]
    log.turn(500, "Again.", usage(3, 50, iterations=declined), model="claude-opus-4-8")


@case
def us_only_price(home):
    Claude(home, "us").turn(600, "Tidy.", usage(100_000, 100_000, 100_000, 100_000, inference_geo="us"))


@case
def web_search_fee(home):
    """$0.05 of output, and three WebSearch calls that made 5, 2 and 1 searches. A fork repeats them."""
    log, counts = Claude(home, "search").prompt(620), usage(output=1000, server_tool_use={"web_search_requests": 0})
    log.result(606, "s3", toolUseResult={"searchCount": 1})
    log.reply(615, counts, [tool(call, "WebSearch") for call in ("s1", "s2", "s3")])
    log.result(605, "s1", toolUseResult={"searchCount": 5}).result(604, "s2", toolUseResult={"searchCount": 2})
    log.reply(600, counts).fork("search-fork", names_origin=True)


def _command(name, arguments=None):
    rest = "" if arguments is None else f"\n<command-args>{arguments}</command-args>"
    return f"<command-message>{name}</command-message>\n<command-name>/{name}</command-name>{rest}"


@case
def titles(home):
    for kind, key in (("custom-title", "customTitle"), ("ai-title", "aiTitle")):
        Claude(home, kind).turn(600).add(599, kind, **{key: "fix-checkout-rounding-for-vouchers"})
    Codex(home, "named", 700).turn(600)
    home.write(".codex/session_index.jsonl", [{"id": "named", "thread_name": "move-search-index-to-the-new-host"}])
    Claude(home, "secret").turn(600, "Connect to postgres://app:hunter2@db.example/shop and look")

    context = "# Context from my IDE setup:\n\n## Active file: cart.py\n\n## My request for Codex:\n"
    Codex(home, "codex-ide", 700).turn(600, f"{context}Round the totals.\n")
    Claude(home, "opened").turn(500, "<ide_opened_file>cart.py is open.</ide_opened_file> Add a voucher field.")
    Claude(home, "selected").turn(500, [text("<ide_selection>Lines 1 to 2:\na\nb</ide_selection>\nExplain these.")])

    for session, command in (("digest", _command("digest", "last week")), ("bare", _command("team:standup"))):
        log = Claude(home, session).prompt(610, command).prompt(610, [text("Summarise it.")], isMeta=True)
        log.reply(600).turn(500, "Thanks.")
    log = Claude(home, "built-in").prompt(620, _command("clear", "")).prompt(615, _command("theme", "dark"))
    log.prompt(615, "<local-command-stdout>Theme set</local-command-stdout>").prompt(611, "A hint.", isMeta=True)
    log.turn(600, "Fix the footer.")


@case
def emptied_copy(home):
    """A fork of a compacted session repeats a response with no tokens. The compaction has a log of its own."""
    log = Claude(home, "kept").turn(900, "Tidy.", usage(10, 500), id="msg_01kept").turn(700)
    Claude(home, "kept-fork").reply(900, usage(), id="msg_01kept", requestSessionId="kept").turn(600)
    compaction = Claude(home, log.session, agent="model-calls")
    compaction.name = ".claude/projects/p/kept/subagents/model-calls/calls.jsonl.record"
    compaction.add(810, "attachment", attachment={"type": "model_call", "sent": {"model": "claude-opus-5"}})
    compaction.add(800, "attachment", attachment={"type": "model_call", "came": {"usage": usage(5, 3000)}})


@case
def clock_behind(home):
    """Ordinary logs, which the release read with its clock 30 days behind. Two began before that day."""
    Claude(home, "behind").turn(600, "All in the future.", usage(1, 20))
    Claude(home, "partly").turn(40 * 86_400, "Long ago.", usage(1, 300)).turn(600, "Today.", usage(1, 4000))
    Codex(home, "codex-behind", 700).turn(600, output=50_000)
    Codex(home, "codex-partly", 40 * 86_400 + 9).turn(40 * 86_400, output=600_000).turn(600, output=7_000_000)
