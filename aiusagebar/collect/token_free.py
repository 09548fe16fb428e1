"""Records the limits that come with no request of ours: a tool's cached reply, and its status line."""

from msgspec.structs import replace

from aiusagebar.analysis.status_line_input import fresh_windows
from aiusagebar.model.accounts import Account
from aiusagebar.model.limits import LimitReport
from aiusagebar.services.registry import SERVICES
from aiusagebar.store import clock_steps, readings, status_lines
from aiusagebar.store.accounts import get_state, set_state
from aiusagebar.store.database import Store
from aiusagebar.store.polls import forget_poll
from aiusagebar.store.reports import save_second_hand
from aiusagebar.system.files import read_small, stamp_of
from aiusagebar.system.host import Host

_LARGEST_CACHE_FILE = 64 << 20


def allow_for_clock(store: Store, host: Host) -> None:
    """Takes figures out of the future, so that they do not turn live when the clock reaches them."""
    if not store.is_snapshot and clock_steps.has_stepped_back(store.db, host.now()):
        with store.writing() as db:
            clock_steps.pull_back(db, host.now())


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
        if report is not None:
            save_second_hand(db, account.id, [report], host.now())
        set_state(db, account.id, "cache_stamp", stamp)


def record_status_line(store: Store, account: Account, report: LimitReport) -> None:
    """Saves what is new in a status line. Input seen before is ignored: idle terminals resend stale figures."""
    if not report.windows or status_lines.was_heard(store.db, account.id, report.windows):
        return
    with store.writing() as db:
        status_lines.note_heard(db, account.id, report.windows)
        known = [window for window, _ in readings.current_windows(db, account.id)[0]]
        if news := fresh_windows(report.windows, known, readings.former_windows(db, account.id), report.last_at):
            save_second_hand(db, account.id, [replace(report, windows=news)], report.last_at)
