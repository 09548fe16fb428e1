"""A Copilot CLI thread's latest command, edited files and closing report."""

import re

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.model.logs import Activity
from aiusagebar.services.replies import try_decode
from aiusagebar.tools.copilot.records import ActionData, Event, Text
from aiusagebar.tools.copilot.turns import POLLING

_EDITS = frozenset({"edit", "create"})
_PATCHED = re.compile(rb"\*\*\* (?:Add|Update|Delete) File: (.+?)\\n")


class _Arguments(Struct):
    command: str | None = None
    path: str | None = None
    question: str | None = None


def latest_activity(lines: list[bytes], agent: str, activity: Activity) -> Activity:
    """Reads the events of one thread. `agent` is a child's id, and empty for the session's own thread."""
    for line in lines:
        event = try_decode(line, Event)
        if event is None or ((event.agent_id or "") != agent and event.type != "session.resume"):
            continue
        if event.type == "tool.execution_start":
            activity = _after_call(activity, try_decode(event.data, ActionData) or ActionData())
        elif event.type == "tool.execution_complete":
            activity = activity.after_result((try_decode(event.data, ActionData) or ActionData()).tool_call_id)
        elif event.type in ("abort", "session.resume"):  # the open calls will never end
            activity = replace(activity, open_calls=())
        elif event.type == "assistant.message" and (said := (try_decode(event.data, Text) or Text()).content):
            activity = replace(activity, closing_message=said)
    return activity


def _after_call(activity: Activity, call: ActionData) -> Activity:
    name, given = call.tool_name or "", bytes(call.arguments)
    arguments = try_decode(given, _Arguments) or _Arguments()
    files = [each.decode(errors="replace") for each in _PATCHED.findall(given)] if name == "apply_patch" else []
    if files := [arguments.path] if name in _EDITS and arguments.path else files:
        return activity.after_edit(files).with_open_call(call.tool_call_id, f"{name} {' '.join(files)}")
    text = arguments.command or name
    signature = None if name in POLLING else arguments.command or (name, given)
    return activity.after_command(text, signature).with_open_call(call.tool_call_id, arguments.question or text)
