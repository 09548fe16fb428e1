"""The form of hook input and output that the tools with hooks share."""

from typing import Any

import msgspec
from msgspec import Raw, Struct

from aiusagebar.model.control import HookCall, HookEvent, HookReply
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.services.replies import try_decode

_EVENTS = {
    HookEvent.BEFORE_TOOL: "PreToolUse",
    HookEvent.CHILD_RETURNED: "PostToolUse",
    HookEvent.PERMISSION: "PermissionRequest",
    HookEvent.TURN_END: "Stop",
    HookEvent.MACHINE_PROMPT: "UserPromptSubmit",
    HookEvent.USER_PROMPT: "UserPromptSubmit",
}


class _Input(Struct):
    hook_event_name: str
    session_id: str
    transcript_path: str | None = None
    cwd: str | None = None
    agent_id: str | None = None
    agent_type: str | None = None
    tool_use_id: str = ""
    prompt: Raw = Raw()
    tool_response: Raw = Raw()


class _Returned(Struct, rename="camel"):
    agent_id: str | None = None


def read_call(content: bytes) -> HookCall | None:
    """Returns None for an event that is not ours."""
    if (given := try_decode(content, _Input)) is None or "\0" in f"{given.transcript_path}{given.cwd}":
        raise ProblemError(Code.BAD_HOOK_INPUT)
    moment = {event: moment for moment, event in _EVENTS.items()}.get(
        given.hook_event_name.replace("SubagentStop", "Stop")
    )
    if moment is HookEvent.USER_PROMPT and bytes(given.prompt).startswith((b'"<task-', b'"<teammate-', b'"<subagent')):
        moment = HookEvent.MACHINE_PROMPT
    child = (try_decode(given.tool_response, _Returned) or _Returned()).agent_id
    if moment is None or (moment is HookEvent.CHILD_RETURNED and not child):
        return None
    thread, is_in_script = given.agent_id or given.session_id, given.tool_use_id.startswith("exec-")
    return HookCall(
        moment,
        given.session_id,
        thread,
        given.transcript_path or "",
        given.cwd or "",
        given.agent_type,
        child,
        is_in_script,
    )


def write_reply(moment: HookEvent, reply: HookReply, can_stop: bool) -> bytes:
    output: dict[str, Any] = {"systemMessage": reply.for_user} if reply.for_user else {}
    specific = {"additionalContext": reply.for_model} if reply.for_model else {}
    if reply.stop:  # without the denial, the tool would still run before the turn ends
        specific |= {"permissionDecision": "deny", "permissionDecisionReason": reply.stop}
        output |= {"continue": False, "stopReason": reply.stop} if can_stop else {}
    if reply.go_on:
        output |= {"decision": "block", "reason": reply.go_on}
    if specific:
        output["hookSpecificOutput"] = {"hookEventName": _EVENTS[moment], **specific}
    return msgspec.json.encode(output) if output else b""
