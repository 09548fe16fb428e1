"""Finds the budgets that a thread has reached, from the history and from what its session has logged since."""

import os
from collections.abc import Mapping
from functools import cached_property

from msgspec.structs import replace

from aiusagebar.hook.unsaved import UnsavedCall, unsaved_calls
from aiusagebar.model.accounts import Account
from aiusagebar.model.control import Breach, Budget, BudgetScope, HookCall, Unit
from aiusagebar.model.limits import Gauge
from aiusagebar.model.paths import folder_identity
from aiusagebar.model.payers import PAYER_KEYS, UNKNOWN
from aiusagebar.model.query import MAIN_AGENT, Query, fold
from aiusagebar.model.sources import Source
from aiusagebar.model.time import MINUTE, Period, day_of, last_days
from aiusagebar.model.usage import ASIDE, WEIGHT_DOLLARS
from aiusagebar.monitor.accounts import folder_in_force
from aiusagebar.monitor.core import Monitor
from aiusagebar.store import spending, threads
from aiusagebar.store.accounts import get_state
from aiusagebar.store.sources import named_elsewhere
from aiusagebar.store.spending import KnownThread, LastCall, Spent
from aiusagebar.tools.base import Tool

_SAME_WINDOW = 10 * MINUTE  # a window's reset time strays a little between readings


class BudgetChecker:
    """Checks one thread at one moment. It computes only what the current budgets need."""

    def __init__(self, monitor: Monitor, tool: Tool, call: HookCall) -> None:
        self._monitor, self._tool, self._call, self._db = monitor, tool, call, monitor.store.db
        self._now, tool_id = monitor.host.now(), tool.vendor.id
        self._number = spending.thread_number(self._db, tool_id, call.thread)
        start = self._number or spending.thread_number(self._db, tool_id, call.session)
        # A teammate is a session to its tool, and a child to us.
        self._root = threads.roots_of(self._db, [start])[start] if start else None
        self.root_id, self._stored_repo = (
            spending.id_and_repo(self._db, self._root) if self._root else (call.session, None)
        )
        self.ids = {call.thread, call.session, self.root_id, *(spending.ids_above(self._db, start) if start else ())}
        self.partly_priced_budgets: list[str] = []  # budgets in dollars whose sums leave out calls with no price
        self._whole_session = False

    def breaches(self, budgets: Mapping[str, Budget]) -> list[Breach]:
        relevant = {name: budget for name, budget in budgets.items() if self._covers_thread(budget)}
        self._whole_session = any(
            each.each is not BudgetScope.CHILD and each.percent is None for each in relevant.values()
        )
        if not relevant:
            return []
        self._pairs, self._accounts, self._sources  # noqa: B018 - these can write, which must not begin inside a read
        with self._monitor.store.reading():
            found = (self._breach(name, budget) for name, budget in relevant.items() if self._covers_last_call(budget))
            return [breach for breach in found if breach]

    # Which budgets apply

    @cached_property
    def _pairs(self) -> list[tuple[Account, Source]]:
        return self._monitor.configured()

    @cached_property
    def _accounts(self) -> list[Account]:
        return self._monitor.accounts(past=True)

    @cached_property
    def _sources(self) -> list[Source]:
        return self._monitor.local_sources()

    @cached_property
    def _own_folder(self) -> tuple[Account, Source] | None:
        """The account and source whose folder has the thread's log; None if its service is switched off."""
        log, in_force = os.path.realpath(self._call.transcript), folder_in_force(self._tool, self._monitor.host)[0]
        pairs = [pair for pair in self._pairs if pair[1].tool.id == self._tool.vendor.id]
        inside = [pair for pair in pairs if log.startswith(pair[1].folder + os.sep)]
        return next(iter(inside or [pair for pair in pairs if pair[1].folder == in_force] or pairs), None)

    @cached_property
    def repo(self) -> str | None:
        if self._stored_repo or not self._call.project:
            return self._stored_repo
        from aiusagebar.collect.repos import repo_of

        return repo_of(
            self._db, self._monitor.host, self._monitor.settings.look_in_protected_folders, self._call.project
        )

    @property
    def _is_child(self) -> bool:
        return self._call.thread != self.root_id

    def _covers_thread(self, budget: Budget) -> bool:
        if self._own_folder is None or (budget.each is BudgetScope.CHILD and not self._is_child):
            return False
        source, repos = self._own_folder[1], [each.lower() for each in budget.except_repo]
        return (
            budget.tool in (None, source.tool.id)
            and budget.account in (None, source.name)
            and budget.machine in (None, source.machine)
            and (budget.repo is None or budget.repo.lower() == (self.repo or "").lower())
            and not (repos and (self.repo or "").lower() in repos)
            and (budget.project is None or folder_identity(budget.project) == folder_identity(self._project))
            and (budget.search is None or spending.has_text(self._db, self._root or 0, fold(budget.search)))
        )

    @property
    def _project(self) -> str:
        """The folder in which the session began. The tool names the one that it is in now."""
        from aiusagebar.store.sessions import headings

        return (self._root and headings(self._db, [self._root])[self._root].project) or self._call.project

    def _covers_last_call(self, budget: Budget) -> bool:
        """Tells whether the budget's filters match the thread's last call, such as the model that it is using."""
        last = self._last_call
        return self._matches(budget, self._agent_of(self._call.thread), last.model, last.branch, self._payer)

    def _matches(self, budget: Budget, agent: str | None, model: str, branch: str, payer: int) -> bool:
        return (
            budget.agent in (None, agent)
            and budget.model in (None, model)
            and budget.branch in (None, branch)
            and (budget.payer is None or payer in self._payers_named(budget.payer))
        )

    def _payers_named(self, key: str) -> tuple[int, ...]:
        keys = {account.id: account.vendor.id for account in self._accounts} | PAYER_KEYS
        return tuple(number for number, each in keys.items() if each == key)

    def _agent_of(self, thread: str) -> str | None:
        if thread == self.root_id:
            return MAIN_AGENT
        given = self._call.agent_type if thread == self._call.thread else None
        return given or self._agent_types.get(thread)

    @cached_property
    def _agent_types(self) -> dict[str, str | None]:
        logged = {each.thread: each.agent_type for each in self._unsaved if each.agent_type}
        return {each.id: each.agent_type for each in self._known} | logged

    @cached_property
    def _last_call(self) -> LastCall:
        own = [each for each in self._unsaved if each.thread == self._call.thread and not each.call.flags & ASIDE]
        if own:
            return LastCall(own[-1].call.at, own[-1].call.model, own[-1].call.branch, own[-1].payer)
        stored = spending.last_call(self._db, self._number) if self._number else None
        if stored:
            return stored
        # The call that asks for a tool is not always in the log yet. A child is paid for as its session is.
        above = spending.last_call(self._db, self._root) if self._root else None
        return LastCall(self._now, "", "", above.payer if above else None)

    @property
    def _payer(self) -> int:
        return self._last_call.payer or UNKNOWN

    # What has been spent

    def _breach(self, name: str, budget: Budget) -> Breach | None:
        if budget.percent is not None:
            reached = [gauge for gauge in self._gauges if (gauge.used_percent or 0) >= budget.percent]
            if (last := max(reached, key=lambda gauge: gauge.resets_at or 0, default=None)) is None:
                return None
            return Breach(name, budget, last.used_percent or 0, self._window_key(last), last.resets_at)
        period, subject = Period(), self._call.thread if budget.each is BudgetScope.CHILD else self.root_id
        if budget.each is BudgetScope.DAY:
            zone = self._monitor.host.zone
            period, subject = last_days(1, self._now, zone), str(day_of(self._now, zone))
        elif budget.each is BudgetScope.WINDOW:
            window = min(self._gauges, key=lambda gauge: gauge.window.minutes or 0, default=None)
            if window is None or window.resets_at is None or window.window.minutes is None:
                return None
            period, subject = (
                Period(window.resets_at - window.window.minutes * MINUTE, window.resets_at),
                self._window_key(window),
            )
        if (amount := self._amount(name, budget, period)) is None or amount < budget.limit:
            return None
        return Breach(name, budget, amount, subject, period.end if period.start else None)

    def _window_key(self, gauge: Gauge) -> str:
        return f"{self._payer} {gauge.label} {round((gauge.resets_at or 0) / _SAME_WINDOW)}"

    @cached_property
    def _gauges(self) -> list[Gauge]:
        """The vendor's own figures for the windows that stop all work of the thread's payer. Never an estimate."""
        from aiusagebar.monitor.limits import statuses

        payers = [account for account in self._accounts if account.id == self._payer]
        found = statuses(self._monitor, payers, forecasts=False)
        return [gauge for status in found for gauge in status.blocking if gauge.is_official]

    def _amount(self, name: str, budget: Budget, period: Period) -> float | None:
        """Returns the dollars or points spent, or None for points while the payer's tokens per point are unknown."""
        if budget.unit is Unit.USD:  # dollars count for every payer, except that a window belongs to one account
            payer = self._payer if budget.each is BudgetScope.WINDOW else None
            spent = self._spent(budget, period, payer)
            if spent.weighted - spent.priced_weighted >= 1:
                self.partly_priced_budgets.append(name)
            return spent.priced_weighted * WEIGHT_DOLLARS / 1e6
        rate = get_state(self._db, self._payer, "tokens_per_point") if self._gauges else None
        return self._spent(budget, period, self._payer).weighted / rate if rate else None

    def _spent(self, budget: Budget, period: Period, payer: int | None) -> Spent:
        payers = (payer,) if payer is not None else self._payers_named(budget.payer) if budget.payer else None
        models = (budget.model,) if budget.model else None
        query = Query(period=period, payers=payers, models=models, branch=budget.branch, agent=budget.agent)
        if budget.each is BudgetScope.CHILD:
            stored = spending.of_threads(self._db, query, [self._number] if self._number else [])
        elif budget.each is BudgetScope.SESSION:
            stored = spending.of_threads(self._db, query, [each.number for each in self._known])
        else:
            stored = spending.in_period(self._db, self._with_place_filters(budget, query))
        unsaved = (
            each.spent
            for each in self._unsaved
            if (budget.each is not BudgetScope.CHILD or each.thread == self._call.thread)
            and period.start <= each.call.at < period.end
            and payer in (None, each.payer)
            and self._matches(budget, self._agent_of(each.thread), each.call.model, each.call.branch, each.payer)
        )
        return sum(unsaved, stored)

    def _with_place_filters(self, budget: Budget, query: Query) -> Query:
        """Adds the filters on sources and sessions, for a budget that counts more than this session."""
        sources = None
        if budget.tool or budget.account or budget.machine:
            known = [(source.id, source.tool.id, source.name) for source in self._sources]
            known += [] if budget.machine else named_elsewhere(self._db)
            sources = tuple(
                number for number, tool, name in known if budget.tool in (None, tool) and budget.account in (None, name)
            )
        places = {"repo": budget.repo, "project": budget.project, "search": budget.search}
        return replace(query, sources=sources, except_repos=budget.except_repo or None, **places)

    # What the logs have that the history lacks

    @cached_property
    def _known(self) -> list[KnownThread]:
        top = self._root if self._whole_session else self._number
        return spending.known_threads(self._db, top, self._whole_session) if top else []

    @cached_property
    def _unsaved(self) -> list[UnsavedCall]:
        assert self._own_folder is not None
        logs = self._tool.logs_of(self._call, self._whole_session)
        return unsaved_calls(self._monitor, *self._own_folder, logs, self._known)
