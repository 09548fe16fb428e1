"""Replaces folders and names with neutral placeholders when the user hides them."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from aiusagebar.model.accounts import DEFAULT_ACCOUNT, Account, without_cloud_account
from aiusagebar.model.limits import Status
from aiusagebar.model.query import MAIN_AGENT, Query
from aiusagebar.model.threads import Heading, Session, SessionRow
from aiusagebar.monitor.core import Monitor
from aiusagebar.store import payers, sessions, usage
from aiusagebar.text.language import N_, _

_PLACEHOLDERS = {
    "project": N_("Project {number}"),
    "repo": N_("Repo {number}"),
    "branch": N_("Branch {number}"),
    "agent": N_("Type {number}"),
    "machine": N_("Machine {number}"),
    "provider": N_("Provider {number}"),
}


class Names:
    """Redacts names if `hide` is set. Placeholders are numbered from the store, so they agree between views."""

    def __init__(self, monitor: Monitor, hide: bool) -> None:
        self._monitor, self.hide = monitor, hide
        self._numbers: dict[str, dict[str, int]] = {}

    def key(self, kind: str, value: Any) -> Any:
        """Returns a value of this kind (repo, branch and so on), redacted if names are hidden and it is a name."""
        if not self.hide or value is None or (kind, value) in (("agent", MAIN_AGENT), ("account", DEFAULT_ACCOUNT)):
            return value
        if kind == "account":
            return f"#{self._account_ids.get(value, 0)}"
        if kind == "model":
            return without_cloud_account(value)
        if kind not in _PLACEHOLDERS:
            return value
        if kind not in self._numbers:
            self._numbers[kind] = {each: number for number, each in enumerate(self._known(kind), 1)}
        numbers = self._numbers[kind]
        return _(_PLACEHOLDERS[kind]).format(number=numbers.setdefault(value, len(numbers) + 1))

    def _known(self, kind: str) -> list[str]:
        db = self._monitor.store.db
        if kind in ("project", "repo"):
            return sessions.places(db, "repo" if kind == "repo" else "project")
        if kind == "branch":
            return usage.distinct(db, Query(), "branch")
        if kind == "provider":
            return list(dict.fromkeys(rule.provider for rule in payers.rules(db) if rule.provider))
        if kind == "agent":
            return [each for each in usage.distinct(db, Query(), "agent") if each != MAIN_AGENT]
        return list(dict.fromkeys(each.machine for each in self._monitor.sources(past=True) if kind == "machine"))

    @cached_property
    def _account_ids(self) -> dict[str, int]:
        return {account.name: account.id for account in reversed(self._monitor.accounts(past=True))}

    def title(self, title: str | None, thread: int, is_root: bool) -> str | None:
        if not self.hide:
            return title
        return (_("Session {number}") if is_root else _("Agent {number}")).format(number=thread)

    def heading(self, heading: Heading, thread: int, is_root: bool) -> Heading:
        if not self.hide:
            return heading
        project, repo = (self.key(kind, getattr(heading, kind)) if is_root else None for kind in ("project", "repo"))
        title, machine = self.title(heading.title, thread, is_root), self.key("machine", heading.machine)
        return replace(heading, title=title, project=project, repo=repo, machine=machine)

    def session(self, session: Session, heading: Heading) -> Session:
        """Returns the session with its heading's project and repo, redacted if names are hidden."""
        threads = session.threads
        if self.hide:
            threads = [
                replace(
                    each,
                    title=self.title(each.title, each.number, not each.depth),
                    agent_type=self.key("agent", each.agent_type),
                    model=self.key("model", each.model),
                )
                for each in threads
            ]
        project, repo = self.key("project", heading.project), self.key("repo", heading.repo)
        return replace(session, project=project, repo=repo, threads=threads)

    def session_row(self, row: SessionRow, heading: Heading) -> SessionRow:
        """Returns the row with its heading's project, repo and machine, redacted if names are hidden."""
        shown = self.heading(heading, row.number, is_root=True)
        if self.hide:
            sums = [replace(each, model=self.key("model", each.model)) for each in row.child_sums]
            row = replace(row, model=self.key("model", row.model), child_sums=sums)
        return replace(row, project=shown.project, repo=shown.repo, title=shown.title, machine=shown.machine)


def names_for_app(monitor: Monitor) -> Names:
    """Returns names that follow the `hide_names` setting."""
    return Names(monitor, monitor.settings.hide_names)


def shown_account(account: Account, hide: bool) -> Account:
    return replace(account, name=f"#{account.id}") if hide and account.name != DEFAULT_ACCOUNT else account


def shown_statuses(statuses: Iterable[Status], hide: bool) -> list[Status]:
    return [replace(each, account=shown_account(each.account, hide)) for each in statuses]
