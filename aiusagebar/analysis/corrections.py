"""Adds to copies of threads' events what the logs do not show: dead processes, prompts and holds."""

from collections.abc import Collection, Mapping

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.model import events
from aiusagebar.model.live_report import Pause
from aiusagebar.model.threads import StoredThread, Thread, ThreadUsage


class Corrections(Struct, frozen=True):
    ended: Collection[Thread]  # their process is gone, in mid-turn
    pauses: Mapping[int, Pause]  # by thread number
    awake: Thread | None  # its log has long been silent, but its process is still working on it

    def __bool__(self) -> bool:
        return bool(self.ended or self.pauses or self.awake)

    def applied_to(self, family: list[StoredThread], now: int) -> list[StoredThread]:
        stored = {each.number: each for each in family}
        for thread in self.ended:
            stored[thread.number] = _with_events(stored[thread.number], events.INTERRUPTED, thread.heard_at)
        for number, pause in self.pauses.items():
            stored[number] = _with_events(stored[number], events.QUESTION_START, min(pause.since, now), now)
        if self.awake:
            stored[self.awake.number] = replace(stored[self.awake.number], last_at=now)
        return list(stored.values())


def _with_events(thread: StoredThread, kind: int, *times: int) -> StoredThread:
    last = thread.events[-1] >> events.TIME_SHIFT if thread.events else 0
    return replace(thread, events=[*thread.events, *(max(at, last) << events.TIME_SHIFT | kind for at in times)])


def to_local_clock(
    family: list[StoredThread], totals: Mapping[int, ThreadUsage], ahead: int
) -> tuple[list[StoredThread], Mapping[int, ThreadUsage]]:
    """Converts threads' times from a clock that is `ahead` milliseconds fast to this machine's clock."""
    if not ahead:
        return family, totals
    step = ahead << events.TIME_SHIFT
    moved = [
        replace(
            each,
            events=[event - step for event in each.events],
            copied_until=each.copied_until and each.copied_until - step,
            **{name: at - ahead for name in ("opened_at", "asked_at", "last_at") if (at := getattr(each, name))},
        )
        for each in family
    ]
    return moved, {
        each.number: replace(used, first_at=used.first_at - ahead, last_at=used.last_at - ahead)
        for each in family
        if (used := totals.get(each.number))
    }
