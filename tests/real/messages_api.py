"""Reads a request of the Messages API, as Claude Code sends it, and writes the events of a reply."""

import json

from tests.real.script import Bash, Child, Say


def prompts(body):
    """Returns the texts that could be the thread's first prompt. A request without tools is not a thread's."""
    if not body.get("tools"):
        return []
    content = next(message["content"] for message in body["messages"] if message["role"] == "user")
    return [content.strip()] if isinstance(content, str) else [block.get("text", "").strip() for block in content]


def replies_so_far(body):
    return sum(message["role"] == "assistant" for message in body["messages"])


def _tool_call(step):
    if isinstance(step, Bash):
        return "Bash", {"command": step.command}
    if isinstance(step, Child):
        task = {"description": step.prompt, "prompt": step.prompt, "subagent_type": "general-purpose"}
        return "Agent", task | {"run_in_background": step.background}
    return step.name, step.arguments


def events(body, steps, tokens, serial):
    usage = {
        "input_tokens": tokens.input,
        "cache_creation_input_tokens": tokens.cache_write,
        "cache_read_input_tokens": tokens.cache_read,
        "output_tokens": tokens.output,
    }
    message = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": body["model"], "content": []}
    yield {"type": "message_start", "message": message | {"stop_reason": None, "usage": usage | {"output_tokens": 1}}}
    for index, step in enumerate(steps):
        if isinstance(step, Say):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
        else:
            name, arguments = _tool_call(step)
            block = {"type": "tool_use", "id": f"toolu_{serial}_{index}", "name": name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "end_turn" if isinstance(steps[-1], Say) else "tool_use"
    yield {"type": "message_delta", "delta": {"stop_reason": reason, "stop_sequence": None}, "usage": usage}
    yield {"type": "message_stop"}
