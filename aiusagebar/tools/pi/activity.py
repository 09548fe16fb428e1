"""A pi thread's latest command, edited files and closing report."""

from msgspec.structs import replace

from aiusagebar.model.logs import Activity
from aiusagebar.services.replies import try_decode
from aiusagebar.tools.pi.records import Block, Entry


def latest_activity(lines: list[bytes], activity: Activity) -> Activity:
    for line in lines:
        entry = try_decode(line, Entry)
        if entry is None or (message := entry.message) is None:
            continue
        if message.role == "user":  # a killed process left its calls open
            activity = replace(activity, open_calls=())
        elif message.role == "toolResult":
            activity = activity.after_result(message.tool_call_id)
        elif message.role == "assistant":
            activity = replace(activity, closing_message=message.text() or None)
            for call in message.tool_calls():
                activity = _after_call(activity, call)
    return activity


def _after_call(activity: Activity, call: Block) -> Activity:
    given = call.parsed_arguments()
    text = given.command or f"{call.name} {given.path or ''}".strip()
    if call.name in ("edit", "write") and given.path:
        return activity.after_edit([given.path]).with_open_call(call.id, text)
    return activity.after_command(text, given.command or (call.name, bytes(call.arguments))).with_open_call(
        call.id, text
    )
