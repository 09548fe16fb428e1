"""Writes this machine's history, whole or since a cursor."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import IO

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from aiusagebar.collect.export_lines import LineWriter
from aiusagebar.model.accounts import DEFAULT_ACCOUNT, without_cloud_account
from aiusagebar.model.export import (
    VERSION,
    AccountName,
    AnyRecord,
    Detail,
    End,
    Exported,
    Header,
    Limits,
    Live,
    ProjectRecord,
    Readings,
    SourceRecord,
    ThreadRecord,
)
from aiusagebar.model.hashes import blake2b
from aiusagebar.store import cursors
from aiusagebar.store.database import Store
from aiusagebar.store.own_history import OwnHistory

_Part = tuple[int, Callable[[], Iterator[AnyRecord]]]  # its digest, and what yields its records


class Sender(Struct, frozen=True):
    """This machine, with the names that the settings give to its sources and accounts."""

    id: str
    name: str
    sources: Mapping[int, str]
    accounts: Mapping[int, str]


def write(
    store: Store, sender: Sender, stream: IO[bytes], since: str | None, detail: Detail, live: object, now: int
) -> Exported:
    """Streams an export of what has changed since the cursor `since`, or of everything if that is unknown.

    The new cursor is saved first, so a change made meanwhile may be sent twice but is never missed.
    """
    history = OwnHistory(store.db, sender.sources, sender.accounts)
    with store.writing() as db:
        parts = _parts(history, sender.name)
        revision, token = cursors.set_mark(db, {name: digest for name, (digest, _) in parts.items()}, now)
    lines, result = LineWriter(stream), Exported(f"{revision}-{token}-{detail[0]}", True, 0)
    with store.reading() as db:
        history = OwnHistory(db, sender.sources, sender.accounts)
        asked = re.fullmatch(rf"([0-9]{{1,18}})-([0-9a-f]{{8}})-{detail[0]}", since or "")
        threads: Iterator[tuple[int, int]]
        if asked and cursors.has_mark(db, int(asked[1]), asked[2]):
            result.is_whole, changed = False, cursors.changed_parts(db, int(asked[1]))
            parts = {name: part for name, part in parts.items() if name in changed}
            threads = iter(cursors.changed_threads(db, int(asked[1])).items())
        else:
            threads = ((number, 0) for number in history.all_threads())
        lines.write(Header(VERSION, sender.id, sender.name, now, revision, detail, None if result.is_whole else since))
        for records in chain((each() for _, each in parts.values()), (history.thread(*each) for each in threads)):
            for record in records:
                if reduced := _reduced_to(detail, record, sender.id):
                    lines.write(reduced)
                    result.records += 1
    if live is not None:
        lines.write(Live(Raw(msgspec.json.encode(live))))
    lines.write(End(result.cursor))
    return result


def _parts(history: OwnHistory, machine: str) -> dict[str, _Part]:
    """Returns everything to export except threads, in parts whose names stay the same when their content changes."""
    small: dict[str, AnyRecord] = {f"source {each.id}": each for each in history.sources()}
    small |= {f"project {each.until} {each.folder}": each for each in history.projects()}
    # The digests cover the machine's name, so that a rename gives records: a shared folder gets no empty export.
    parts: dict[str, _Part] = {name: (_digest((machine, each)), partial(iter, [each])) for name, each in small.items()}
    for day, figures in history.days_with_readings().items():
        parts[f"readings {day}"] = _digest(figures), partial(history.readings, day)
    for each in history.limits():
        parts[f"limits {each.account.service} {each.account.name}"] = _digest(each), partial(iter, [each])
    return parts


def _digest(value: object) -> int:
    return int.from_bytes(blake2b(msgspec.json.encode(value), digest_size=7).digest())


def _reduced_to(detail: Detail, record: AnyRecord, salt: str) -> AnyRecord | None:
    """Removes from a record what this level of detail leaves out. Returns None if that is the whole record."""
    if isinstance(record, ThreadRecord) and detail is not Detail.FULL:
        record.title, record.title_rank = None, 0
    if detail is not Detail.REDACTED:
        return record

    def pseudonym(name: str) -> str:
        return name if name == DEFAULT_ACCOUNT else f"#{_digest((salt, name)) % 0x10000:04x}"

    def hidden(account: AccountName) -> AccountName:
        return replace(account, name=pseudonym(account.name))

    match record:
        case ProjectRecord():
            return None
        case SourceRecord():
            rules = [replace(r, payer=r.payer if isinstance(r.payer, int) else hidden(r.payer)) for r in record.rules]
            return replace(record, name=pseudonym(record.name), rules=rules)
        case Readings() | Limits():
            return replace(record, account=hidden(record.account))
        case ThreadRecord():
            record.project = record.remote = record.agent_type = None
            record.model = record.model and without_cloud_account(record.model)
            for call in chain.from_iterable(group.calls for group in record.groups):
                call.branch, call.model = "", without_cloud_account(call.model)
                call.used_tool = ""  # it can name the user's own server
    return record
