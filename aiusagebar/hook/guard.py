"""Answers one call of the hook: lets the thread go on, warns, holds it or stops it."""

import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.hook.judge import Judge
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
    from aiusagebar.hook.teller import Teller

_NAP_SECONDS = 0.2
_JUDGE_AGAIN = 5 * SECOND  # during a hold, besides whenever a budget or an order changes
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
    lack_a_price: list[str] = []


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
    def _teller(self) -> "Teller":
        from aiusagebar.hook.teller import Teller  # words are slow to load, and most calls need none

        return Teller(self._host, self._monitor.settings, self._ledger)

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
            return HookReply(for_model=self._news_of_children(call.child))

    def _end_stops(self) -> None:
        """A stop lasts until the user's next prompt. A child's lasts at least until it has been carried out."""
        ledger, session = self._ledger, self._call.session
        for order in ledger.orders():
            done = ledger.intervention(order.thread) if order.session == session else None
            if order.action is Action.STOP and (
                order.thread == session or (done and done.step is InterventionKind.STOPPED)
            ):
                ledger.withdraw(order)
        if (done := ledger.intervention(session)) and done.step is not InterventionKind.HELD:
            ledger.forget(session)

    def _news_of_children(self, child: str | None) -> str:
        if not (stopped := self._ledger.take_for_parent(self._call.session, child)):
            return ""
        from aiusagebar.text.control import for_parent

        return "\n".join(map(for_parent, stopped))

    def _before_tool(self) -> HookReply:
        verdict, call = self._judge(_REFRESH_SECONDS), self._call
        self._ledger.take_deferred_hold(call.thread)
        warnings = self._new_warnings(verdict)
        if self._holds(verdict):
            soon = self._host.now() + _HOLD_IN_SCRIPT
            verdict = self._hold(verdict, min(soon, self._deadline) if call.is_in_script else self._deadline)
        if verdict.action is None:
            is_root = call.thread == call.session
            return HookReply(for_user="\n".join(warnings), for_model=self._news_of_children(None) if is_root else "")
        if self._holds(verdict) and call.is_in_script:
            from aiusagebar.text.control import END_YOUR_TURN

            self._ledger.defer_hold(call.thread)
            return HookReply(stop=END_YOUR_TURN, for_user=self._teller.line(self._done(InterventionKind.HELD, verdict)))
        line = self._end(verdict)
        return HookReply(stop=line, for_user=line if call.thread != call.session or not self._tool.can_stop else "")

    def _at_turn_end(self) -> HookReply:
        """Holds a thread that could not be held at its tool call, and then sends it back to work."""
        if not self._ledger.take_deferred_hold(self._call.thread):
            return HookReply()
        from aiusagebar.text.control import HOLD_IS_OVER

        if self._holds(verdict := self._judge(_REFRESH_SECONDS)):
            verdict = self._hold(verdict, self._deadline)
        return HookReply(go_on=HOLD_IS_OVER) if verdict.action is None else HookReply(for_user=self._end(verdict))

    def _new_warnings(self, verdict: _Verdict) -> list[str]:
        is_first_time = self._ledger.is_first_time
        breaches = [each for each in verdict.warnings if is_first_time(each.identity)]
        lines = [
            self._teller.tell(self._done(InterventionKind.WARNED, replace(verdict, breach=each))) for each in breaches
        ]
        unpriced = [name for name in verdict.lack_a_price if is_first_time(f"unpriced {name} {verdict.session}")]
        return lines + [self._teller.unpriced_line(name) for name in unpriced]

    def _end(self, verdict: _Verdict) -> str:
        """Notes that the thread's turn ends here, and returns why."""
        done = self._done(InterventionKind.HOLD_EXPIRED if self._holds(verdict) else InterventionKind.STOPPED, verdict)
        self._ledger.note(done)
        if done.thread != done.session:
            self._ledger.leave_for_parent(done)
        return self._teller.tell(done)

    def _holds(self, verdict: _Verdict) -> bool:
        return verdict.action is Action.HOLD or (verdict.action is Action.STOP and not self._tool.can_stop)

    def _hold(self, verdict: _Verdict, deadline: float) -> _Verdict:
        """Waits until the thread may go on or must stop, or until the deadline."""
        host, ledger, parent = self._host, self._ledger, os.getppid()
        ledger.forget(self._call.thread)  # a hook that was killed leaves its note behind
        try:
            self._keep_noted(verdict)
            seen, judged_at = None, host.now()
            while self._holds(verdict) and host.now() < deadline:
                if os.getppid() != parent or output_is_closed():  # nobody waits for an answer
                    raise SystemExit
                stamps = ledger.stamp(), stamp_of(host.budgets_path)
                if stamps != seen or abs(host.now() - judged_at) >= _JUDGE_AGAIN:
                    seen, judged_at, verdict = stamps, host.now(), self._judge(_REFRESH_WHILE_HELD_SECONDS)
                    if self._holds(verdict):
                        self._keep_noted(verdict)
                else:
                    time.sleep(_NAP_SECONDS)
        finally:
            if self._holds(verdict) and self._held:  # the note stays, so that a release can excuse its causes
                ledger.note(replace(self._held, pid=0))
            else:
                ledger.forget(self._call.thread)
        self._held = None
        return verdict

    def _keep_noted(self, verdict: _Verdict) -> None:
        """The causes of a hold can change, and another hook of the same thread may have ended its note."""
        held, noted = self._done(InterventionKind.HELD, verdict), self._ledger.intervention(self._call.thread)
        if self._held is None or self._held.causes != held.causes or bool(self._held.breach) != bool(held.breach):
            self._held, noted = replace(held, pid=os.getpid()), None
            self._teller.tell(self._held)
        if noted is None or not noted.pid:
            self._ledger.note(self._held)

    def report_failed_hold(self) -> bool:
        """Says that a fault lets a thread go on that was held, or that the user has ordered held or stopped."""
        with suppress(OSError, ProblemError):
            order = self._ledger.order_for({self._call.thread, self._call.session})
            if self._held or (order and self._ledger.is_first_time(f"failed {order.thread} {order.at}")):
                self._teller.tell(
                    self._done(InterventionKind.HOLD_FAILED, _Verdict(repo=self._held.repo if self._held else None))
                )
                return True
        return False

    def _judge(self, refresh_seconds: float) -> _Verdict:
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
        judge = Judge(self._monitor, self._tool, self._call)
        order, excused = self._ledger.order_for(judge.ids), self._ledger.excused(judge.ids)
        breaches = [each for each in judge.breaches(in_force) if each.identity not in excused]
        causes: list[tuple[Action, Breach | None]] = [(order.action, None)] if order else []
        causes += [(each.budget.action, each) for each in breaches if each.budget.action is not Action.WARN]
        action, breach = max(causes, key=lambda cause: cause[0] is Action.STOP, default=(None, None))
        warnings = [each for each in breaches if each.budget.action is Action.WARN]
        repo, identities = (
            judge.repo if causes or warnings else None,
            tuple(each.identity for _, each in causes if each),
        )
        return _Verdict(action, breach, warnings, repo, judge.root_id, identities, judge.lack_a_price)

    def _refresh(self, in_force: dict[str, Budget], every_seconds: float) -> None:
        """Keeps the history fresh while the app is not running. The hook itself reads only its own session's logs."""
        if not self._ledger.claim_refresh(every_seconds):
            return
        self._ledger.tidy(self._host.now())
        if in_force:
            from aiusagebar.system.shell import start_detached, usagectl_command

            needs_limits = any(
                each.unit is not Unit.USD or each.each is BudgetScope.WINDOW for each in in_force.values()
            )
            start_detached([*usagectl_command(), "status", "--json", *([] if needs_limits else ["--offline"])])

    def _done(self, step: InterventionKind, verdict: _Verdict) -> Intervention:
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
