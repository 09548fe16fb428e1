"""Reads and prices what a session has logged since the last scan. Nothing is saved."""

import os
from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.model.accounts import Account
from aiusagebar.model.logs import Log, ThreadUpdate
from aiusagebar.model.payers import OWN_PROVIDER, UNKNOWN
from aiusagebar.model.sources import Source
from aiusagebar.model.usage import COPY, Call, PriceKey, Rate
from aiusagebar.monitor.core import Monitor
from aiusagebar.store import pricing, spending
from aiusagebar.store.spending import KnownThread, Spent


class UnsavedCall(Struct, frozen=True):
    """A call that the history does not have yet, or has with smaller counts."""

    thread: str
    agent_type: str | None  # if the new part of the log names it
    call: Call
    payer: int
    spent: Spent


def unsaved_calls(
    monitor: Monitor, account: Account, source: Source, logs: Iterable[str], known: Iterable[KnownThread]
) -> list[UnsavedCall]:
    """Returns the priced calls in the parts of these logs that no scan has read."""
    found: dict[int, tuple[str, Call]] = {}
    types: dict[str, str] = {}
    for update in _read_tails(source, logs, known, monitor.host.now()):
        if update.agent_type:
            types[update.id] = update.agent_type
        for call in update.calls:
            thread, before = found.get(call.key, (update.id, call))
            if not call.flags & COPY:
                best = max(before, call, key=lambda each: each.total)
                found[call.key] = thread, replace(best, searches=max(before.searches, call.searches))
    if not (calls := [call for _, call in found.values()]):
        return []
    priced = spending.price_unsaved(monitor.store.db, source.id, calls, _missing_rates(monitor, source, calls))
    unsaved = []
    for thread, call in found.values():
        payer, spent = priced.get(call.key, (None, Spent()))
        if payer is None:  # no scan has met this provider yet
            payer = account.id if call.provider == OWN_PROVIDER else UNKNOWN
        unsaved.append(UnsavedCall(thread, types.get(thread), call, payer, spent))
    return unsaved


def _read_tails(source: Source, logs: Iterable[str], known: Iterable[KnownThread], now: int) -> Iterator[ThreadUpdate]:
    from aiusagebar.collect.changes import Job
    from aiusagebar.collect.read import read_log

    states = {os.path.basename(each.log): each.state for each in known if each.log}
    for path in logs:
        try:
            size, state = os.path.getsize(path), states.get(os.path.basename(path))
        except OSError:
            continue
        if state is None or size != state.offset:
            job = Job(Log(0, 0, os.fsencode(path), source.id), source.tool.id, 0, size, now, state)
            yield from (thread for update in read_log(job, now) for thread in update.threads)


def _missing_rates(monitor: Monitor, source: Source, calls: list[Call]) -> dict[PriceKey, list[Rate]]:
    """Looks up rates only for models that no scan has seen, as loading the price list takes half a second."""
    missing = {(call.model, call.speed, call.region) for call in calls} - pricing.rated(monitor.store.db)
    if not missing:
        return {}
    from aiusagebar.collect.price_list import price_list
    from aiusagebar.collect.prices import look_up_rates

    return look_up_rates(dict.fromkeys(missing, source.tool.id), price_list(monitor.host, monitor.settings))
