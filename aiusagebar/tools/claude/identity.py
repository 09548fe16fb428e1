"""Tells which lines belong to one response, in words that its copies in other logs repeat.

Anthropic gives each response an id of its own. A gateway may give one id to all, and then more than the id is needed.
"""

from aiusagebar.tools.claude.records import Message, Record
from aiusagebar.tools.claude.state import Response

_SHORTEST_RANDOM_ID = 20


def identify(last: Response, record: Record, message: Message, at: int) -> str | None:
    """Returns the identity of the response to which a line belongs, and makes that the thread's `last` one."""
    id_, usage = message.id, message.usage
    all_input = usage.all_input() if usage else 0
    if id_ is None:
        last.identity = record.uuid
    elif id_ != last.id:
        last.identity = _new_identity(id_, id_ == last.reused_id, record, all_input)
    elif (last.had_input or record.request_ref != last.request) and _starts_new_response(
        last, record, message, at, all_input
    ):
        last.identity, last.reused_id = _new_identity(id_, True, record, all_input), id_
    last.id, last.request, last.at, last.all_input = id_, record.request_ref, at, all_input
    last.stop_reason, last.had_input, last.had_prompt = message.stop_reason, False, False
    return last.identity


def identify_copy(record: Record, message: Message) -> str | None:
    """Returns the identity of a lone line that was copied from another log, or None if it cannot be told."""
    if message.id is None:
        return record.uuid
    return _new_identity(message.id, False, record, 0) if record.request_ref or _looks_unique(message.id) else None


def _looks_unique(id_: str) -> bool:
    return len(id_) >= _SHORTEST_RANDOM_ID or id_.startswith("msg_")


def _new_identity(id_: str, is_reused: bool, record: Record, all_input: int) -> str:
    is_doubtful = is_reused or not _looks_unique(id_)
    if record.request_ref and (is_doubtful or not record.request_id):  # only a gateway sends no request id
        return f"{id_} {record.request_ref}"
    return f"{id_} {record.timestamp} {all_input}" if is_doubtful else id_


def _starts_new_response(last: Response, record: Record, message: Message, at: int, all_input: int) -> bool:
    """Tells whether a line that repeats the last id begins another response."""
    if record.request_ref and last.request:
        return record.request_ref != last.request
    if not last.had_input:
        return False
    # Tools' results can fall between the lines of one response, but its input stays the same.
    has_other_input = last.all_input not in (0, all_input)
    if last.identity == last.id:  # a gateway's first lines may hold an estimate, which the last line corrects
        return has_other_input and at > last.at and not (last.stop_reason is None and message.stop_reason)
    stops_otherwise = last.stop_reason is not None and message.stop_reason != last.stop_reason
    return has_other_input or stops_otherwise or last.had_prompt
