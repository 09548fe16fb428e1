"""Holds the options and helpers that the doctor's checks share."""

import sqlite3
from contextlib import suppress

from aiusagebar.model.accounts import Account
from aiusagebar.model.checks import Area, Check, Health
from aiusagebar.model.problems import Problem
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.names import shown_account
from aiusagebar.store import locks
from aiusagebar.system.processes import is_suspended
from aiusagebar.text.problems import explain
from aiusagebar.text.safe import plain


class CheckContext:
    def __init__(self, monitor: Monitor, hide: bool, online: bool) -> None:
        self.monitor, self.host, self.hide, self.online = monitor, monitor.host, hide, online
        self.clock_ahead_by: list[int] = []  # of each server that told the time

    def path(self, path: str, stand_in: str = "…") -> str:
        return stand_in if self.hide else plain(self.host.shorten(path))

    def stuck_holder(self, lock: str, patience_seconds: float) -> int | None:
        """Returns the process that holds this lock, if it is suspended or has made no progress for this long."""
        store = self.host.store_path
        with suppress(sqlite3.Error):  # the store's own check tells of files that cannot be opened
            if (pid := locks.holder(store, lock)) and locks.is_held(store, lock):
                is_silent = locks.seconds_since_progress(store, lock) >= patience_seconds
                return pid if is_silent or is_suspended(pid) else None
        return None

    def name(self, account: Account) -> str:
        return plain(shown_account(account, self.hide).title)

    def problem(
        self, area: Area, problem: Problem, account: Account | None = None, health: Health = Health.PROBLEM
    ) -> Check:
        message = explain(problem, self.host, account, self.hide)
        return Check(area, health, message, self.name(account) if account else "", problem.code)
