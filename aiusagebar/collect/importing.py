"""Merges another machine's export, in short transactions. No transaction is open while it waits for input."""

import re
import time
from collections.abc import Sequence
from typing import IO

from msgspec.structs import astuple

from aiusagebar.collect.derive import update_derived, update_outdated
from aiusagebar.collect.export_lines import LineReader
from aiusagebar.collect.payers import add_default_rules
from aiusagebar.collect.price_list import PriceList
from aiusagebar.collect.prices import look_up_rates
from aiusagebar.model.accounts import Account
from aiusagebar.model.export import (
    AnyRecord,
    CallGroup,
    End,
    Header,
    Imported,
    Limits,
    Live,
    ProjectRecord,
    Readings,
    SourceRecord,
    ThreadRecord,
)
from aiusagebar.model.logs import ThreadUpdate
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.usage import Call
from aiusagebar.services.registry import SERVICES
from aiusagebar.store import accounts_elsewhere, calls, cursors, imported_readings, logs, machines, pricing
from aiusagebar.store.accounts_elsewhere import Matcher
from aiusagebar.store.calls import CallWriter, Owner
from aiusagebar.store.database import WRITE_PAUSE_SECONDS, Store
from aiusagebar.store.sharing import VersionMerger, as_update
from aiusagebar.store.sql import Db, get_meta, set_meta
from aiusagebar.store.threads import ThreadWriter
from aiusagebar.system.host import Host
from aiusagebar.system.identity import machine_id, renew_machine_id
from aiusagebar.tools.registry import TOOLS

_BYTES_AT_ONCE = 1 << 20
_WRITE_SECONDS = 0.6  # under the second for which a status line waits for the store


class Importer:
    """Imports one export. `in_use` are this machine's accounts, and `own_name` is this machine's name."""

    def __init__(self, store: Store, host: Host, prices: PriceList, in_use: Sequence[Account], own_name: str) -> None:
        self._store, self._host, self._prices, self._in_use, self._own_name = store, host, prices, in_use, own_name
        self._result, self._threads, self._paused_at = Imported(), set[int](), time.monotonic()

    def run(self, stream: IO[bytes]) -> Imported:
        """Merges the export. A problem with the export is returned in the result; one with the store is raised."""
        lines, result = LineReader(stream), self._result
        try:
            header = lines.header()
            self._refuse_own(header)
        except ProblemError as error:
            return Imported(problem=error.problem)
        result.exported_at, result.is_whole = header.at, header.since is None
        records, batch, merged_bytes = lines.records(), list[AnyRecord](), 0
        while True:
            try:
                batch.append(next(records))
            except StopIteration:
                break
            except ProblemError as error:
                result.problem = error.problem
                break
            if lines.bytes - merged_bytes > _BYTES_AT_ONCE:
                logs.prepare_for_bulk(self._store.db)
                self._merge(header, batch, lines.unknown)
                batch, merged_bytes = [], lines.bytes
                self._let_others_write()
        self._merge(header, batch, lines.unknown)
        update_outdated(self._store)
        result.threads, result.skipped = len(self._threads), result.skipped + lines.unknown
        return result

    def _refuse_own(self, header: Header) -> None:
        with self._store.lock("identity"):
            if header.machine != machine_id(self._host):
                return
            if header.name == self._own_name or cursors.has_mark(self._store.db, header.revision):
                raise ProblemError(Code.EXPORT_IS_OWN)
            renew_machine_id(self._host)  # the sender is a clone of this machine, with the same id

    def _let_others_write(self) -> None:
        if time.monotonic() - self._paused_at > _WRITE_SECONDS:
            time.sleep(WRITE_PAUSE_SECONDS)
            self._paused_at = time.monotonic()

    def _merge(self, header: Header, batch: list[AnyRecord], unknown: int) -> None:
        known = [record for record in batch if _is_known(record)]
        self._result.skipped += len(batch) - len(known)
        threads = [record for record in known if isinstance(record, ThreadRecord)]
        used = {(c.model, c.speed, c.region): each.tool for each in threads for g in each.groups for c in g.calls}
        missing = used.keys() - pricing.rated(self._store.db) if used else ()
        rates, now = look_up_rates({key: used[key] for key in missing}, self._prices), self._host.now()
        with self._store.writing() as db:
            if get_meta(db, "prices") is None and not pricing.rated(db):  # spares the first scan a repricing
                set_meta(db, "prices", self._prices.version)
            pricing.save_rates(db, rates)
            machine = machines.note_machine(db, header.machine, _one_line(header.name), header.revision, now)
            matcher = Matcher(db, self._in_use, SERVICES)
            for record in known:
                self._merge_metadata(db, machine, header, matcher, record)
            matcher.match_all()
            self._merge_threads(db, machine, threads, machines.revision_of(db, machine) > header.revision)
            if batch and isinstance(end := batch[-1], End):
                self._advance_cursor(db, machine, header, end, bool(unknown or self._result.skipped))
            self._result.machine = machines.others(db)[machine]

    def _merge_metadata(self, db: Db, machine: int, header: Header, matcher: Matcher, record: AnyRecord) -> None:
        """Merges a record other than a thread, unless a newer export has already replaced it."""
        now = self._host.now()

        def save_if_newer(kind: str, name: str, value: object) -> bool:
            return machines.save_fact(db, machine, kind, name, value, header.revision, now)

        match record:
            case SourceRecord() if save_if_newer("source", f"{record.tool} {record.id}", record):
                machines.source_id(db, machine, record.tool, record.id, record.name)
            case ProjectRecord() if save_if_newer("project", f"{record.until} {record.folder}", None):
                machines.save_project(db, machine, record)
            case Readings(account=account) | Limits(account=account):
                save_if_newer("account", f"{account.service} {account.sign_in or account.name}", account)
                if isinstance(record, Limits):
                    imported_readings.save_limits(db, matcher.match(machine, account), record, now)
                else:
                    imported_readings.save_readings(db, matcher.match(machine, account), record, now)
                    self._result.readings += len(record.runs)
            case Live():
                self._result.live = bytes(record.state)

    def _merge_threads(self, db: Db, machine: int, records: list[ThreadRecord], is_late: bool) -> None:
        """Merges threads and their calls. `is_late` means that a newer export has already been imported."""
        keys = {(each.tool, key) for each in records for key in (each.source, *(g.source for g in each.groups))}
        sources = {key: machines.source_id(db, machine, *key) for key in sorted(keys)}
        thread_writer, call_writer, providers = ThreadWriter(db), CallWriter(db), set()
        versions = VersionMerger(db, machine, thread_writer, call_writer)
        for record in records:
            source = sources[record.tool, record.source]
            versions.set_others_aside(record.tool, record.id, source)
            if record.title and machines.has_later_title(db, record, is_late):
                record.title = None
            number = thread_writer.merge(record.tool, source, as_update(record), 0)
            is_new = number in thread_writer.new
            self._threads.add(number)
            for group in sorted(record.groups, key=lambda group: -group.reader_version):
                owner = Owner(number, sources[record.tool, group.source], group.reader_version)
                providers |= {(owner.source, call.provider) for call in group.calls}
                self._result.calls += len(group.calls)
                if is_new or not _is_superseded(db, owner, record.groups):
                    _merge_calls(call_writer, owner, group, is_new)
        versions.finish()
        accounts_elsewhere.add_catch_all_rules(db, providers)
        if call_writer.duplicates:  # a stored call may now have another thread, source or provider
            add_default_rules(db, calls.providers_of(db, call_writer.changed))
        update_derived(db, thread_writer.touched, call_writer.changed)

    def _advance_cursor(self, db: Db, machine: int, header: Header, end: End, has_skipped: bool) -> None:
        """Saves the export's cursor, unless there is a gap between the stored cursor and this export."""
        reached = machines.others(db)[machine].cursor
        if header.since and header.since != reached:
            self._result.has_gap = reached is None or _revision(header.since) > _revision(reached)
            if reached is None or self._result.has_gap or header.revision <= _revision(reached):
                return
            if end.cursor[-1] != reached[-1]:  # the earlier exports had another level of detail
                return
        machines.save_cursor(db, machine, end.cursor, has_skipped, header.since is None)


def _revision(cursor: str) -> int:
    return int(cursor.partition("-")[0])


def _one_line(name: str) -> str:
    return re.sub(r"[\x00-\x1f]", "\ufffd", name)[:64]


def _is_known(record: AnyRecord) -> bool:
    if isinstance(record, SourceRecord | ThreadRecord):
        return record.tool in TOOLS
    return not isinstance(record, Readings | Limits) or record.account.service in SERVICES


def _is_superseded(db: Db, owner: Owner, groups: list[CallGroup]) -> bool:
    """Tells whether that machine has since read these calls with a newer reader, which may give them other keys."""
    times = [call.at for group in groups for call in group.calls] or [0]
    return calls.newest_reader(db, owner, min(times), max(times)) > max(group.reader_version for group in groups)


def _merge_calls(writer: CallWriter, owner: Owner, group: CallGroup, is_new: bool) -> None:
    found = [Call(*astuple(call)) for call in group.calls]
    if not found:
        return
    if not is_new:
        times = [call.at for call in found]
        writer.drop_misread(owner, ThreadUpdate("", own_log=True, opened_at=min(times), last_at=max(times)))
    aliases: dict[int, list[int]] = {}
    for key, alias in group.aliases:
        aliases.setdefault(key, []).append(alias)
    claimed = dict(group.claimed)
    if aliased := [call for call in found if call.key in aliases]:
        writer.merge(owner, ThreadUpdate("", calls=aliased, aliases=aliases))
    if plain := [call for call in found if call.key not in aliases and call.key not in claimed]:
        writer.merge(owner, ThreadUpdate("", calls=plain, may_have_stand_ins=True))
    for call in found if claimed else ():
        if call.key in claimed and call.key not in aliases:
            writer.merge_claimed(owner, call, claimed[call.key])
