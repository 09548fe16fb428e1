"""Checks the vendors' status pages, if the user has asked for that. No request carries a sign-in."""

import threading
import time
from collections.abc import Sequence

from msgspec.structs import replace

from aiusagebar.model.accounts import Account
from aiusagebar.model.outages import Health, PageReading, PageState, StatusPage
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.time import HOUR, MINUTE
from aiusagebar.services.registry import SERVICES
from aiusagebar.settings.schema import Settings
from aiusagebar.store.database import Store
from aiusagebar.store.sql import Db
from aiusagebar.store.status_pages import page_state, save_page_state
from aiusagebar.system.host import Host

_SHORTEST_INTERVAL = 5 * MINUTE
_GIVE_UP_SECONDS = 12


def _interval(settings: Settings) -> int:
    return max(_SHORTEST_INTERVAL, settings.poll_minutes * MINUTE)


def _page_of(settings: Settings, account: Account) -> StatusPage | None:
    """Returns the status page to check, if any. A service that still needs the user's consent gets no request."""
    is_allowed = settings.service(account.vendor.id).live or (account.has_folder and not account.vendor.needs_consent)
    return SERVICES[account.vendor.id].status_page if settings.check_outages and is_allowed else None


def outage_of(db: Db, settings: Settings, account: Account, now: int) -> PageReading | None:
    """Returns what the account's status page says now, or None if that is not checked."""
    if (page := _page_of(settings, account)) is None:
        return None
    reading = page_state(db, account.vendor.id, page).reading
    is_recent = reading.at is not None and abs(now - reading.at) <= 3 * _interval(settings)
    return reading if is_recent else PageReading(page.host, Health.UNKNOWN, (), reading.at)


def due_pages(db: Db, settings: Settings, accounts: Sequence[Account], now: int) -> dict[str, StatusPage]:
    """Returns, by service, the pages that are to be checked now."""
    pages = {account.vendor.id: page for account in accounts if (page := _page_of(settings, account))}
    states = {service: page_state(db, service, page) for service, page in pages.items()}
    return {
        service: pages[service]
        for service, state in states.items()
        if not -MINUTE <= now - state.attempted_at < max(state.wait, _interval(settings))
    }


class OutageChecks:
    """Starts a thread for each page that is due, beside the polls and the scan."""

    def __init__(self, store: Store, host: Host, settings: Settings, accounts: Sequence[Account]) -> None:
        self._store, self._host = store, host
        self._states: dict[str, PageState] = {}
        self._threads = []
        if not due_pages(store.db, settings, accounts, host.now()):
            return
        with store.writing() as db:  # noted first, so that neither another process nor a crash repeats the request
            for service, page in due_pages(db, settings, accounts, host.now()).items():
                before = page_state(db, service, page)
                wait_if_it_fails = min(HOUR, max(_SHORTEST_INTERVAL, 2 * before.wait))
                state = replace(before, attempted_at=host.now(), wait=wait_if_it_fails)
                save_page_state(db, service, state)
                self._threads.append(threading.Thread(target=self._check, args=(service, page, state), daemon=True))
        for thread in self._threads:
            thread.start()

    def _check(self, service: str, page: StatusPage, state: PageState) -> None:
        from aiusagebar.collect.http import read_status_page
        from aiusagebar.services.status_pages import PATH, read_page

        try:
            reading = read_page(read_status_page(self._host, page, PATH), page, self._host.now())
            self._states[service] = replace(state, reading=reading, wait=0)
        except ProblemError as error:
            if error.problem.code is Code.RATE_LIMITED:
                asked_for = (error.problem.retry_at or 0) - state.attempted_at
                self._states[service] = replace(state, wait=max(state.wait, asked_for))

    def finish(self) -> None:
        """Waits a little for the answers, and saves those that have come."""
        deadline = time.monotonic() + _GIVE_UP_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        if states := dict(self._states):
            with self._store.writing() as db:
                for service, state in states.items():
                    save_page_state(db, service, state)
