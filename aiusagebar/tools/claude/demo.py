"""Claude Code's part in the demo: its models, and logs in its format."""

import re
from collections.abc import Iterator
from typing import Any

from aiusagebar.model.demo import Agent, Line, Step, ToolDemo, timestamp


def _log_lines(agent: Agent) -> Iterator[Line]:
    session = (agent.parent or agent).id
    common: dict[str, Any] = {"sessionId": session, "cwd": agent.folder, "version": "2.1.358", "entrypoint": "cli"}
    common["gitBranch"] = agent.branch
    path = f"projects/{re.sub('[^A-Za-z0-9]', '-', agent.folder)}/{session}"
    if agent.parent:
        common |= {"agentId": agent.id, "isSidechain": True}
        path += f"/subagents/agent-{agent.id}"
        yield agent.steps[0].at, f"{path}.meta.json", {"description": agent.name, "agentType": agent.agent_type}
    for index, step in enumerate(agent.steps):
        message = _message(agent, step, index)
        record = {"type": "assistant" if step.output else "user", "uuid": f"{agent.id}-{index}", "message": message}
        yield step.at, f"{path}.jsonl", {**record, "timestamp": timestamp(step.at), **common}


def _message(agent: Agent, step: Step, index: int) -> dict[str, Any]:
    if step.kind == "result":
        return {"content": [{"type": "tool_result", "tool_use_id": f"{agent.id}-{index - 1}", "content": "ok"}]}
    if not step.output:
        return {"role": "user", "content": [{"type": "text", "text": step.text or "[Request interrupted by user]"}]}
    tools = {"command": ("Bash", "command"), "edit": ("Edit", "file_path"), "wait": ("Agent", "prompt")}
    block: dict[str, Any] = {"type": "text", "text": step.text}
    if step.kind in tools:
        name, field = tools[step.kind]
        given = {field: step.text, "run_in_background": False}
        block = {"type": "tool_use", "id": f"{agent.id}-{index}", "name": name, "input": given}
    usage = {"input_tokens": 4, "cache_creation_input_tokens": step.fresh, "cache_read_input_tokens": step.cached}
    return {
        "id": f"{'msg_bdrk' if agent.billed_by_use else 'msg'}_{agent.id}-{index}",
        "model": agent.model,
        "usage": {**usage, "output_tokens": step.output},
        "content": [block],
        "stop_reason": "tool_use" if step.kind in tools else "end_turn",
    }


DEMO = ToolDemo(
    main_model="claude-opus-5",
    child_models=("claude-sonnet-5", "claude-sonnet-5", "claude-haiku-4-5"),
    child_types=("general-purpose", "Explore", "code-reviewer"),
    log_lines=_log_lines,
    share=2,
)
