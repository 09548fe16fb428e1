"""What the doctor's checks share."""

from aiusagebar.model.accounts import Account
from aiusagebar.model.checks import Area, Check, Health
from aiusagebar.model.problems import Problem
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.names import shown_account
from aiusagebar.text.problems import explain
from aiusagebar.text.safe import plain


class Patient:
    def __init__(self, monitor: Monitor, hide: bool, online: bool) -> None:
        self.monitor, self.host, self.hide, self.online = monitor, monitor.host, hide, online
        self.clock_ahead_by: list[int] = []  # of each server that told the time

    def path(self, path: str) -> str:
        return "…" if self.hide else plain(self.host.shorten(path))

    def name(self, account: Account) -> str:
        return plain(shown_account(account, self.hide).title)

    def problem(
        self, area: Area, problem: Problem, account: Account | None = None, health: Health = Health.PROBLEM
    ) -> Check:
        message = explain(problem, self.host, account, self.hide)
        return Check(area, health, message, self.name(account) if account else "", problem.code)
