"""A Claude Code thread's latest command, edited files and closing report."""

from msgspec.structs import replace

from aiusagebar.model.logs import Activity
from aiusagebar.services.replies import try_decode
from aiusagebar.tools.claude.records import Record, ToolInput

_EDITING = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit"})


def latest_activity(lines: list[bytes], thread: str, activity: Activity) -> Activity:
    chain = {thread}  # release 1.0 names a child only by the first record of its chain
    for line in lines:
        record = try_decode(line, Record)
        if record is None or record.message is None:
            continue
        if record.is_sidechain and not record.agent_id:
            if record.parent_uuid not in chain:
                continue
            chain.add(record.uuid or "")
        elif (record.agent_id or record.session_id) != thread:
            continue
        if record.type != "assistant" or not isinstance(record.message.content, list):
            continue
        for block in record.message.content:
            if block.type == "text":
                activity = replace(activity, closing_message=try_decode(block.text, str))
            elif block.type == "tool_use":
                given = try_decode(block.input, ToolInput) or ToolInput()
                file = given.file_path or given.notebook_path
                if block.name in _EDITING and file:
                    activity = activity.after_edit([file])
                else:
                    subject = file or given.pattern or given.url or given.description or ""
                    activity = Activity(command=given.command or f"{block.name} {subject}".strip())
    return activity
