"""Codex's part in the demo: its models, and logs in its format."""

import json
from collections.abc import Iterator
from typing import Any

from aiusagebar.model.demo import Agent, Line, Step, ToolDemo, timestamp


def _log_lines(agent: Agent) -> Iterator[Line]:
    path, start = f"sessions/rollout-{agent.id}.jsonl", agent.steps[0].at
    source: object = "cli"
    if agent.parent:
        spawn = {"parent_thread_id": agent.parent.id, "agent_path": f"/root/{agent.name}", "depth": 1}
        source = {"subagent": {"thread_spawn": {**spawn, "agent_role": agent.agent_type}}}
    meta: dict[str, object] = {"id": agent.id, "timestamp": timestamp(start), "cwd": agent.folder, "source": source}
    meta |= {"originator": "codex-tui", "git": {"branch": agent.branch}}
    meta["model_provider"] = "azure" if agent.billed_by_use else "openai"
    yield start, path, {"timestamp": timestamp(start), "type": "session_meta", "payload": meta}
    totals = dict.fromkeys(("input_tokens", "cached_input_tokens", "output_tokens", "total_tokens"), 0)
    for index, step in enumerate(agent.steps):
        records = list(_records(agent, step, index))
        if step.output:
            counts = (step.fresh + step.cached, step.cached, step.output, step.fresh + step.cached + step.output)
            last = dict(zip(totals, counts, strict=True))
            totals = {name: totals[name] + count for name, count in last.items()}
            info = {"total_token_usage": totals, "last_token_usage": last}
            records.insert(1, ("event_msg", {"type": "token_count", "info": info}))
        for kind, payload in records:
            yield step.at, path, {"timestamp": timestamp(step.at), "type": kind, "payload": payload}


def _records(agent: Agent, step: Step, index: int) -> Iterator[tuple[str, dict[str, Any]]]:
    call = {"type": "function_call", "call_id": f"{agent.id}-{index}"}
    match step.kind:
        case "prompt":
            yield "event_msg", {"type": "task_started"}
            yield "turn_context", {"model": agent.model, "effort": "high" if agent.parent else "medium"}
            yield "event_msg", {"type": "user_message", "message": step.text}
        case "command":
            yield "response_item", {**call, "name": "exec_command", "arguments": json.dumps({"cmd": step.text})}
        case "edit":
            patch = f"*** Update File: {step.text}\n"
            yield "response_item", {**call, "type": "custom_tool_call", "name": "apply_patch", "input": patch}
        case "wait":
            yield "response_item", {**call, "name": "wait_agent", "arguments": "{}"}
        case "result":
            yield "response_item", {"type": "function_call_output", "call_id": f"{agent.id}-{index - 1}"}
        case "answer":
            content = [{"type": "output_text", "text": step.text}]
            yield "response_item", {"type": "message", "role": "assistant", "content": content}
            yield "event_msg", {"type": "task_complete"}
        case "interrupt":
            yield "event_msg", {"type": "turn_aborted", "reason": "interrupted"}


DEMO = ToolDemo(
    main_model="gpt-5.6-sol",
    child_models=("gpt-5.6-sol", "gpt-5.6-luna"),
    child_types=("worker", "explorer"),
    log_lines=_log_lines,
)
