"""Gemini CLI's part in the demo: its models, and logs in its format."""

from collections.abc import Iterator
from typing import Any

from aiusagebar.model.demo import Agent, Line, ToolDemo, timestamp
from aiusagebar.tools.gemini_cli import CHATS

_PROJECT = "demo"
_TOOLS = {
    "command": ("run_shell_command", "command"),
    "edit": ("replace", "file_path"),
    "wait": ("invoke_agent", "prompt"),
}


def _log_lines(agent: Agent) -> Iterator[Line]:
    start, name = agent.steps[0].at, f"{agent.parent.id}/{agent.id}" if agent.parent else f"session-{agent.id}"
    path = f"tmp/{_PROJECT}/{CHATS}/{name}.jsonl"
    if not agent.parent:  # with no share, it has only one session, so this is written once
        yield start, "projects.json", {"projects": {agent.folder: _PROJECT}}
    yield start, path, {"sessionId": agent.id, "startTime": timestamp(start)}
    reply: dict[str, Any] = {}
    for index, step in enumerate(agent.steps):
        record: dict[str, Any] = {"id": f"{agent.id}-{index}", "timestamp": timestamp(step.at), "content": step.text}
        if step.output:
            tokens = {"input": step.fresh + step.cached, "cached": step.cached, "output": step.output}
            reply = record = record | {"type": "gemini", "model": agent.model, "tokens": tokens}
        if step.kind in _TOOLS:
            tool, argument = _TOOLS[step.kind]
            call = {"id": record["id"], "name": tool, "args": {argument: step.text}, "status": "scheduled"}
            reply |= {"content": "", "toolCalls": [call]}
        elif step.kind == "result":
            ended = reply["toolCalls"][0] | {"status": "success", "timestamp": timestamp(step.at)}
            record = reply | {"toolCalls": [ended]}
        elif step.kind == "prompt":
            record["type"] = "user"
        elif step.kind == "interrupt":
            record |= {"type": "info", "content": "Request cancelled."}
        yield step.at, path, record


DEMO = ToolDemo(
    main_model="gemini-3.1-pro-preview",
    child_models=("gemini-3.8-flash",),
    child_types=("generalist",),
    log_lines=_log_lines,
    share=0,
)
