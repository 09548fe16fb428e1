"""A Codex thread's latest command, edited files and closing report."""

import re

from msgspec import Raw, Struct
from msgspec.structs import replace

from aiusagebar.model.logs import Activity
from aiusagebar.services.replies import try_decode
from aiusagebar.tools.codex.records import Payload, Record, Text
from aiusagebar.tools.questions import first_question

_PATCHED = re.compile(r"\*\*\* (?:Add|Update|Delete) File: (.+?)(?:\n|\\n)")
_SCRIPT_COMMAND = re.compile(r'"?cmd"?\s*:\s*("(?:[^"\\]|\\.)*")')
_POLLING = re.compile(r"wait_agent|list_agents|write_stdin|sleep")


class _Arguments(Struct):
    cmd: str | None = None
    command: str | list[str] | None = None


def latest_activity(lines: list[bytes], activity: Activity) -> Activity:
    for line in lines:
        record = try_decode(line, Record)
        payload = record.payload if record else None
        if payload is None:
            continue
        if payload.type in ("function_call", "custom_tool_call"):
            activity = _after_call(activity, payload)
        elif payload.type in ("function_call_output", "custom_tool_call_output"):
            activity = activity.after_result(payload.call_id)
        elif payload.type == "task_started":  # a killed process left its calls open
            activity = replace(activity, open_calls=())
        elif payload.type == "message" and payload.role == "assistant":
            texts = try_decode(payload.content, list[Text]) or []
            activity = replace(activity, closing_message="\n".join(part.text or "" for part in texts))
        elif payload.item and payload.item.type == "FileChange":
            activity = activity.after_edit(list(try_decode(payload.item.changes, dict[str, Raw]) or ()))
    return activity


def _after_call(activity: Activity, call: Payload) -> Activity:
    script = try_decode(call.input, str) or ""
    if files := _PATCHED.findall(script):
        return activity.after_edit(files).with_open_call(call.call_id, f"apply_patch {' '.join(files)}")
    if found := _SCRIPT_COMMAND.search(script):
        text = try_decode(found[1], str)
        return activity.after_command(text, script).with_open_call(call.call_id, text)
    given = try_decode(call.arguments, str) or ""
    arguments = try_decode(given, _Arguments) or _Arguments()
    command = arguments.cmd or arguments.command
    if isinstance(command, list):
        command = " ".join(command[2:] if command[1:2] in (["-lc"], ["-c"]) else command)
    if not command and call.name in ("write_stdin", "wait"):  # they poll the command that is still running
        return activity
    signature = None if _POLLING.search(script or call.name or "") else command or (call.name, given, script)
    text = command or call.name
    return activity.after_command(text, signature).with_open_call(call.call_id, first_question(given) or text)
