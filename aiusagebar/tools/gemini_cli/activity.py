"""A Gemini CLI thread's latest command, edited files and closing report."""

from msgspec.structs import replace

from aiusagebar.model.logs import Activity
from aiusagebar.services.replies import try_decode
from aiusagebar.tools.gemini_cli.records import ENDED, Arguments, Record, ToolCall
from aiusagebar.tools.questions import first_question

_EDITS = frozenset({"replace", "write_file"})


def latest_activity(lines: list[bytes], activity: Activity) -> Activity:
    for line in lines:
        record = try_decode(line, Record)
        if record is None:
            continue
        if record.changes and record.changes.summary and activity.command == "complete_task":  # a child's report
            activity = replace(activity, closing_message=record.changes.summary)
        elif record.type == "gemini":
            activity = _after_reply(activity, record)
    return activity


def _after_reply(activity: Activity, reply: Record) -> Activity:
    calls = reply.calls()
    if not calls:  # the first version of a reply: any call that is still open was left by a killed process
        return replace(activity, open_calls=(), closing_message=reply.text() or None)
    for call in calls:
        if call.id not in dict(activity.open_calls):
            activity = _after_call(activity, call)
    # A reply is written again whenever one of its calls ends, so they are all closed together.
    return replace(activity, open_calls=()) if all(call.status in ENDED for call in calls) else activity


def _after_call(activity: Activity, call: ToolCall) -> Activity:
    arguments = try_decode(call.args, Arguments) or Arguments()
    if call.name in _EDITS and arguments.file_path:
        return activity.after_edit([arguments.file_path]).with_open_call(call.id, f"{call.name} {arguments.file_path}")
    text, signature = arguments.command or call.name, arguments.command or (call.name, bytes(call.args))
    return activity.after_command(text, signature).with_open_call(call.id, first_question(call.args) or text)
