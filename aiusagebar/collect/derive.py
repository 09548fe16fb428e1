"""Updates the tables that are derived from calls and events: usage sums and session summaries."""

import time
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from aiusagebar.analysis.grouping import group_by
from aiusagebar.analysis.rollup import session_row
from aiusagebar.analysis.thread_times import build_session
from aiusagebar.collect.payers import add_default_rules
from aiusagebar.collect.price_list import PriceList
from aiusagebar.collect.prices import look_up_rates
from aiusagebar.model.payers import OWN_PROVIDER
from aiusagebar.model.query import fold
from aiusagebar.model.threads import Session, StoredThread, ThreadUsage
from aiusagebar.model.time import LATEST
from aiusagebar.store import calls, pricing, projects, sessions, sources, threads, usage
from aiusagebar.store.database import WRITE_PAUSE_SECONDS, Store
from aiusagebar.store.sql import Db, set_meta
from aiusagebar.tools.registry import TOOLS

_THREADS_AT_ONCE = 300
_WRITE_SECONDS = 0.4  # well under the second for which a status line waits for the store


def update_derived(db: Db, touched: Iterable[int], changed: Mapping[int, int]) -> None:
    """Rebuilds the sums and session summaries of these threads.

    `changed` maps each thread whose calls changed to the time from which its sums must be rebuilt.
    """
    families = threads.families(db, set(threads.roots_of(db, {*touched, *changed}).values()))
    members = {thread.number: root for root, family in families.items() for thread in family}
    pricing.replace_sums(db, members, changed)
    totals = usage.thread_totals(db, members)
    summaries = [
        _summary(db, session, family, totals)
        for root, family in families.items()
        if (session := build_session(root, family, totals, LATEST))
    ]
    sessions.replace_all(db, members, summaries)


def _summary(
    db: Db, session: Session, family: list[StoredThread], totals: Mapping[int, ThreadUsage]
) -> sessions.Summary:
    project, row = None, session_row(session)
    if session.project:
        project, folder = projects.note_used(db, session.source, session.project, row.start)
        session = replace(session, project=folder)
    texts = [text for thread in family for text in (thread.title, thread.agent_type, thread.project, thread.id)]
    texts += "\n".join([totals[thread.number].branches for thread in family if thread.number in totals]).split("\n")
    search_text = fold("\n".join(dict.fromkeys(filter(None, [*texts, session.project]))))
    return sessions.Summary(session, replace(row, project=session.project), project, search_text)


def update_outdated(store: Store) -> None:
    """Rebuilds the outdated sums, in short transactions. If it is interrupted, the next scan continues."""
    while pricing.has_outdated(store.db):
        with store.writing() as db:
            deadline = time.monotonic() + _WRITE_SECONDS
            while time.monotonic() < deadline and (changed := pricing.take_outdated(db, _THREADS_AT_ONCE)):
                update_derived(db, (), changed)
        store.note_progress("scan")
        if pricing.has_outdated(store.db):
            time.sleep(WRITE_PAUSE_SECONDS)


def reprice(store: Store, prices: PriceList) -> None:
    """Looks up every rate again, which outdates all the sums."""
    rates = look_up_rates(_price_keys(store.db), prices)
    with store.writing() as db:
        pricing.replace_rates(db, rates)
        set_meta(db, "prices", prices.version)


def rebuild(db: Db, prices: PriceList) -> None:
    """Fills every derived table within the caller's transaction, as after a migration or a rescue."""
    _fill_in_providers(db)
    add_default_rules(db, {(source, provider or "") for source, provider, *_ in calls.kinds_of_calls(db)})
    pricing.replace_rates(db, look_up_rates(_price_keys(db), prices))
    set_meta(db, "prices", prices.version)
    while changed := pricing.take_outdated(db, _THREADS_AT_ONCE):
        update_derived(db, (), changed)


def _price_keys(db: Db) -> dict[tuple[str, str, str], str]:
    """Returns each model, speed and region that has been called, with its tool."""
    known = sources.tools_and_folders(db)
    return {
        (model, speed, region): known.get(source, ("", ""))[0]
        for source, _, model, speed, region in calls.kinds_of_calls(db)
    }


def _fill_in_providers(db: Db) -> None:
    """Infers a provider from the model's name for calls of format 1, which stored none."""
    known = sources.tools_and_folders(db)

    def source_and_provider(kind: tuple[int, str]) -> tuple[int, str]:
        source, model = kind
        tool = TOOLS.get(known.get(source, ("", ""))[0])
        return source, tool.provider_of_model(model) if tool else OWN_PROVIDER

    unknown = {(source, model) for source, provider, model, *_ in calls.kinds_of_calls(db) if provider is None}
    for (source, provider), kinds in group_by(unknown, source_and_provider).items():
        calls.fill_in_provider(db, source, [model for _, model in kinds], provider)
