"""Limits stay whole when they move to another sign-in, account or store."""

from contextlib import closing

from aiusagebar.model.limits import FIVE_HOURS, LimitReport, Window
from aiusagebar.model.time import HOUR, MINUTE
from aiusagebar.monitor.core import Monitor
from aiusagebar.store import readings
from aiusagebar.store.reports import save_poll
from tests.support.exchange import export, machine, records, sync
from tests.support.logs import ClaudeLog

NAMED = Window(30 * 1440, 40, None, name="Premium", by_calendar=True, has_overage=True)


def save(home, *windows, sign_in=None, plan=None):
    home.now += MINUTE
    ClaudeLog(home).reply(home.now, output=1)
    with closing(Monitor(home.host)) as monitor:
        account = monitor.accounts("claude")[0].id
        with monitor.store.writing() as db:
            if sign_in:
                readings.note_sign_in(db, account, sign_in, home.now)
            if windows:
                save_poll(db, account, LimitReport(0, 0, windows, plan=plan), home.now)


def stored(home, read):
    with closing(Monitor(home.host)) as monitor:
        return read(monitor.store.db, monitor.accounts("claude")[0].id)


def test_a_plan_is_kept_when_the_sign_in_becomes_known(home):
    save(home, Window(FIVE_HOURS, 20, home.now + HOUR), plan="Max 5x")
    save(home, sign_in="firm")
    assert stored(home, readings.plan_of) == "Max 5x"


def test_imported_readings_are_not_exported_once_the_sign_in_becomes_known(home, tmp_path):
    remote = machine(tmp_path, "server")
    save(remote, Window(FIVE_HOURS, 20, remote.now + HOUR))
    save(home)
    sync(home, remote)
    save(home, sign_in="firm")
    assert [window.used_percent for window, _ in stored(home, readings.known_windows)] == [20]
    assert "readings" in {record["kind"] for record in records(export(remote))}
    assert not {"readings", "limits"} & {record["kind"] for record in records(export(home))}


def test_a_window_keeps_its_name_when_its_account_turns_out_to_be_one_here(home, tmp_path):
    remote = machine(tmp_path, "server")
    save(remote, NAMED, sign_in="firm")
    save(home, sign_in="private")
    sync(home, remote)
    save(home, sign_in="firm")
    sync(home, remote)
    assert [window for window, _ in stored(home, readings.known_windows)] == [NAMED]


def test_a_window_that_is_newer_than_a_backup_keeps_its_name_after_a_restore(home):
    save(home)
    assert home.run("backup", home.path / "kept").code == 0
    save(home, NAMED)
    assert home.run("restore", home.path / "kept").code == 0
    assert [window for window, _ in stored(home, readings.known_windows)] == [NAMED]
