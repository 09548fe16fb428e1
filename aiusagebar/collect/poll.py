"""Polls the vendors for limits, with all accounts in parallel."""

import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial

from msgspec.structs import replace

from aiusagebar.collect.heartbeat import BEAT_SECONDS, SILENCE_SECONDS, Heartbeat
from aiusagebar.collect.schedule import TRANSIENT, PollReason, is_due, is_rate_limited, note_outcome, reset_poll_at
from aiusagebar.collect.sign_ins import read_sign_in, sign_in_file
from aiusagebar.model.accounts import Account
from aiusagebar.model.limits import LimitReport
from aiusagebar.model.problems import Code, Problem, ProblemError
from aiusagebar.model.time import MINUTE
from aiusagebar.services.base import PollContext, SignIn, SignInContext
from aiusagebar.services.registry import SERVICES
from aiusagebar.settings.schema import Settings
from aiusagebar.store import readings
from aiusagebar.store.database import Store
from aiusagebar.store.polls import poll_state, save_poll_state
from aiusagebar.store.reports import confirm_poll, save_poll
from aiusagebar.system.files import stamp_of
from aiusagebar.system.host import Host
from aiusagebar.system.secrets import TYPING_SECONDS

# Enough for a keychain lookup and two requests that each take their full timeout.
_GIVE_UP_SECONDS = 45


def account_is_due(store: Store, host: Host, settings: Settings, account: Account, poll_reason: PollReason) -> bool:
    if not account.live:
        return False
    stamp = stamp_of(sign_in_file(account, host))
    return is_due(poll_state(store.db, account.id), host.now(), settings.poll_minutes * MINUTE, poll_reason, stamp)


class Polls:
    """Starts a thread for each account, so that none can hold up another, or the scan."""

    def __init__(
        self, store: Store, host: Host, settings: Settings, accounts: Sequence[Account], poll_reason: PollReason
    ) -> None:
        self._store, self._host, self._settings, self._poll_reason = store, host, settings, poll_reason
        self._errors: list[Exception] = []
        self._threads: dict[threading.Thread, Account] = {}
        self._got_lock: set[int] = set()
        self._answers: list[tuple[Account, LimitReport]] = []
        for account in accounts:
            if account.live and (
                account_is_due(store, host, settings, account, poll_reason) or self._is_polled_elsewhere(account)
            ):
                asked_at = poll_state(store.db, account.id).attempted_at
                self._threads[threading.Thread(target=self._run, args=(account, asked_at), daemon=True)] = account
        for thread in self._threads:
            thread.start()

    def _is_polled_elsewhere(self, account: Account) -> bool:
        """Returns whether another process is polling the account. Its answer is worth waiting for."""
        with self._store.lock(lock_name(account), wait=False) as held:
            return not held

    def finish(self) -> None:
        """Waits for the polls, and records a problem for any that takes too long."""
        seconds_left = _GIVE_UP_SECONDS + (TYPING_SECONDS if self._poll_reason is PollReason.REFRESH else 0)
        for thread, account in self._threads.items():
            while thread.is_alive() and seconds_left > 0:
                thread.join(BEAT_SECONDS)
                seconds_left -= BEAT_SECONDS  # counted in steps, so that time spent suspended does not count
            if thread.is_alive():  # a server sends its headers slowly, or another process has a dialog open
                self._give_up(self._store, account)
        for account, report in self._answers:
            confirm_poll(self._store.db, account.id, report)
        if self._errors:
            raise self._errors[0]

    def _run(self, account: Account, asked_at: int) -> None:
        name = lock_name(account)
        try:
            with closing(Store(self._store.path)) as store, store.lock(name, SILENCE_SECONDS) as held:
                if not held:
                    self._give_up(store, account)
                    return
                self._got_lock.add(account.id)
                just_asked = poll_state(store.db, account.id).attempted_at != asked_at
                reason = PollReason.TIMER if just_asked else self._poll_reason
                if account_is_due(store, self._host, self._settings, account, reason):
                    with Heartbeat(partial(store.note_progress, name)) as heartbeat:
                        report = _poll(store, self._host, self._settings, account, self._poll_reason, heartbeat)
                    if report:
                        self._answers.append((account, report))
        except Exception as error:
            self._errors.append(error)

    def _give_up(self, store: Store, account: Account) -> None:
        if account.id in self._got_lock:
            problem = Problem(Code.TIMEOUT)
        else:
            problem = Problem(Code.POLL_HELD, str(store.holder(lock_name(account)) or "?"))
        with store.writing() as db:
            state, now = poll_state(db, account.id), self._host.now()
            if not is_rate_limited(state, now):  # otherwise keep reporting the 429
                state.attempted_at = now
                note_outcome(state, problem, now, self._settings.poll_minutes * MINUTE)
                save_poll_state(db, account.id, state)


def lock_name(account: Account) -> str:
    return f"poll-{account.id}"


def _poll(
    store: Store, host: Host, settings: Settings, account: Account, poll_reason: PollReason, heartbeat: Heartbeat
) -> LimitReport | None:
    """Polls the account, and returns the report that it has saved, if any."""
    state, interval = poll_state(store.db, account.id), settings.poll_minutes * MINUTE
    state.sign_in_stamp = stamp_of(sign_in_file(account, host))
    lookup = SignInContext(state, may_prompt=poll_reason is PollReason.REFRESH)
    if is_rate_limited(state, host.now()):
        with suppress(ProblemError):  # keep reporting the 429
            _read_sign_in(store, host, account, lookup)
        save_poll_state(store.db, account.id, state)
        return None
    # After a wake from sleep, a first network failure is retried silently. Only a timer's poll can do that.
    just_woken = poll_reason is PollReason.TIMER and 0 < state.attempted_at < host.now() - 2 * interval
    state.attempted_at, state.retry_at = host.now(), 0
    save_poll_state(store.db, account.id, state)  # first, so that a crash cannot turn into a stream of requests
    report, problem = _try_asking(store, host, settings, account, lookup)
    if heartbeat.was_suspended and (problem is None or problem.code in TRANSIENT):
        # An answer from before the pause would be saved as new, and a timeout would be blamed on the vendor.
        report, problem = _try_asking(store, host, settings, account, lookup)
    now = host.now()
    note_outcome(state, problem, now, interval, just_woken)
    with store.writing() as db:
        if report is not None:
            state.retry_at = reset_poll_at(report.windows, now)
            save_poll(db, account.id, report, now)
        save_poll_state(db, account.id, state)
    return report and replace(report, first_at=now, last_at=now)


def _read_sign_in(store: Store, host: Host, account: Account, lookup: SignInContext) -> SignIn:
    sign_in = read_sign_in(account, host, lookup)
    state, now = lookup.state, host.now()
    state.token_expires_at = sign_in.expires_at if sign_in.expires_at and 0 < sign_in.expires_at < 2 * now else None
    if sign_in.id:
        with store.writing() as db:
            if readings.note_sign_in(db, account.id, sign_in.id, now):
                state.plan = state.balance = None
    state.plan = sign_in.plan or state.plan
    return sign_in


def _try_asking(
    store: Store, host: Host, settings: Settings, account: Account, lookup: SignInContext
) -> tuple[LimitReport | None, Problem | None]:
    try:
        return _ask(store, host, settings, account, lookup), None
    except ProblemError as error:
        return None, error.problem


def _ask(store: Store, host: Host, settings: Settings, account: Account, lookup: SignInContext) -> LimitReport:
    sign_in = _read_sign_in(store, host, account, lookup)
    service, state, now = SERVICES[account.vendor.id], lookup.state, host.now()
    if sign_in.expires_at is not None and sign_in.expires_at <= now:
        raise ProblemError(Code.EXPIRED)
    if sign_in.fault:
        raise ProblemError(sign_in.fault)
    from aiusagebar.collect.http import send

    version = settings.service(account.vendor.id).client_version or service.default_client_version
    report = service.fetch(PollContext(sign_in, partial(send, host, service, sign_in), state, now, version))
    state.plan = report.plan or state.plan
    if report.balance is not None:
        if max(0, report.balance) < settings.alerts.credits_usd <= (state.balance or 0):
            state.ran_low_at = now
        state.balance, state.balance_at = report.balance, now
    return report
