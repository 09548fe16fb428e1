"""Copilot CLI's part in the demo: its models, and events in its format."""

from collections.abc import Iterator
from typing import Any

from aiusagebar.model.demo import Agent, Line, Step, ToolDemo, timestamp
from aiusagebar.tools.copilot import EVENTS, SESSIONS

_TOOLS = {"command": ("bash", "command"), "edit": ("edit", "path"), "wait": ("task", "prompt")}


def _log_lines(agent: Agent) -> Iterator[Line]:
    path = f"{SESSIONS}/{(agent.parent or agent).id}/{EVENTS}"
    for index, step in enumerate(agent.steps):
        for kind, data in _events(agent, step, index):
            event = {"type": kind, "data": data, "id": f"{agent.id}-{index}-{kind}", "timestamp": timestamp(step.at)}
            yield step.at, path, event | ({"agentId": agent.id} if agent.parent else {})


def _events(agent: Agent, step: Step, index: int) -> Iterator[tuple[str, dict[str, Any]]]:
    if index == 0 and agent.parent:
        yield "subagent.started", {"agentName": agent.agent_type, "agentDisplayName": agent.name}
    elif index == 0:
        yield "session.start", {"sessionId": agent.id, "context": {"cwd": agent.folder, "branch": agent.branch}}
    tool, argument = _TOOLS.get(step.kind, ("", ""))
    if step.output:
        usage = {"inputTokens": step.fresh + step.cached, "cacheReadTokens": step.cached, "outputTokens": step.output}
        about = {"model": agent.model, "isByok": agent.billed_by_use, "toolCounts": {tool: 1} if tool else {}}
        yield "session.usage_record", {"usage": usage | about}
    if tool:
        call = {"toolCallId": f"{agent.id}-{index}", "toolName": tool, "arguments": {argument: step.text}}
        yield "tool.execution_start", call
    match step.kind:
        case "prompt":
            yield "user.message", {"content": step.text}
        case "result":
            yield "tool.execution_complete", {"toolCallId": f"{agent.id}-{index - 1}"}
        case "answer":
            yield "assistant.message", {"model": agent.model, "content": step.text}
            yield "assistant.turn_end", {}
        case "interrupt":
            yield "abort", {}


DEMO = ToolDemo(
    main_model="claude-sonnet-5",
    child_models=("claude-haiku-4.5",),
    child_types=("explore", "task"),
    log_lines=_log_lines,
    share=0,
)
