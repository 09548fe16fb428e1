"""Writes what has been read. Rows, offsets, readers' states and all that derives from them commit together."""

from collections.abc import Mapping

from aiusagebar.analysis.clock import build_session
from aiusagebar.analysis.pricing import price_bundles
from aiusagebar.analysis.rollup import session_row
from aiusagebar.collect.prices import rates_for
from aiusagebar.model.limits import Report
from aiusagebar.model.logs import Piece
from aiusagebar.model.time import LATEST
from aiusagebar.model.usage import Rate
from aiusagebar.settings.schema import Price
from aiusagebar.store import bundles, logs, readings, sessions, threads, usage
from aiusagebar.store.calls import CallWriter
from aiusagebar.store.database import Db, Store, set_meta

_SETTLE_AT_ONCE = 2000


def unrated(db: Db, pieces: list[Piece], services: Mapping[int, str]) -> dict[tuple[str, str], str]:
    """Models and speeds that have no rate yet, each with its service."""
    used = {
        (bundle.model, bundle.speed): piece.log.account
        for piece in pieces
        for news in piece.threads
        for bundle in news.bundles
    }
    return {key: services[used[key]] for key in used.keys() - usage.rated_models(db)}


def look_up(models: Mapping[tuple[str, str], str], own: Mapping[str, Price]) -> dict[tuple[str, str], list[Rate]]:
    return {(model, speed): rates_for(model, speed, service, own) for (model, speed), service in models.items()}


def commit(
    db: Db, pieces: list[Piece], services: Mapping[int, str], new_rates: Mapping[tuple[str, str], list[Rate]]
) -> None:
    """Within the caller's transaction."""
    usage.save_rates(db, new_rates)
    logs.save(db, pieces)
    thread_writer = threads.ThreadWriter(db)
    call_writer = CallWriter(db, thread_writer.new)
    reports: dict[int, list[Report]] = {}
    shared = threads.shared_services(db)
    for piece in pieces:
        account, edition = piece.log.account, piece.state.edition
        may_have_moved = services[account] in shared
        for news in piece.threads:
            if (
                may_have_moved
                and news.own_log
                and (moved := thread_writer.follow_move(services[account], account, news.id))
            ):
                call_writer.note_change(moved, 0)
            thread = thread_writer.merge(services[account], account, news, piece.log.number)
            if thread not in thread_writer.new:
                call_writer.drop_misread(thread, account, edition, news)
            if news.bundles:
                call_writer.merge(thread, account, edition, news)
        if piece.reports:
            reports.setdefault(account, []).extend(piece.reports)
    for account, found in reports.items():
        readings.save(db, account, found)
    _settle(db, thread_writer.touched, call_writer)


def reprice(store: Store, edition: str, own: Mapping[str, Price]) -> None:
    """Work out again all that derives from the calls and events."""
    rates = look_up(bundles.called_models(store.db), own)
    with store.writing() as db:
        usage.drop_rates(db)
        usage.save_rates(db, rates)
        everyone = usage.all_threads(db)
        for first in range(0, len(everyone), _SETTLE_AT_ONCE):
            calls = CallWriter(db)
            calls.changed = dict.fromkeys(everyone[first : first + _SETTLE_AT_ONCE], 0)
            _settle(db, set(), calls)
        set_meta(db, "prices", edition)


def _settle(db: Db, touched: set[int], calls: CallWriter) -> None:
    """Work out the sums and the sessions of these threads, and of those whose calls have changed."""
    families = threads.families(db, set(threads.roots_of(db, touched.union(calls.changed)).values()))
    members = {thread.number: root for root, family in families.items() for thread in family}
    rates = usage.rates(db)
    sums = [
        (thread, account, each)
        for thread in sorted(calls.changed)
        for account, theirs in calls.bundles_to_sum(thread).items()
        for each in price_bundles(theirs, rates)
    ]
    usage.replace_sums(db, members, calls.changed, sums)
    totals = usage.thread_totals(db, members)
    built = [session for root, family in families.items() if (session := build_session(root, family, totals, LATEST))]
    sessions.replace_all(db, members, [(session, session_row(session)) for session in built])
