"""Records limits that need no poll: those in a tool's cached reply, and in its status line."""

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


def correct_clock_step(store: Store, host: Host) -> None:
    """Redates figures that lie in the future, so that they do not turn live when the clock reaches them."""
    if not store.is_snapshot and clock_steps.has_stepped_back(store.db, host.now()):
        with store.writing() as db:
            clock_steps.redate_future_times(db, host.now())


def read_cached_reply(store: Store, host: Host, account: Account) -> None:
    """Saves the sign-in and the limits from the tool's own cache file, if that has changed."""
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
    if not report.windows or status_lines.was_seen(store.db, account.id, report.windows):
        return
    with store.writing() as db:
        status_lines.note_seen(db, account.id, report.windows)
        known = [window for window, _ in readings.current_windows(db, account.id)[0]]
        if fresh := fresh_windows(report.windows, known, readings.former_windows(db, account.id), report.last_at):
            save_second_hand(db, account.id, [replace(report, windows=fresh)], report.last_at)
