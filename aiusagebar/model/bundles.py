"""Calls packed together: the readers pack and sum them, which takes work off the one writer."""

from collections.abc import Iterable
from zlib import crc32

import msgspec
from msgspec import Struct

from aiusagebar.model.time import SLOT
from aiusagebar.model.usage import Call

_CALLS = msgspec.msgpack.Decoder(list[Call])
_encode, _as_json = msgspec.msgpack.Encoder().encode, msgspec.json.Encoder().encode
_CHECKSUM_BYTES = 4


class Bundle(Struct, array_like=True, gc=False):
    """Calls of one thread, model and speed in one slot, with all that is needed of them while they stay packed."""

    packed: bytes
    keys: str  # a JSON list
    model: str
    speed: str
    first_at: int
    last_at: int
    calls: int
    input: int
    cache_write: int
    cache_write_1h: int
    cache_read: int
    output: int
    largest_input: int  # of one call, cached or not


def bundled(calls: Iterable[Call]) -> list[Bundle]:
    """Of one thread's calls, in order of time."""
    groups: dict[tuple[int, str, str], list[Call]] = {}
    for call in calls:
        groups.setdefault((call.at // SLOT, call.model, call.speed), []).append(call)
    return [bundle_of(groups[key]) for key in sorted(groups)]


def bundle_of(calls: list[Call]) -> Bundle:
    fresh = written = for_an_hour = read = output = largest = 0
    first_at = last_at = calls[0].at
    keys = []
    for call in calls:
        keys.append(call.key)
        fresh += call.input
        written += call.cache_write
        for_an_hour += call.cache_write_1h
        read += call.cache_read
        output += call.output
        if (whole := call.input + call.cache_write + call.cache_read) > largest:
            largest = whole
        if call.at > last_at:
            last_at = call.at
        elif call.at < first_at:
            first_at = call.at
    return Bundle(
        _pack(calls), _as_json(keys).decode(), calls[0].model, calls[0].speed, first_at, last_at,
        len(calls), fresh, written, for_an_hour, read, output, largest,
    )  # fmt: skip


def _pack(calls: list[Call]) -> bytes:
    encoded = _encode(calls)
    return crc32(encoded).to_bytes(_CHECKSUM_BYTES) + encoded


def unpacked(packed: bytes) -> list[Call]:
    """Raises ValueError if any bit has changed: most such damage would still decode, to a wrong figure."""
    encoded = packed[_CHECKSUM_BYTES:]
    if crc32(encoded) != int.from_bytes(packed[:_CHECKSUM_BYTES]):
        raise ValueError("wrong checksum")
    return _CALLS.decode(encoded)
