"""Records the limits that come with no request of ours: a tool's cached reply, and its status line."""

from msgspec.structs import replace

from aiusagebar.analysis.repeats import fresh_windows
from aiusagebar.model.accounts import Account
from aiusagebar.model.limits import LimitReport
from aiusagebar.model.time import MINUTE
from aiusagebar.services.registry import SERVICES
from aiusagebar.store import readings, status_lines
from aiusagebar.store.accounts import get_state, set_state
from aiusagebar.store.database import Store
from aiusagebar.store.polls import forget_poll
from aiusagebar.system.files import read_small, stamp_of
from aiusagebar.system.host import Host

_LARGEST_CACHE_FILE = 64 << 20


def read_cached_reply(store: Store, host: Host, account: Account) -> None:
    service = SERVICES[account.vendor.id]
    if (path := service.cache_file(account, host)) is None:
        return
    stamp = stamp_of(path)
    if not stamp or stamp == get_state(store.db, account.id, "cache_stamp"):
        return
    try:
        signed_in, report = service.read_cache(read_small(path, _LARGEST_CACHE_FILE))
    except OSError:
        return
    with store.writing() as db:
        if signed_in and readings.note_sign_in(db, account.id, signed_in, host.now()):
            forget_poll(db, account.id)
        if report is not None and report.last_at <= host.now() + MINUTE:
            readings.save(db, account.id, [report])
        set_state(db, account.id, "cache_stamp", stamp)


def record_status_line(store: Store, account: Account, report: LimitReport) -> None:
    """An idle terminal's repeat is no news even if it differs from the figures in force: those may have fallen."""
    if not report.windows or status_lines.was_heard(store.db, account.id, report.windows):
        return
    with store.writing() as db:
        status_lines.note_heard(db, account.id, report.windows)
        known = [window for window, _ in readings.current_windows(db, account.id)[0]]
        if news := fresh_windows(report.windows, known, readings.former_windows(db, account.id), report.last_at):
            readings.save(db, account.id, [replace(report, windows=news)])
