"""pi's part in the demo: its model, and logs in its format."""

from collections.abc import Iterator
from typing import Any

from aiusagebar.model.demo import Agent, Line, ToolDemo, timestamp

_TOOLS = {"command": ("bash", "command"), "edit": ("edit", "path")}


def _log_lines(agent: Agent) -> Iterator[Line]:
    path, start = f"sessions/demo/{agent.id}.jsonl", agent.steps[0].at
    yield start, path, {"type": "session", "id": agent.id, "timestamp": timestamp(start), "cwd": agent.folder}
    for index, step in enumerate(agent.steps):
        message: dict[str, Any] = {"role": "user", "content": step.text, "timestamp": step.at}
        if step.output:
            usage = {"input": step.fresh, "cacheRead": step.cached, "output": step.output}
            message |= {"role": "assistant", "provider": "openai-codex", "model": agent.model, "usage": usage}
        if step.kind in _TOOLS:
            tool, argument = _TOOLS[step.kind]
            call = {"type": "toolCall", "id": str(index), "name": tool, "arguments": {argument: step.text}}
            message["content"] = [call]
        elif step.kind == "result":
            message |= {"role": "toolResult", "toolCallId": str(index - 1)}
        yield step.at, path, {"type": "message", "timestamp": timestamp(step.at), "message": message}


DEMO = ToolDemo(main_model="gpt-5.6-sol", child_models=(), child_types=(), log_lines=_log_lines, share=0)
