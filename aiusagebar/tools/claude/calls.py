"""Turns the usage in Claude Code's records into calls.

A response is spread over several lines, and can be copied into other logs. Each is reported once per stretch of
lines; the store decides whose it is, and keeps its largest count.
"""

import re

from aiusagebar.model.logs import ThreadUpdate
from aiusagebar.model.usage import ASIDE, COPY, Call
from aiusagebar.services.replies import try_decode
from aiusagebar.tools.claude.providers import provider_of
from aiusagebar.tools.claude.records import Iteration, Message, Record, Usage
from aiusagebar.tools.reader import UNKNOWN_MODEL, Reader, branch_from, call_key

_HAS_ADVISOR = re.compile(rb"advisor_message")


class Responses:
    """For one stretch of a log."""

    def __init__(self) -> None:
        self._identity: str | None = None
        self._update: ThreadUpdate | None = None
        self._usage: Usage | None = None
        self._index = 0  # of the latest response among its thread's calls

    def count(
        self,
        reader: Reader,
        update: ThreadUpdate,
        identity: str | None,
        record: Record,
        message: Message,
        at: int,
        flags: int,
        place: int,
    ) -> None:
        usage, calls = message.usage, update.calls
        if identity is None or usage is None or (usage.input_tokens is None and usage.output_tokens is None):
            reader.unreadable += 1
            return
        reader.records += 1
        reader.unreadable_at_last_call = reader.unreadable
        if identity == self._identity and update is self._update:
            call = calls[self._index]
            call.flags |= flags
            call.position = place
            if usage == self._usage:  # the usual further line of a response
                return
            fuller = as_call(call.key, call.at, record, message.model, usage, call.flags, place)
            if fuller.total > call.total:
                calls[self._index] = fuller
        else:
            self._identity, self._update, self._index = identity, update, len(calls)
            calls.append(as_call(call_key(identity), at, record, message.model, usage, flags, place))
        self._usage = usage
        if _HAS_ADVISOR.search(usage.iterations):
            iterations = try_decode(usage.iterations, list[Iteration])
            reader.unreadable += iterations is None
            advisors = (iteration for iteration in iterations or () if iteration.type == "advisor_message")
            for number, advisor in enumerate(advisors):
                key = call_key(f"{identity}/{number}")
                calls.append(as_call(key, at, record, advisor.model, advisor, flags & COPY | ASIDE, 0))


def as_call(key: int, at: int, record: Record, model: str | None, usage: Usage, flags: int, position: int) -> Call:
    model = model or UNKNOWN_MODEL
    written = usage.cache_creation_input_tokens or 0
    for_an_hour = usage.cache_creation and usage.cache_creation.ephemeral_1h_input_tokens
    return Call(
        key,
        at,
        model,
        "fast" if usage.speed == "fast" else "",
        usage.input_tokens or 0,
        written,
        min(for_an_hour, written) if for_an_hour else 0,
        usage.cache_read_input_tokens or 0,
        usage.output_tokens or 0,
        flags,
        position,
        provider_of(record.message.id if record.message else None, record.request_id, model),
        "",
        branch_from(record.git_branch),
    )
