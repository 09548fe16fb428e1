"""Saves what a scan has read. Rows, offsets, reader states and derived tables are written in one transaction."""

from collections.abc import Mapping

from aiusagebar.collect.derive import update_derived
from aiusagebar.collect.payers import add_default_rules, add_proxy_rules, usual_accounts
from aiusagebar.model.events import TIME_SHIFT
from aiusagebar.model.limits import LimitReport
from aiusagebar.model.logs import LogUpdate
from aiusagebar.model.sources import THIS_MACHINE
from aiusagebar.model.time import LATEST
from aiusagebar.model.usage import PriceKey, Rate
from aiusagebar.store import calls, cursors, logs, pricing, sources
from aiusagebar.store.calls import CallWriter, Owner
from aiusagebar.store.reports import save_second_hand
from aiusagebar.store.sharing import VersionMerger
from aiusagebar.store.sql import Db
from aiusagebar.store.threads import ThreadWriter


def missing_rates(db: Db, updates: list[LogUpdate], tools: Mapping[int, str]) -> dict[PriceKey, str]:
    """Returns the models, speeds and regions that have no rate yet, each with its tool."""
    used = {
        (call.model, call.speed, call.region): update.log.source
        for update in updates
        for thread in update.threads
        for call in thread.calls
    }
    return {key: tools[used[key]] for key in used.keys() - pricing.rated(db)}


def commit(
    db: Db, updates: list[LogUpdate], tools: Mapping[int, str], new_rates: Mapping[PriceKey, list[Rate]], now: int
) -> None:
    """Saves log updates within the caller's transaction. `tools` maps each source to its tool."""
    pricing.save_rates(db, new_rates)
    logs.save(db, updates)
    add_proxy_rules(db, {(update.log.source, provider) for update in updates for provider in update.plan_providers})
    thread_writer, call_writer, shared = ThreadWriter(db), CallWriter(db), sources.shared_tools(db)
    versions = VersionMerger(db, THIS_MACHINE, thread_writer, call_writer)
    new_events: list[tuple[int, int]] = []  # each thread with the time of its first new event
    for update in updates:
        source, tool = update.log.source, tools[update.log.source]
        for thread in update.threads:
            if thread.is_no_thread:
                if mistaken := thread_writer.clear(tool, thread.id):
                    call_writer.drop_all(mistaken)
                continue
            versions.set_others_aside(tool, thread.id, source)
            if tool in shared and thread.own_log and (moved := thread_writer.follow_move(tool, source, thread.id)):
                call_writer.note_change(moved, 0)
            number = thread_writer.merge(tool, source, thread, update.log.number)
            owner = Owner(number, source, update.state.reader_version)
            if thread.events:
                new_events.append((number, thread.events[0] >> TIME_SHIFT))
            if number not in thread_writer.new:
                call_writer.drop_misread(owner, thread)
            if thread.former_keys:
                call_writer.replace_former(owner, thread)
            if thread.calls:
                call_writer.merge(owner, thread)
    touched = ((thread, LATEST) for thread in thread_writer.touched)
    cursors.note_changes(db, [*new_events, *call_writer.changed.items(), *touched])
    versions.finish()
    _save_readings(db, updates, now)
    add_default_rules(db, calls.providers_of(db, call_writer.changed))
    update_derived(db, thread_writer.touched, call_writer.changed)


def _save_readings(db: Db, updates: list[LogUpdate], now: int) -> None:
    reports: dict[int, list[LimitReport]] = {}
    for update in updates:
        if update.reports:
            reports.setdefault(update.log.source, []).extend(update.reports)
    for source, account in usual_accounts(db, reports).items():
        save_second_hand(db, account, reports[source], now)
