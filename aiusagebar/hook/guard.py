"""Answers one call of the hook: lets the thread go on, warns, holds it or stops it."""

import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.hook.judge import Judge
from aiusagebar.model.control import Action, Breach, Budget, Each, HookCall, HookReply, Intervention, Moment, Step, Unit
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.time import SECOND
from aiusagebar.monitor.core import Monitor
from aiusagebar.settings import budgets
from aiusagebar.store.ledger import Ledger
from aiusagebar.system.files import stamp_of
from aiusagebar.system.host import Host
from aiusagebar.tools.base import Tool

_NAP_SECONDS = 0.2
_JUDGE_AGAIN = 5 * SECOND  # during a hold, besides whenever a budget or an order changes
_REFRESH_SECONDS = 15  # how far other sessions' spending can lag while the app is not running
_REFRESH_WHILE_HELD_SECONDS = 60
_TIMEOUT_MARGIN = 0.02  # of the hook's timeout, and at least two seconds


class _Verdict(Struct, frozen=True):
    action: Action | None = None  # hold or stop
    breach: Breach | None = None
    warnings: list[Breach] = []
    repo: str | None = None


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

    def answer(self) -> HookReply:
        call = self._call
        if call.moment is Moment.BEFORE_TOOL:
            return self._before_tool()
        with self._watchdog():
            if call.moment is Moment.PERMISSION:
                self._ledger.note_permission_prompt(call.thread, self._host.now())
                return HookReply()
            if call.moment is Moment.USER_PROMPT:
                self._end_stops()
            return HookReply(for_model=self._news_of_children(call.child))

    def _end_stops(self) -> None:
        """A stop lasts until the user's next prompt."""
        for order in self._ledger.orders():
            if order.action is Action.STOP and self._call.session in (order.session, order.thread):
                self._ledger.withdraw(order)
        for done in self._ledger.interventions():
            if done.step is not Step.HELD and done.thread == self._call.session:
                self._ledger.forget(done.thread)

    def _news_of_children(self, child: str | None) -> str:
        if not (stopped := self._ledger.take_for_parent(self._call.session, child)):
            return ""
        from aiusagebar.text.control import for_parent

        return "\n".join(map(for_parent, stopped))

    def _before_tool(self) -> HookReply:
        verdict, call = self._judge(_REFRESH_SECONDS), self._call
        is_new = [each for each in verdict.warnings if self._ledger.is_first_time(each.identity)]
        warnings = [self._tell(self._done(Step.WARNED, replace(verdict, breach=each))) for each in is_new]
        if self._holds(verdict):
            verdict = self._hold(verdict)
        if verdict.action is None:
            is_root = call.thread == call.session
            return HookReply(for_user="\n".join(warnings), for_model=self._news_of_children(None) if is_root else "")
        done = self._done(Step.HOLD_EXPIRED if self._holds(verdict) else Step.STOPPED, verdict)
        self._ledger.note(done)
        if call.thread != call.session:
            self._ledger.leave_for_parent(done)
        line = self._tell(done)
        return HookReply(stop=line, for_user=line if call.thread != call.session or not self._tool.can_stop else "")

    def _holds(self, verdict: _Verdict) -> bool:
        return verdict.action is Action.HOLD or (verdict.action is Action.STOP and not self._tool.can_stop)

    def _hold(self, verdict: _Verdict) -> _Verdict:
        """Waits until the thread may go on or must stop, or until the hook's time is nearly up."""
        host, ledger, parent = self._host, self._ledger, os.getppid()
        self._held = replace(self._done(Step.HELD, verdict), pid=os.getpid())
        try:
            ledger.forget(self._call.thread)  # a hook that was killed leaves its note behind
            self._tell(self._held)
            seen, judged_at = None, host.now()
            while self._holds(verdict) and host.now() < self._deadline:
                if os.getppid() != parent:  # the shell that started us was ended, and nobody waits for an answer
                    raise SystemExit
                stamps = ledger.stamp(), stamp_of(host.budgets_path)
                if stamps != seen or abs(host.now() - judged_at) >= _JUDGE_AGAIN:
                    seen, judged_at, verdict = stamps, host.now(), self._judge(_REFRESH_WHILE_HELD_SECONDS)
                    if self._holds(verdict):
                        self._keep_noted(verdict)
                else:
                    time.sleep(_NAP_SECONDS)
        finally:
            ledger.forget(self._call.thread)
        self._held = None
        return verdict

    def _keep_noted(self, verdict: _Verdict) -> None:
        """Another hook of the same thread may have taken the note away, and the cause of the hold can change."""
        assert self._held is not None
        causes = [each.breach and each.breach.identity for each in (verdict, self._held)]
        if causes[0] != causes[1]:
            self._held = replace(self._held, breach=verdict.breach)
            self._ledger.forget(self._call.thread)
        self._ledger.note(self._held)

    def report_failed_hold(self) -> bool:
        """Says that a fault lets a thread go on that was held, or that the user has ordered held or stopped."""
        with suppress(OSError, ProblemError):
            order = self._ledger.order_for({self._call.thread, self._call.session})
            if self._held or (order and self._ledger.is_first_time(f"failed {order.thread} {order.at}")):
                self._tell(self._done(Step.HOLD_FAILED, _Verdict(repo=self._held.repo if self._held else None)))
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
        return _Verdict(action, breach, warnings, judge.repo if causes or warnings else None)

    def _refresh(self, in_force: dict[str, Budget], every_seconds: float) -> None:
        """Keeps the history fresh while the app is not running. The hook itself reads only its own session's logs."""
        if in_force and self._ledger.claim_refresh(every_seconds):
            from aiusagebar.system.shell import start_detached, usagectl_command

            needs_limits = any(each.unit is not Unit.USD or each.each is Each.WINDOW for each in in_force.values())
            start_detached([*usagectl_command(), "status", "--json", *([] if needs_limits else ["--offline"])])
            self._ledger.tidy()

    def _done(self, step: Step, verdict: _Verdict) -> Intervention:
        call, cannot_stop = self._call, verdict.action is Action.STOP and not self._tool.can_stop
        return Intervention(
            step,
            self._host.now(),
            self._tool.vendor.id,
            call.session,
            call.thread,
            verdict.repo,
            verdict.breach,
            cannot_stop,
        )

    def _tell(self, done: Intervention) -> str:
        """Notifies the user, unless this is only their own order being carried out. Returns the terminal's words."""
        from aiusagebar.monitor.control import notify
        from aiusagebar.text.control import terminal_line
        from aiusagebar.text.language import terminal_languages, use_language

        settings = self._monitor.settings
        use_language(settings.language, terminal_languages(self._host.environ))
        if done.breach is None:
            is_news = done.step in (Step.HOLD_EXPIRED, Step.HOLD_FAILED)
        else:  # once for all the threads that one breach holds or stops
            is_news = done.step is Step.HOLD_EXPIRED or self._ledger.is_first_time(
                f"{done.step} {done.breach.identity}"
            )
        if is_news:
            notify(self._host, settings, done)
        return terminal_line(done, self._host, settings.hide_names)
