"""OpenCode's part in the demo: its models, and files of its older store, which need only be written once."""

from collections.abc import Iterator
from typing import Any

from aiusagebar.model.demo import Agent, Line, ToolDemo

_TOOLS = {"command": ("bash", "command"), "edit": ("edit", "filePath"), "wait": ("task", "description")}


def _log_lines(agent: Agent) -> Iterator[Line]:
    steps = agent.steps
    session = {"id": agent.id, "directory": agent.folder, "title": agent.name, "time": {"created": steps[0].at}}
    parent = agent.parent and agent.parent.id
    yield steps[0].at, f"storage/session/demo/{agent.id}.json", {**session, "parentID": parent}
    for index, step in enumerate(steps):
        if step.kind == "result":
            continue
        name, end = f"{agent.id}-{index}", steps[index + 1].at if step.kind in _TOOLS else step.at
        message: dict[str, Any] = {"role": "user", "time": {"created": step.at}}
        part: dict[str, Any] = {"type": "text", "text": step.text}
        if step.output:
            message |= {"role": "assistant", "time": {"created": steps[index - 1].at + 1, "completed": end}}
            message |= {"providerID": "openrouter", "modelID": agent.model, "agent": agent.agent_type}
            message["tokens"] = {"input": step.fresh, "output": step.output, "cache": {"read": step.cached}}
        if step.kind in _TOOLS:
            tool, argument = _TOOLS[step.kind]
            state = {"status": "completed", "input": {argument: step.text}, "time": {"start": step.at, "end": end}}
            part, message["finish"] = {"type": "tool", "tool": tool, "state": state}, "tool-calls"
        yield end, f"storage/part/{name}/part.json", part
        yield end, f"storage/message/{agent.id}/{name}.json", message


DEMO = ToolDemo(
    main_model="anthropic/claude-sonnet-5.5",
    child_models=("anthropic/claude-haiku-5.5",),
    child_types=("general", "explore"),
    log_lines=_log_lines,
    share=0,
)
