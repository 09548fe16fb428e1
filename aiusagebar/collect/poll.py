"""Asks the vendors for limits, side by side."""

import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial

from msgspec.structs import replace

from aiusagebar.collect.schedule import PollReason, is_due, look_again_at, must_wait, note_outcome
from aiusagebar.model.accounts import Account, PollState
from aiusagebar.model.limits import LimitReport
from aiusagebar.model.problems import Code, Problem, ProblemError
from aiusagebar.model.time import MINUTE
from aiusagebar.services.base import Exchange, SignIn
from aiusagebar.services.registry import SERVICES
from aiusagebar.settings.schema import Settings
from aiusagebar.store import readings
from aiusagebar.store.database import Store
from aiusagebar.store.polls import poll_state, save_poll_state
from aiusagebar.system.files import stamp_of
from aiusagebar.system.host import Host

# The keychain, and two requests, each at its own limit.
_GIVE_UP_SECONDS = 45


def account_is_due(store: Store, host: Host, settings: Settings, account: Account, poll_reason: PollReason) -> bool:
    if not account.live:
        return False
    stamp = stamp_of(SERVICES[account.vendor.id].sign_in_file(account, host))
    return is_due(poll_state(store.db, account.id), host.now(), settings.poll_minutes * MINUTE, poll_reason, stamp)


class Polls:
    """Starts a thread for each account, so that none can hold up another, or the scan."""

    def __init__(
        self, store: Store, host: Host, settings: Settings, accounts: Sequence[Account], poll_reason: PollReason
    ) -> None:
        self._store, self._host, self._settings, self._poll_reason = store, host, settings, poll_reason
        self._errors: list[Exception] = []
        self._threads: dict[threading.Thread, Account] = {}
        self._deadline = time.monotonic() + _GIVE_UP_SECONDS
        for account in accounts:
            if account.live and (
                account_is_due(store, host, settings, account, poll_reason) or self._under_way(account)
            ):
                asked_at = poll_state(store.db, account.id).attempted_at
                self._threads[threading.Thread(target=self._run, args=(account, asked_at), daemon=True)] = account
        for thread in self._threads:
            thread.start()

    def _under_way(self, account: Account) -> bool:
        """In another process, whose answer is worth waiting for."""
        with self._store.lock(f"poll-{account.id}", wait=False) as held:
            return not held

    def finish(self) -> None:
        for thread, account in self._threads.items():
            thread.join(max(0, self._deadline - time.monotonic()))
            if thread.is_alive():  # a server that drips its headers
                state, now = poll_state(self._store.db, account.id), self._host.now()
                note_outcome(state, Problem(Code.TIMEOUT), now, self._settings.poll_minutes * MINUTE)
                save_poll_state(self._store.db, account.id, state)
        if self._errors:
            raise self._errors[0]

    def _run(self, account: Account, asked_at: int) -> None:
        try:
            with closing(Store(self._store.path)) as store, store.lock(f"poll-{account.id}"):
                just_asked = poll_state(store.db, account.id).attempted_at != asked_at
                if account_is_due(
                    store, self._host, self._settings, account, PollReason.TIMER if just_asked else self._poll_reason
                ):
                    _poll(store, self._host, self._settings, account, self._poll_reason)
        except Exception as error:
            self._errors.append(error)


def _poll(store: Store, host: Host, settings: Settings, account: Account, poll_reason: PollReason) -> None:
    state, interval = poll_state(store.db, account.id), settings.poll_minutes * MINUTE
    state.sign_in_stamp = stamp_of(SERVICES[account.vendor.id].sign_in_file(account, host))
    if must_wait(state, host.now()):
        with suppress(ProblemError):  # the wait stays the problem to tell of
            _read_sign_in(store, host, account, state)
        save_poll_state(store.db, account.id, state)
        return
    # Only the timer will be there to try again.
    just_woken = poll_reason is PollReason.TIMER and 0 < state.attempted_at < host.now() - 2 * interval
    state.attempted_at, state.retry_at = host.now(), 0
    save_poll_state(store.db, account.id, state)  # first, so that a crash cannot turn into a stream of requests
    report, problem = None, None
    try:
        report = _ask(store, host, settings, account, state)
    except ProblemError as error:
        problem = error.problem
    now = host.now()
    note_outcome(state, problem, now, interval, just_woken)
    with store.writing() as db:
        if report is not None:
            state.retry_at = look_again_at(report.windows, now)
            readings.pull_back(db, account.id, now)
            readings.save(db, account.id, [replace(report, first_at=now, last_at=now)])
        save_poll_state(db, account.id, state)


def _read_sign_in(store: Store, host: Host, account: Account, state: PollState) -> SignIn:
    sign_in, now = SERVICES[account.vendor.id].read_sign_in(account, host), host.now()
    state.token_expires_at = sign_in.expires_at if sign_in.expires_at and 0 < sign_in.expires_at < 2 * now else None
    if sign_in.id:
        with store.writing() as db:
            if readings.note_sign_in(db, account.id, sign_in.id, now):
                state.plan = None
    state.plan = sign_in.plan or state.plan
    return sign_in


def _ask(store: Store, host: Host, settings: Settings, account: Account, state: PollState) -> LimitReport:
    service, now = SERVICES[account.vendor.id], host.now()
    sign_in = _read_sign_in(store, host, account, state)
    if sign_in.expires_at is not None and sign_in.expires_at <= now:
        raise ProblemError(Code.EXPIRED)
    if sign_in.fault:
        raise ProblemError(sign_in.fault)
    from aiusagebar.collect.http import send

    version = settings.service(account.vendor.id).client_version or service.default_client_version
    report = service.fetch(Exchange(sign_in, partial(send, host, service, sign_in), state, now, version))
    state.plan = report.plan or state.plan
    return report
