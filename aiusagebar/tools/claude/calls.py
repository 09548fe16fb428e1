"""Turns the usage in Claude Code's records into calls.

A response is spread over several lines, and can be copied into other logs. Each is reported once per stretch of
lines; the store decides whose it is, and keeps its largest count.
"""

import re

from aiusagebar.model.logs import ThreadUpdate
from aiusagebar.model.usage import ASIDE, COPY, FINAL, Call
from aiusagebar.services.replies import try_decode
from aiusagebar.tools.claude.prices import US_ONLY
from aiusagebar.tools.claude.providers import provider_of
from aiusagebar.tools.claude.records import Iteration, Message, Record, Usage
from aiusagebar.tools.reader import UNKNOWN_MODEL, Reader, branch_from, call_key

_HAS_OTHER_CALLS = re.compile(rb"(?:advisor|fallback)_message")


class Responses:
    """Counts the responses in one stretch of a log."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._identity: str | None = None
        self._update: ThreadUpdate | None = None
        self._usage: Usage | None = None
        self._index = 0  # of the latest response among its thread's calls

    def count(
        self,
        update: ThreadUpdate,
        identity: str | None,
        record: Record,
        message: Message,
        at: int,
        flags: int,
        position: int,
    ) -> Call | None:
        """Adds a line's usage to the thread's calls, and returns the call that it is part of."""
        usage, calls, reader = message.usage, update.calls, self._reader
        if not at or identity is None or usage is None or (usage.input_tokens is None and usage.output_tokens is None):
            reader.unreadable += 1
            return None
        reader.records += 1
        reader.unreadable_at_last_call = reader.unreadable
        if identity == self._identity and update is self._update:
            call = calls[self._index]
            call.flags |= flags
            call.position = position
            if usage == self._usage:  # the usual further line of a response
                return call
            line = as_call(call.key, call.at, record, message.model, usage, call.flags & ~FINAL, position)
        else:
            call = line = as_call(
                call_key(identity), at, record, message.model, usage, flags | reader.time_flag, position
            )
            if message.id and identity != message.id:
                if not (line.total or record.request_ref):  # an emptied copy cannot be matched with its original
                    return None
                update.former_keys[line.key] = call_key(message.id)
            self._identity, self._update, self._index = identity, update, len(calls)
            calls.append(line)
        self._usage = usage
        if _HAS_OTHER_CALLS.search(usage.iterations):
            self._count_iterations(update, identity, record, usage, line)
        if line is not call and line.outranks(call):
            line.searches, line.used_tool = max(line.searches, call.searches), call.used_tool
            call = calls[self._index] = line
        return call

    def _count_iterations(self, update: ThreadUpdate, identity: str, record: Record, usage: Usage, main: Call) -> None:
        """Adds the requests that a response's four counts leave out: advisors', and attempts before a fallback."""
        iterations = try_decode(usage.iterations, list[Iteration])
        if iterations is None:
            self._reader.unreadable += 1
            return
        advisors = [each for each in iterations if each.type == "advisor_message"]
        others = {str(number): each for number, each in enumerate(advisors)}
        if any(each.type == "fallback_message" for each in iterations):
            main.flags |= FINAL if main.total else 0  # earlier lines hold the first attempt's model and counts
            billed = [each for each in iterations if each.type == "message" and each.output_tokens]
            others |= {f"attempt {number}": each for number, each in enumerate(billed)}
        for name, each in others.items():
            call = as_call(
                call_key(f"{identity}/{name}"), main.at, record, each.model, each, main.flags & COPY | ASIDE, 0
            )
            call.provider, call.region = main.provider, call.region or main.region
            update.calls.append(call)
            if record.message and identity != record.message.id:
                update.former_keys[call.key] = call_key(f"{record.message.id}/{name}")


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
        US_ONLY if usage.inference_geo == US_ONLY else "",
        branch_from(record.git_branch),
        (usage.server_tool_use.web_search_requests or 0) if usage.server_tool_use else 0,
    )
