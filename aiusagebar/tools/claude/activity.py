"""A Claude Code thread's latest command, edited files and closing report."""

from msgspec.structs import replace

from aiusagebar.model.logs import Activity
from aiusagebar.services.replies import try_decode
from aiusagebar.tools.claude.records import SUBAGENT_TOOLS, Block, Record, ToolInput
from aiusagebar.tools.questions import first_question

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
        if isinstance(record.message.content, list):
            activity = _after_message(activity, record.type, record.message.content)
        elif record.type == "user" and not record.is_meta:  # a new prompt: a killed process left its calls open
            activity = replace(activity, open_calls=())
    return activity


def _after_message(activity: Activity, role: str | None, blocks: list[Block]) -> Activity:
    for block in blocks:
        if block.type == "tool_result":
            activity = activity.after_result(block.tool_use_id)
        elif role == "assistant" and block.type == "text":
            activity = replace(activity, closing_message=try_decode(block.text, str))
        elif role == "assistant" and block.type == "tool_use":
            activity = _after_call(activity, block)
    return activity


def _after_call(activity: Activity, call: Block) -> Activity:
    given = try_decode(call.input, ToolInput) or ToolInput()
    file = given.file_path or given.notebook_path
    subject = file or given.pattern or given.url or given.description or ""
    text = given.command or f"{call.name} {subject}".strip()
    if call.name in _EDITING and file:
        activity = activity.after_edit([file])
    else:
        activity = activity.after_command(text, given.command or (call.name, bytes(call.input)))
    if call.name in SUBAGENT_TOOLS:  # it stays open while the child works, and is not what a prompt is about
        return activity
    return activity.with_open_call(call.id, first_question(call.input) or text)
