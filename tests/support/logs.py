"""Writes small logs in the vendors' formats."""

from datetime import UTC, datetime
from itertools import count

_numbers = count(1)


def stamp(ms):
    return datetime.fromtimestamp(ms / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class ClaudeLog:
    """Writes a Claude Code log, each step at once. Times are in milliseconds."""

    def __init__(self, home, session="s1", agent=None, cwd="/code/shop", model="claude-opus-5", root=".claude", **meta):
        self.home, self.model = home, model
        self.common = {"sessionId": session, "cwd": cwd, "version": "2.1.358", "entrypoint": "cli"}
        self.name = f"{root}/projects/p/{session}.jsonl"
        if agent:
            self.common |= {"agentId": agent, "isSidechain": True}
            self.name = f"{root}/projects/p/{session}/subagents/agent-{agent}.jsonl"
            home.write(self.name.replace(".jsonl", ".meta.json"), meta)
        self.path = home.path / self.name

    def add(self, ms, kind, **fields):
        record = {"type": kind, "uuid": f"u{next(_numbers)}", "timestamp": stamp(ms), **self.common, **fields}
        self.home.write(self.name, [record], append=True)
        return self

    def prompt(self, ms, text="Do it."):
        return self.add(ms, "user", message={"role": "user", "content": text})

    def reply(self, ms, *, tool=None, given=None, call="t1", text="Done.", id=None, model=None, usage=None, **counts):
        """Writes a reply that calls `tool`, or else ends the turn. `counts` can be input, write, read and output."""
        block = {"type": "tool_use", "id": call, "name": tool, "input": given or {}}
        usage = {
            "input_tokens": counts.get("input", 0),
            "cache_creation_input_tokens": counts.get("write", 0),
            "cache_read_input_tokens": counts.get("read", 0),
            "output_tokens": counts.get("output", 0),
            **(usage or {}),
        }
        message = {"id": id or f"msg_{next(_numbers)}", "model": model or self.model, "usage": usage}
        message |= {"content": [block if tool else {"type": "text", "text": text}]}
        return self.add(ms, "assistant", message={**message, "stop_reason": "tool_use" if tool else "end_turn"})

    def limit_hit(self, ms, resets_at, window="five_hour"):
        limits = {"status": "rejected", "resetsAt": resets_at // 1000, "rateLimitType": window}
        error = {"isApiErrorMessage": True, "error": "rate_limit", "apiError": "usage_limit_reached"}
        return self.add(ms, "assistant", message={"model": "<synthetic>", "content": []}, quotaLimits=limits, **error)

    def result(self, ms, call="t1", output="ok"):
        return self.add(
            ms, "user", message={"content": [{"type": "tool_result", "tool_use_id": call, "content": output}]}
        )


def uuid7(ms):
    """Returns an id that sorts by its time, as Codex's do."""
    return f"{ms >> 16:08x}-{ms & 0xFFFF:04x}-7000-8000-{next(_numbers):012x}"


class CodexLog:
    """Writes a Codex rollout that opens at `ms`, each step at once."""

    def __init__(self, home, ms, *, id=None, parent=None, name=None, cwd="/code/shop", root=".codex", **meta):
        self.home, self.id, self.totals = home, id or uuid7(ms), (0, 0, 0)
        self.name = f"{root}/sessions/{stamp(ms)[:10].replace('-', '/')}/rollout-{next(_numbers)}-{self.id}.jsonl"
        self.path = home.path / self.name
        if parent:
            meta["source"] = {"subagent": {"thread_spawn": {"parent_thread_id": parent, "agent_role": name}}}
        self.add(ms, "session_meta", **{"id": self.id, "cwd": cwd, "cli_version": "0.177.3", **meta})

    def add(self, ms, kind, /, **payload):
        self.home.write(self.name, [{"timestamp": stamp(ms), "type": kind, "payload": payload}], append=True)
        return self

    def prompt(self, ms, text="Do it.", model="gpt-5.6-terra", effort="high", turn=None):
        self.add(ms, "event_msg", type="task_started", turn_id=turn or uuid7(ms))
        self.add(ms, "turn_context", model=model, effort=effort)
        return self.add(ms, "event_msg", type="user_message", message=text)

    def count(self, ms, input=0, cached=0, output=0):
        """Writes a token count. As in Codex, `input` includes `cached`."""
        names, last = ("input_tokens", "cached_input_tokens", "output_tokens"), (input, cached, output)
        self.totals = tuple(map(sum, zip(self.totals, last, strict=True)))
        info = {"total_token_usage": self.totals, "last_token_usage": last}
        info = {key: dict(zip(names, counts, strict=True)) for key, counts in info.items()}
        return self.add(ms, "event_msg", type="token_count", info=info)

    def limits(self, ms, five_hour, resets_at, weekly=None, week_resets_at=None):
        limits = {"primary": {"used_percent": five_hour, "window_minutes": 300, "resets_at": resets_at // 1000}}
        if weekly is not None:
            limits["secondary"] = {
                "used_percent": weekly,
                "window_minutes": 10_080,
                "resets_at": week_resets_at // 1000,
            }
        return self.add(ms, "event_msg", type="token_count", info=None, rate_limits=limits)

    def call(self, ms, tool="exec_command", call="c1", arguments="{}"):
        return self.add(ms, "response_item", type="function_call", name=tool, call_id=call, arguments=arguments)

    def result(self, ms, call="c1"):
        return self.add(ms, "response_item", type="function_call_output", call_id=call, output="ok")

    def finish(self, ms, text="Done.", error=None, **counts):
        self.add(ms, "response_item", type="message", role="assistant", content=[{"text": text}])
        return self.count(ms, **counts).add(ms, "event_msg", type="task_complete", error=error)
