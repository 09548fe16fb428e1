#!/usr/bin/env python3
"""Write a made-up month of heavy Claude Code and Codex use into a home folder, for benchmarks.

    make_corpus.py HOME [--scale 1] [--months 1] [--seed 1] [--terse]

Scale 1 is about 3,000 logs and 500 MB a month, ending now. Records are shaped like those in tests/recorded/.
HOME/truth.json gets each tool's tokens, threads and seconds per state.
"""

import argparse
import json
import os
import random
import time
import uuid
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

PROJECTS = ["shop-api", "docs-site", "billing-web", "data-sync", "mobile-ui", "결제-서버"]
TASKS = [
    "Clear the open checkout issues",
    "Refactor the order pipeline",
    "Fix the flaky cart test",
    "Write the migration guide",
    "Speed up the nightly import",
    "Review the payment retries",
]
ROLES = ["review_worker", "api_audit", "cart_fix", "schema_check", "test_writer", "doc_check"]
AGENT_TYPES = ["general-purpose", "Explore", "Plan"]
MODELS = {
    "claude": ["claude-opus-5", "claude-sonnet-5", "claude-fable-5-1", "claude-haiku-4-5"],
    "codex": ["gpt-5.6-sol", "gpt-5.6-luna", "gpt-6-astra", "gpt-5.6-terra"],
}
SESSIONS = {"claude": 190, "codex": 100}
rng = random.Random()
PROSE = "".join(
    f'{n}\tdef total_{n}(items): return sum(i["price"] for i in items)  # {"합계" if n % 9 == 0 else "sum"}\n'
    for n in range(20_000)
)


settings = argparse.Namespace(terse=False)


def text(median):
    size = 20 if settings.terse else min(int(rng.lognormvariate(0, 1.1) * median), 600_000)
    start = rng.randrange(len(PROSE) - size)
    return PROSE[start : start + size]


def token(prefix, size=24):
    return prefix + rng.randbytes(size // 2).hex()


def uuid7(ms):
    return str(uuid.UUID(int=ms << 80 | 7 << 76 | rng.getrandbits(12) << 64 | 2 << 62 | rng.getrandbits(62)))


def iso(ms):
    return datetime.fromtimestamp(ms // 1000, UTC).strftime("%Y-%m-%dT%H:%M:%S") + f".{ms % 1000:03d}Z"


class Thread:
    """One agent's script; subclasses write each step in their tool's format."""

    def __init__(self, home, truth, ms, project, parent=None, call=None):
        self.home, self.truth, self.ms, self.project = home, truth, ms, project
        self.parent, self.call, self.lines, self.context = parent, call, [], 12_000
        self.cwd, self.model = f"/home/tester/work/{project}", rng.choice(MODELS[self.tool])
        self.branch = parent.branch if parent else f"topic-{ms // 86_400_000 % 200}" if ms % 3 else "main"
        truth["threads"] += 1
        self.open()

    def spend(self, state, median_ms):
        ms = 200 + min(int(rng.lognormvariate(0, 0.8) * median_ms), 12 * median_ms)
        self.ms += ms
        self.truth[f"{state}_ms"] += ms

    def think(self):
        self.spend("thinking", 9_000)
        new = rng.randrange(300, 3_000)
        usage = {
            "input": rng.randrange(1, 60),
            "cache_write": new,
            "cache_read": self.context,
            "output": rng.randrange(60, 1_500),
        }
        self.context = self.context + new if self.context < 180_000 else 30_000
        self.truth.update(usage, calls=1)
        return usage

    def run(self, turns, steps):
        for turn in range(turns):
            if turn:
                self.spend("input_wait", 240_000)
            self.prompt(rng.choice(TASKS))
            for _ in range(rng.randint(1, steps)):
                if not self.parent and rng.random() < 0.12:
                    self.delegate([token("toolu_") for _ in range(rng.randint(1, 5))])
                else:
                    call = token("call_")
                    self.use_tool(self.think(), call)
                    self.spend("tool", 900)
                    self.tool_result(call, text(self.result_size))
            self.answer(self.think())
        path = self.home / self.path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            "".join(json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n" for line in self.lines),
            encoding="utf-8",
        )
        os.utime(path, (self.ms / 1000, self.ms / 1000))
        return self

    def run_children(self, calls):
        children = [type(self)(self.home, self.truth, self.ms, self.project, self, call).run(1, 14) for call in calls]
        end = max(child.ms for child in children)
        self.truth["child_wait_ms"] += end - self.ms
        self.ms = end
        return children


class Claude(Thread):
    tool, result_size = "claude", 2_700

    def open(self):
        self.previous = None
        if self.parent:
            self.session, self.id = self.parent.session, token("a", 16)
            self.path = self.parent.path.with_suffix("") / "subagents" / f"agent-{self.id}.jsonl"
            meta = self.home / self.path.with_suffix(".meta.json")
            meta.parent.mkdir(parents=True, exist_ok=True)
            meta.write_text(
                json.dumps(
                    {
                        "agentType": AGENT_TYPES[self.ms % len(AGENT_TYPES)],
                        "description": rng.choice(ROLES),
                        "toolUseId": self.call,
                        "spawnDepth": 1,
                        "requestShape": "foreground",
                        "finished": True,
                    }
                )
            )
        else:
            self.session = str(uuid.UUID(int=rng.getrandbits(128), version=4))
            folder = "".join(c if c.isascii() and c.isalnum() else "-" for c in self.cwd)
            self.path = Path(".claude/projects", folder, f"{self.session}.jsonl")
            self.lines.append({"type": "ai-title", "aiTitle": rng.choice(TASKS), "sessionId": self.session})

    def write(self, **fields):
        record = {
            "parentUuid": self.previous,
            "isSidechain": bool(self.parent),
            **({"agentId": self.id} if self.parent else {}),
            **fields,
            "uuid": str(uuid.UUID(int=rng.getrandbits(128), version=4)),
            "timestamp": iso(self.ms),
            "userType": "external",
            "entrypoint": "cli",
            "cwd": self.cwd,
            "sessionId": self.session,
            "version": "2.1.358",
            "gitBranch": self.branch,
        }
        self.previous = record["uuid"]
        self.lines.append(record)

    def respond(self, usage, blocks, stop):
        counts = {
            "input_tokens": usage["input"],
            "cache_creation_input_tokens": usage["cache_write"],
            "cache_read_input_tokens": usage["cache_read"],
            "output_tokens": usage["output"],
            "cache_creation": {"ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": usage["cache_write"]},
        }
        counts |= {"service_tier": "standard", "iterations": [{**counts, "type": "message"}], "speed": "standard"}
        message, request = token("msg_"), token("req_")
        lead = [{"type": "thinking", "thinking": "", "signature": token("", 600)}, {"type": "text", "text": text(120)}]
        for block in lead[: rng.randint(0, 2)] + blocks:
            self.write(
                message={
                    "model": self.model,
                    "id": message,
                    "type": "message",
                    "role": "assistant",
                    "content": [block],
                    "stop_reason": stop,
                    "usage": counts,
                },
                requestId=request,
                type="assistant",
            )

    def prompt(self, words):
        self.write(type="user", message={"role": "user", "content": words})
        if len(self.lines) < 3:
            self.write(attachment={"type": "skill_listing", "content": text(6_000)}, type="attachment")

    def use_tool(self, usage, call):
        self.respond(
            usage,
            [{"type": "tool_use", "name": "Bash", "input": {"command": "pytest -q tests"}, "id": call}],
            "tool_use",
        )

    def tool_result(self, call, output, result=None):
        self.write(
            type="user",
            message={"role": "user", "content": [{"tool_use_id": call, "type": "tool_result", "content": output}]},
            toolUseResult=result or {"stdout": output, "stderr": "", "interrupted": False},
        )

    def delegate(self, calls):
        task = {
            "description": "Check one part",
            "prompt": "Check one part.",
            "subagent_type": "general-purpose",
            "run_in_background": False,
        }
        self.respond(
            self.think(),
            [{"type": "tool_use", "name": "Agent", "input": task, "id": call} for call in calls],
            "tool_use",
        )
        for child in self.run_children(calls):
            self.tool_result(child.call, "Done.", {"status": "completed", "agentId": child.id})

    def answer(self, usage):
        self.respond(usage, [{"type": "text", "text": text(400)}], "end_turn")


class Codex(Thread):
    tool, result_size = "codex", 2_500

    def open(self):
        self.id, self.totals, stamp = uuid7(self.ms), Counter(), iso(self.ms)
        self.root = self.parent.id if self.parent else self.id
        self.path = Path(
            ".codex/sessions", *stamp[:10].split("-"), f"rollout-{stamp[:19].replace(':', '-')}-{self.id}.jsonl"
        )
        link = {"source": "cli"}
        if self.parent:
            spawn = {
                "parent_thread_id": self.root,
                "agent_path": f"/root/{rng.choice(ROLES)}",
                "agent_nickname": "Pasteur",
            }
            link = {**spawn, "source": {"subagent": {"thread_spawn": {**spawn, "depth": 1}}}}
        self.write(
            "session_meta",
            session_id=self.root,
            id=self.id,
            timestamp=stamp,
            cwd=self.cwd,
            originator="codex-tui",
            cli_version="0.177.3",
            **link,
            model_provider="openai",
            base_instructions={"text": PROSE[: 20 if settings.terse else 18_000]},
            history_mode="paginated",
            git={"branch": self.branch, "repository_url": f"https://example.com/acme/{self.project}.git"},
        )

    def write(self, kind, **payload):
        self.lines.append({"timestamp": iso(self.ms), "ordinal": len(self.lines), "type": kind, "payload": payload})

    def respond(self, usage, **item):
        total = usage["input"] + usage["cache_write"] + usage["cache_read"]
        self.last = {
            "input_tokens": total,
            "cached_input_tokens": usage["cache_read"],
            "cache_write_input_tokens": 0,
            "output_tokens": usage["output"],
            "reasoning_output_tokens": usage["output"] // 3,
            "total_tokens": total + usage["output"],
        }
        self.truth.update(input=usage["cache_write"], cache_write=-usage["cache_write"])  # Codex reports none
        self.totals.update(self.last)
        self.write(
            "response_item", type="reasoning", id=token("rs_"), summary=[], encrypted_content=token("gAAAA", 1_400)
        )
        self.write("response_item", **item)
        self.write(
            "token_usage_record",
            thread_id=self.id,
            turn_id=self.turn,
            session_id=self.root,
            response_id=token("resp_", 46),
            model=self.model,
            usage=self.last,
            thread_token_usage=dict(self.totals),
        )

    def count(self):
        now = self.ms // 1000
        windows = {
            slot: {
                "used_percent": float(now % span * 80 // span),
                "window_minutes": span // 60,
                "resets_at": now - now % span + span,
            }
            for slot, span in (("primary", 18_000), ("secondary", 604_800))
        }
        self.write(
            "event_msg",
            type="token_count",
            rate_limits={"limit_id": "codex", **windows},
            info={
                "total_token_usage": dict(self.totals),
                "last_token_usage": self.last,
                "model_context_window": 258_400,
            },
        )

    def prompt(self, words):
        self.turn = uuid7(self.ms + 1)
        self.write("event_msg", type="task_started", turn_id=self.turn)
        if len(self.lines) < 3:
            self.write(
                "response_item",
                type="message",
                role="developer",
                content=[{"type": "input_text", "text": PROSE[: 20 if settings.terse else 20_000]}],
            )
        self.write(
            "turn_context",
            turn_id=self.turn,
            cwd=self.cwd,
            model=self.model,
            effort="high" if self.parent else "medium",
        )
        self.write(
            "event_msg",
            type="item_completed",
            item={"type": "UserMessage", "content": [{"type": "text", "text": words}]},
        )

    def use_tool(self, usage, call):
        self.respond(
            usage,
            type="custom_tool_call",
            call_id=call,
            name="exec",
            input='await tools.exec_command({"cmd": "pytest -q tests"})',
        )
        self.called = self.ms

    def tool_result(self, call, output):
        self.write(
            "event_msg",
            type="item_completed",
            started_at_ms=self.called,
            completed_at_ms=self.ms,
            item={
                "type": "CommandExecution",
                "command": ["/bin/bash", "-lc", "pytest -q tests"],
                "aggregated_output": output,
            },
        )
        self.write(
            "response_item",
            type="custom_tool_call_output",
            call_id=call,
            output=[{"type": "input_text", "text": output}],
        )
        self.count()

    def delegate(self, calls):
        wait = token("call_")
        self.respond(
            self.think(),
            type="function_call",
            name="wait_agent",
            namespace="collaboration",
            arguments="{}",
            call_id=wait,
        )
        self.run_children(calls)
        self.write("response_item", type="function_call_output", call_id=wait, output='{"timed_out":false}')
        self.count()

    def answer(self, usage):
        self.respond(usage, type="message", role="assistant", content=[{"type": "output_text", "text": text(400)}])
        self.count()
        self.write("event_msg", type="task_complete", turn_id=self.turn, last_agent_message="Done.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--months", type=int, default=1)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--terse", action="store_true", help="cut long texts, which the store does not keep")
    args = parser.parse_args(namespace=settings)
    if (args.home / ".claude").exists() or (args.home / ".codex").exists():
        parser.error(f"{args.home} already holds logs; name a new folder")
    rng.seed(args.seed)
    now, hour, truth = int(time.time() * 1000), 3_600_000, {}
    for kind in (Claude, Codex):
        truth[kind.tool] = Counter()
        for _ in range(max(1, round(SESSIONS[kind.tool] * args.scale * args.months))):
            start = now - rng.randrange(4 * hour, args.months * 30 * 24 * hour)
            kind(args.home, truth[kind.tool], start, rng.choice(PROJECTS)).run(rng.randint(1, 8), 11)
    (args.home / "truth.json").write_text(json.dumps(truth, indent=1))


if __name__ == "__main__":
    main()
