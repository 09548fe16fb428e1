"""Answers one call of the hook: lets the thread go on, warns, holds it or stops it."""

import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.hook.budget_checker import BudgetChecker
from aiusagebar.model.control import (
    Action,
    Breach,
    Budget,
    BudgetScope,
    HookCall,
    HookEvent,
    HookReply,
    Intervention,
    InterventionKind,
    Unit,
)
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.time import SECOND
from aiusagebar.monitor.core import Monitor
from aiusagebar.settings import budgets
from aiusagebar.store.ledger import Ledger
from aiusagebar.system.files import stamp_of
from aiusagebar.system.host import Host
from aiusagebar.system.streams import output_is_closed
from aiusagebar.tools.base import Tool

if TYPE_CHECKING:
    from aiusagebar.hook.notifier import Notifier

_SLEEP_SECONDS = 0.2
_RECHECK_EVERY = 5 * SECOND  # during a hold, besides whenever a budget or an order changes
_HOLD_IN_SCRIPT = 8 * SECOND  # a script gives its model a turn after 10 to 30 seconds
_REFRESH_SECONDS = 15  # how far other sessions' spending can lag while the app is not running
_REFRESH_WHILE_HELD_SECONDS = 60
_TIMEOUT_MARGIN = 0.02  # of the hook's timeout, and at least two seconds


class _Verdict(Struct, frozen=True):
    action: Action | None = None  # hold or stop
    breach: Breach | None = None
    warnings: list[Breach] = []
    repo: str | None = None
    session: str | None = None  # the root's id: a teammate is a session to its tool, and a child to us
    causes: tuple[str, ...] = ()
    partly_priced_budgets: list[str] = []


class Guard:
    def __init__(
        self,
        host: Host,
        ledger: Ledger,
        tool: Tool,
        call: HookCall,
        timeout_seconds: float,
        watchdog: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._host, self._ledger, self._tool, self._call, self._watchdog = host, ledger, tool, call, watchdog
        self._deadline = host.now() + (timeout_seconds - max(2, _TIMEOUT_MARGIN * timeout_seconds)) * SECOND
        self._held: Intervention | None = None

    @cached_property
    def _monitor(self) -> Monitor:
        return Monitor(self._host, wait_seconds=0.5, may_migrate=False)

    @property
    def _notifier(self) -> "Notifier":
        from aiusagebar.hook.notifier import Notifier  # translations are slow to load, and rarely needed

        return Notifier(self._host, self._monitor.settings, self._ledger)

    def answer(self) -> HookReply:
        call = self._call
        if call.moment is HookEvent.BEFORE_TOOL:
            return self._before_tool()
        if call.moment is HookEvent.TURN_END:
            return self._at_turn_end()
        with self._watchdog():
            if call.moment is HookEvent.PERMISSION:
                self._ledger.note_permission_prompt(call.thread, self._host.now())
                return HookReply()
            if call.moment is HookEvent.USER_PROMPT:
                self._ledger.take_deferred_hold(call.thread)
                self._end_stops()
            return HookReply(for_model=self._stopped_children_notice(call.child))

    def _end_stops(self) -> None:
        """Withdraws the session's stop orders at the user's next prompt. A child's stays until it is carried out."""
        ledger, session = self._ledger, self._call.session
        for order in ledger.orders():
            intervention = ledger.intervention(order.thread) if order.session == session else None
            if order.action is Action.STOP and (
                order.thread == session or (intervention and intervention.step is InterventionKind.STOPPED)
            ):
                ledger.withdraw(order)
        if (intervention := ledger.intervention(session)) and intervention.step is not InterventionKind.HELD:
            ledger.forget(session)

    def _stopped_children_notice(self, child: str | None) -> str:
        if not (stopped := self._ledger.take_for_parent(self._call.session, child)):
            return ""
        from aiusagebar.text.control import for_parent

        return "\n".join(map(for_parent, stopped))

    def _before_tool(self) -> HookReply:
        verdict, call = self._check(_REFRESH_SECONDS), self._call
        self._ledger.take_deferred_hold(call.thread)
        warnings = self._new_warnings(verdict)
        if self._must_hold(verdict):
            soon = self._host.now() + _HOLD_IN_SCRIPT
            verdict = self._hold(verdict, min(soon, self._deadline) if call.is_in_script else self._deadline)
        if verdict.action is None:
            is_root = call.thread == call.session
            return HookReply(
                for_user="\n".join(warnings), for_model=self._stopped_children_notice(None) if is_root else ""
            )
        if self._must_hold(verdict) and call.is_in_script:
            from aiusagebar.text.control import END_YOUR_TURN

            self._ledger.defer_hold(call.thread)
            return HookReply(
                stop=END_YOUR_TURN, for_user=self._notifier.line(self._intervention(InterventionKind.HELD, verdict))
            )
        line = self._end_turn(verdict)
        return HookReply(stop=line, for_user=line if call.thread != call.session or not self._tool.can_stop else "")

    def _at_turn_end(self) -> HookReply:
        """Holds a thread that could not be held at its tool call, and then sends it back to work."""
        if not self._ledger.take_deferred_hold(self._call.thread):
            return HookReply()
        from aiusagebar.text.control import HOLD_IS_OVER

        if self._must_hold(verdict := self._check(_REFRESH_SECONDS)):
            verdict = self._hold(verdict, self._deadline)
        return HookReply(go_on=HOLD_IS_OVER) if verdict.action is None else HookReply(for_user=self._end_turn(verdict))

    def _new_warnings(self, verdict: _Verdict) -> list[str]:
        is_first_time = self._ledger.is_first_time
        breaches = [each for each in verdict.warnings if is_first_time(each.identity)]
        lines = [
            self._notifier.announce(self._intervention(InterventionKind.WARNED, replace(verdict, breach=each)))
            for each in breaches
        ]
        unpriced = [
            name for name in verdict.partly_priced_budgets if is_first_time(f"unpriced {name} {verdict.session}")
        ]
        return lines + [self._notifier.unpriced_line(name) for name in unpriced]

    def _end_turn(self, verdict: _Verdict) -> str:
        """Records that the hook ends the thread's turn, and returns the message that says why."""
        intervention = self._intervention(
            InterventionKind.HOLD_EXPIRED if self._must_hold(verdict) else InterventionKind.STOPPED, verdict
        )
        self._ledger.note(intervention)
        if intervention.thread != intervention.session:
            self._ledger.leave_for_parent(intervention)
        return self._notifier.announce(intervention)

    def _must_hold(self, verdict: _Verdict) -> bool:
        return verdict.action is Action.HOLD or (verdict.action is Action.STOP and not self._tool.can_stop)

    def _hold(self, verdict: _Verdict, deadline: float) -> _Verdict:
        """Waits until the thread may go on or must stop, or until the deadline."""
        host, ledger, parent = self._host, self._ledger, os.getppid()
        ledger.forget(self._call.thread)  # a hook that was killed leaves its note behind
        try:
            self._record_hold(verdict)
            seen, judged_at = None, host.now()
            while self._must_hold(verdict) and host.now() < deadline:
                if os.getppid() != parent or output_is_closed():  # nobody waits for an answer
                    raise SystemExit
                stamps = ledger.stamp(), stamp_of(host.budgets_path)
                if stamps != seen or abs(host.now() - judged_at) >= _RECHECK_EVERY:
                    seen, judged_at, verdict = stamps, host.now(), self._check(_REFRESH_WHILE_HELD_SECONDS)
                    if self._must_hold(verdict):
                        self._record_hold(verdict)
                else:
                    time.sleep(_SLEEP_SECONDS)
        finally:
            if self._must_hold(verdict) and self._held:  # the note stays, so that a release can excuse its causes
                ledger.note(replace(self._held, pid=0))
            else:
                ledger.forget(self._call.thread)
        self._held = None
        return verdict

    def _record_hold(self, verdict: _Verdict) -> None:
        """Records and announces a hold, and renews the record if its causes changed or another hook ended it."""
        held, noted = self._intervention(InterventionKind.HELD, verdict), self._ledger.intervention(self._call.thread)
        if self._held is None or self._held.causes != held.causes or bool(self._held.breach) != bool(held.breach):
            self._held, noted = replace(held, pid=os.getpid()), None
            self._notifier.announce(self._held)
        if noted is None or not noted.pid:
            self._ledger.note(self._held)

    def report_failed_hold(self) -> bool:
        """Notifies the user if a fault lets a held or stopped thread go on. Returns whether it did."""
        with suppress(OSError, ProblemError):
            order = self._ledger.order_for({self._call.thread, self._call.session})
            if self._held or (order and self._ledger.is_first_time(f"failed {order.thread} {order.at}")):
                verdict = _Verdict(repo=self._held.repo if self._held else None)
                self._notifier.announce(self._intervention(InterventionKind.HOLD_FAILED, verdict))
                return True
        return False

    def _check(self, refresh_seconds: float) -> _Verdict:
        """Checks the thread against the current orders and budgets."""
        with self._watchdog():
            monitor = self._monitor
            monitor.reload_settings()
            if mistake := monitor.settings_problem:
                raise ProblemError(mistake.code, mistake.detail, mistake.path)
            in_force = budgets.load(self._host.budgets_path)
            if not os.path.exists(self._host.store_path):
                self._refresh(in_force, refresh_seconds)
                raise ProblemError(Code.STORE_MISSING)
            verdict = monitor.attempt(lambda: self._verdict(in_force))
            self._refresh(in_force, refresh_seconds)
            return verdict

    def _verdict(self, in_force: dict[str, Budget]) -> _Verdict:
        if not self._monitor.store.is_current:
            raise ProblemError(Code.STORE_OLDER)
        checker = BudgetChecker(self._monitor, self._tool, self._call)
        order, excused = self._ledger.order_for(checker.ids), self._ledger.excused(checker.ids)
        breaches = [each for each in checker.breaches(in_force) if each.identity not in excused]
        causes: list[tuple[Action, Breach | None]] = [(order.action, None)] if order else []
        causes += [(each.budget.action, each) for each in breaches if each.budget.action is not Action.WARN]
        action, breach = max(causes, key=lambda cause: cause[0] is Action.STOP, default=(None, None))
        warnings = [each for each in breaches if each.budget.action is Action.WARN]
        repo, identities = (
            checker.repo if causes or warnings else None,
            tuple(each.identity for _, each in causes if each),
        )
        return _Verdict(action, breach, warnings, repo, checker.root_id, identities, checker.partly_priced_budgets)

    def _refresh(self, in_force: dict[str, Budget], every_seconds: float) -> None:
        """Starts a background scan, to keep the history fresh without the app. The hook reads only its own session."""
        if not self._ledger.claim_refresh(every_seconds):
            return
        self._ledger.tidy(self._host.now())
        if in_force:
            from aiusagebar.system.shell import start_detached, usagectl_command

            needs_limits = any(
                each.unit is not Unit.USD or each.each is BudgetScope.WINDOW for each in in_force.values()
            )
            start_detached([*usagectl_command(), "status", "--json", *([] if needs_limits else ["--offline"])])

    def _intervention(self, step: InterventionKind, verdict: _Verdict) -> Intervention:
        call, cannot_stop = self._call, verdict.action is Action.STOP and not self._tool.can_stop
        return Intervention(
            step,
            self._host.now(),
            self._tool.vendor.id,
            verdict.session or call.session,
            call.thread,
            verdict.repo,
            verdict.breach,
            cannot_stop,
            causes=verdict.causes,
        )
