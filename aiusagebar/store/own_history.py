"""Reads this machine's own history as the records of an export. What was imported is left out."""

import os
from collections.abc import Iterator, Mapping
from itertools import groupby, zip_longest

from msgspec.structs import replace

from aiusagebar.model.accounts import ELSEWHERE
from aiusagebar.model.events import TIME_SHIFT
from aiusagebar.model.export import (
    AccountName,
    CallGroup,
    Limits,
    ProjectRecord,
    Readings,
    Rule,
    SourceRecord,
    ThreadRecord,
    WindowShape,
)
from aiusagebar.model.hashes import blake2b
from aiusagebar.model.limits import Window
from aiusagebar.model.payers import UNKNOWN, PayerRule
from aiusagebar.model.sources import THIS_MACHINE
from aiusagebar.model.time import DAY, LATEST
from aiusagebar.model.usage import COPY, UNSURE_KEY, Call
from aiusagebar.store import payers, readings, sharing
from aiusagebar.store.polls import poll_state
from aiusagebar.store.pricing import ALL_INPUT
from aiusagebar.store.sources import OWN
from aiusagebar.store.sql import Db

_CALLS_IN_A_LINE, _EVENTS_IN_A_LINE, _RUNS_IN_A_LINE = 1000, 10_000, 2000
# Of two calls with one key, the later is stored under key XOR input. It is exported under its original key, since
# another machine may have rekeyed the other call.
_ORIGINAL_KEY = f"((calls.key | {ALL_INPUT}) - (calls.key & {ALL_INPUT}))"
_IS_REKEYED = f"""{ALL_INPUT} AND NOT calls.flags & {UNSURE_KEY}
    AND EXISTS (SELECT 1 FROM calls AS other WHERE other.key = {_ORIGINAL_KEY} AND other.flags & {UNSURE_KEY})"""
# Each call as this thread's log has it. Only its counts may come from a fuller record in another log.
_AS_LOGGED = {
    "at": "coalesce(claims.at, calls.at)",
    "position": "coalesce(claims.position, calls.position)",
    "flags": f"iif(is_copy IS NULL, flags, flags & ~{COPY} | is_copy * {COPY})",
    "provider": "coalesce(provider, '')",
}
_CALLS = f"""SELECT held.source, coalesce(claims.reader_version, calls.reader_version), claims.total, {_IS_REKEYED},
        {", ".join(_AS_LOGGED.get(name, f"calls.{name}") for name in Call.__struct_fields__)}
    FROM (
        SELECT key, min(source) AS source FROM (
            SELECT key, source FROM calls WHERE thread = :thread AND at >= :since
            UNION ALL SELECT key, source FROM claims WHERE thread = :thread
            UNION ALL SELECT key, source FROM copies WHERE thread = :thread
        ) WHERE source {OWN} GROUP BY key
    ) AS held CROSS JOIN calls ON calls.key = held.key
    LEFT JOIN claims ON claims.key = held.key AND claims.thread = :thread
    WHERE {_AS_LOGGED["at"]} >= :since ORDER BY {_AS_LOGGED["at"]}"""
_THREADS = f"""SELECT number FROM threads WHERE source {OWN}
    OR number IN (SELECT thread FROM thread_versions WHERE machine = {THIS_MACHINE})"""
_OWN_READINGS = f"{readings.WITH_IMPORTED} WHERE {readings.OWN_UNTIL} IS NOT NULL"

ReadingsDay = tuple[int, str, str, int]  # an account, a sign-in, a window's label and a day's number


def source_key(tool: str, folder: bytes) -> str:
    return blake2b(tool.encode() + b"\n" + folder, digest_size=8).hexdigest()


class OwnHistory:
    """Yields export records. `source_names` and `account_names` map ids to the names in the settings."""

    def __init__(self, db: Db, source_names: Mapping[int, str], account_names: Mapping[int, str]) -> None:
        self._db = db
        rows = db.execute(f"SELECT id, tool, folder FROM sources WHERE machine = {THIS_MACHINE}")
        self._sources = {
            number: SourceRecord(source_key(tool, folder), tool, source_names.get(number) or _last_part(folder))
            for number, tool, folder in rows
            if tool
        }
        self._accounts, self._own_accounts = {}, set()
        for number, service, folder in db.execute("SELECT id, service, folder FROM accounts"):
            self._accounts[number] = AccountName(service, account_names.get(number) or _last_part(folder))
            if not folder.startswith(ELSEWHERE.encode()):
                self._own_accounts.add(number)
        self._has_aliases = db.execute("SELECT 1 FROM aliases").fetchone() is not None

    def sources(self) -> Iterator[SourceRecord]:
        rules = payers.rules(self._db)
        for number, source in self._sources.items():
            if own := [part for rule in rules if rule.source == number for part in self._by_sign_in(rule)]:
                yield replace(source, rules=own)

    def _by_sign_in(self, rule: PayerRule) -> Iterator[Rule]:
        """Splits a rule where its account's sign-in changed, since elsewhere those are different accounts."""
        if (account := self._accounts.get(rule.payer)) is None:
            yield Rule(rule.provider, min(rule.payer, UNKNOWN), rule.evidence, rule.detail, rule.since, rule.until)
            return
        changes = readings.sign_in_changes(self._db, rule.payer) or [(0, rule.identity)]  # if it was never polled
        bounds = [0, *(since for since, _ in changes[1:]), LATEST]
        for index, (_, sign_in) in enumerate(changes):
            since, until = max(rule.since, bounds[index]), min(rule.until, bounds[index + 1])
            if since < until:
                yield Rule(rule.provider, replace(account, sign_in=sign_in), rule.evidence, rule.detail, since, until)

    def projects(self) -> Iterator[ProjectRecord]:
        query = f"""SELECT folder, key, checkout, found_by, until FROM projects LEFT JOIN repos ON repos.id = repo
            WHERE machine = {THIS_MACHINE} ORDER BY projects.id"""
        return (ProjectRecord(*row) for row in self._db.execute(query))

    def days_with_readings(self) -> dict[ReadingsDay, tuple[int, int]]:
        """Maps each day that has readings to two numbers that change whenever those readings do."""
        query = f"""SELECT account, sign_in, label, first_at / {DAY}, count(*), sum({readings.OWN_UNTIL})
            FROM {_OWN_READINGS} GROUP BY 1, 2, 3, 4"""
        return {row[:4]: row[4:] for row in self._db.execute(query) if row[0] in self._own_accounts}

    def readings(self, day: ReadingsDay) -> Iterator[Readings]:
        for window in (each for each, _ in readings.known_windows(self._db, *day[:2]) if each.label == day[2]):
            query = f"""SELECT first_at, {readings.OWN_UNTIL}, used_percent, resets_at FROM {_OWN_READINGS}
                AND account = ?1 AND sign_in = ?2 AND label = ?3
                AND first_at >= ?4 * {DAY} AND first_at < (?4 + 1) * {DAY} ORDER BY first_at"""
            rows = self._db.execute(query, day)
            while runs := rows.fetchmany(_RUNS_IN_A_LINE):
                yield Readings(replace(self._accounts[day[0]], sign_in=day[1]), _shape(window), runs)

    def limits(self) -> Iterator[Limits]:
        db = self._db
        for account in sorted(self._own_accounts):
            sign_in, (windows, _) = readings.sign_in_of(db, account), readings.current_windows(db, account)
            doubts, key = readings.doubts(db, account), (account, sign_in)
            imported = "SELECT label, max(last_at) FROM imported_readings WHERE account = ? AND sign_in = ? GROUP BY 1"
            imported_until = dict(db.execute(imported, key))
            figures = [
                (_shape(w), at, w.used_percent, w.resets_at)
                for w, at in windows
                if w.label not in doubts and at > imported_until.get(w.label, 0)
            ]
            if figures:
                listed = db.execute("SELECT scope, at FROM listings WHERE account = ? AND sign_in = ?", key)
                yield Limits(
                    replace(self._accounts[account], sign_in=sign_in),
                    poll_state(db, account).plan or readings.plan_of(db, account),
                    figures,
                    dict(listed) if len(figures) == len(windows) else {},
                    readings.refusal_of(db, account) is not None,
                )

    def all_threads(self) -> Iterator[int]:
        return (number for (number,) in self._db.execute(_THREADS))

    def thread(self, number: int, since: int) -> Iterator[ThreadRecord]:
        """Yields a thread with its events and calls from a time on, in pieces that each fit a line."""
        db = self._db
        if not db.execute(f"SELECT 1 FROM ({_THREADS}) WHERE number = ?", (number,)).fetchone():
            return
        source, record = sharing.versions(db, number).get(THIS_MACHINE) or sharing.stored_version(db, number)
        if source not in self._sources:
            return
        events = [event for event in record.events if event >> TIME_SHIFT >= since] if since else record.events
        stretches = [events[start : start + _EVENTS_IN_A_LINE] for start in range(0, len(events), _EVENTS_IN_A_LINE)]
        links = db.execute("SELECT link, at FROM links WHERE thread = ?", (number,)).fetchall()
        record.source, is_unsent = self._sources[source].id, bool(links) or not record.is_blank
        for stretch, groups in zip_longest(stretches, self._calls(number, since)):
            yield replace(record, offered_links=links, events=stretch or [], groups=groups or [])
            links, is_unsent = [], False
        if is_unsent:
            yield replace(record, offered_links=links, events=[])

    def _calls(self, thread: int, since: int) -> Iterator[list[CallGroup]]:
        cursor = self._db.execute(_CALLS, {"thread": thread, "since": since})
        while rows := cursor.fetchmany(_CALLS_IN_A_LINE):
            groups = []
            for (source, version), alike in groupby(sorted(rows, key=lambda row: row[:2]), lambda row: row[:2]):
                if source in self._sources:
                    groups.append(group := CallGroup(self._sources[source].id, version, []))
                    for row in alike:
                        self._add(group, Call(*row[4:]), row[2], row[3])
            yield groups

    def _add(self, group: CallGroup, call: Call, claimed: int | None, is_rekeyed: bool) -> None:
        if is_rekeyed:
            call.key, call.flags = call.key ^ call.all_input, call.flags | UNSURE_KEY
        group.calls.append(call)
        if claimed is not None:
            group.claimed.append((call.key, claimed))
        if self._has_aliases:
            group.aliases += self._db.execute("SELECT key, alias FROM aliases WHERE key = ?", (call.key,))


def _shape(window: Window) -> WindowShape:
    return WindowShape(*(getattr(window, name) for name in WindowShape.__struct_fields__))


def _last_part(folder: bytes) -> str:
    return os.path.basename(folder).decode(errors="replace") or "?"
