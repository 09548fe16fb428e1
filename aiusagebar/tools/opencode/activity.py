"""An OpenCode thread's latest command, edited files and closing report."""

import re
import sqlite3
from collections.abc import Iterable

from msgspec.structs import replace

from aiusagebar.model.logs import Activity
from aiusagebar.services.replies import try_decode
from aiusagebar.tools.opencode import json_store
from aiusagebar.tools.opencode.database import ChangedError, opened
from aiusagebar.tools.opencode.records import Row, ToolState
from aiusagebar.tools.questions import first_question

_MESSAGES = 40  # the newest
_EDITING = ("edit", "write", "multiedit")
_PATCHED = re.compile(r"\*\*\* (?:Add|Update|Delete) File: (.+)")


def latest_activity(log: str, thread: str, is_database: bool) -> Activity:
    if not is_database:
        return _activity_of(json_store.read_rows(log, _MESSAGES))
    try:
        with opened(log) as database:
            return _activity_of(database.rows(database.message_list(thread)[-_MESSAGES:]))
    except (ChangedError, sqlite3.Error, UnicodeDecodeError):
        return Activity()


def _activity_of(rows: Iterable[Row]) -> Activity:
    activity = Activity()
    for row in rows:
        if row.message is None or row.message.role != "assistant":
            continue
        activity = replace(activity, open_calls=())  # a killed process left its calls open
        for index, part in enumerate(row.parts):
            if part.type == "text":
                activity = replace(activity, closing_message=try_decode(part.text, str))
            elif part.state and part.state.has_started:
                activity = _after_call(activity, f"{row.id} {index}", part.tool_name, part.state)
    return activity


def _after_call(activity: Activity, call: str, tool: str, state: ToolState) -> Activity:
    given = state.arguments()
    path = given.file_path or given.path
    text = given.command or f"{tool} {path or ''}".strip()
    if edited := [path] if path and tool in _EDITING else _PATCHED.findall(given.patch_text):
        activity = activity.after_edit(edited)
    else:
        activity = activity.after_command(text, (tool, given.command or bytes(state.input)))
    return activity.with_open_call(call, first_question(state.input) or text) if state.status == "running" else activity
