"""Reads a request of the Responses API, as Codex sends it, and writes the events of a reply."""

import json
import re

from tests.real.script import Bash, Child, Say

_DIRECT_TOOLS_MODEL = "gpt-5.5"  # later models run their commands from a script


def prompts(body):
    """Returns the texts that could be the thread's first prompt. A child's is in a message from its parent."""
    messages = [item for item in body["input"] if item.get("role") == "user" or item.get("type") == "agent_message"]
    parts = [part for message in messages for part in message["content"]]
    return [(part.get("text") or part.get("encrypted_content") or "").strip() for part in parts]


def replies_so_far(body):
    """Counts the replies by their first items, which `_item` marks."""
    return sum(item.get("role") == "assistant" or _is_first_call(item) for item in body["input"])


def _is_first_call(item):
    return item.get("type") in ("function_call", "custom_tool_call") and item["call_id"].endswith("_0")


def _function_call(name, arguments, namespace=None):
    call = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
    return call | ({"namespace": namespace} if namespace else {})


def _call(step, model):
    if isinstance(step, Child):
        task = {"task_name": re.sub(r"\W+", "_", step.prompt.lower()), "message": step.prompt, "fork_turns": "none"}
        return _function_call("spawn_agent", task, "collaboration")
    if not isinstance(step, Bash):
        return _function_call(step.name, step.arguments, step.namespace)
    arguments = {"cmd": step.command, "yield_time_ms": 30_000}
    if step.escalate:
        arguments |= {"sandbox_permissions": "require_escalated", "justification": "May I?"}
    if model == _DIRECT_TOOLS_MODEL:
        return _function_call("exec_command", arguments)
    return {
        "type": "custom_tool_call",
        "name": "exec",
        "input": f"text(await tools.exec_command({json.dumps(arguments)}));",
    }


def _item(step, model, name):
    if isinstance(step, Say):
        content = [{"type": "output_text", "text": step.text}]
        return {"type": "message", "id": f"msg_{name}", "role": "assistant", "content": content}
    return _call(step, model) | {"id": f"fc_{name}", "call_id": f"call_{name}"}


def events(body, steps, tokens, serial):
    assert not tokens.cache_write, "this API is not scripted with cache writes"
    usage = {
        "input_tokens": tokens.input + tokens.cache_read,
        "input_tokens_details": {"cached_tokens": tokens.cache_read},
        "output_tokens": tokens.output,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": sum(tokens),
    }
    yield {"type": "response.created", "response": {"id": f"resp_{serial}"}}
    for index, step in enumerate(steps):
        item = _item(step, body["model"], f"{serial}_{index}")
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{serial}", "usage": usage}}
