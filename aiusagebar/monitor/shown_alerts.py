"""Adds to a stored alert the names with which it is shown."""

from msgspec import Struct

from aiusagebar.model.accounts import Account
from aiusagebar.model.alerts import Alert, AlertKind
from aiusagebar.monitor.alert_command import Message
from aiusagebar.monitor.control import Target
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.names import Names
from aiusagebar.store import sessions, threads
from aiusagebar.system.host import Host
from aiusagebar.text.control import ID_LENGTH
from aiusagebar.text.limits import alert_line
from aiusagebar.tools.registry import TOOLS


class ShownAlert(Struct, frozen=True):
    """An alert, with the names of its thread: the runaway, or the session that used most of a limit."""

    alert: Alert
    account: Account
    name: str | None = None
    session: int | None = None
    repo: str | None = None
    thread_id: str | None = None
    session_id: str | None = None
    tool: str | None = None

    @property
    def hold_target(self) -> Target | None:
        """Returns the thread to offer Hold for: a runaway whose tool has hooks."""
        if self.alert.kind is AlertKind.RUNAWAY and self.tool and self.thread_id and self.session_id:
            return Target(self.tool, self.thread_id, self.session_id) if TOOLS[self.tool].has_hooks else None
        return None

    def line(self, host: Host) -> str:
        return alert_line(self.alert, self.account, self.name, host.now(), host.zone, self.repo)


def as_message(shown: ShownAlert, host: Host) -> Message:
    """Returns the alert as the user's alert command gets it."""
    return Message(
        kind=shown.alert.kind,
        at=shown.alert.at,
        text=shown.line(host),
        service=shown.account.vendor.id,
        account=shown.account.name,
        repo=shown.repo,
        session=shown.session_id,
        thread=shown.thread_id,
    )


def shown_alert(monitor: Monitor, account: Account, alert: Alert, names: Names) -> ShownAlert:
    db = monitor.store.db
    if alert.thread is None or (root := threads.roots_of(db, [alert.thread]).get(alert.thread)) is None:
        return ShownAlert(alert, account)
    headings = sessions.headings(db, [alert.thread, root])
    heading = headings[alert.thread]
    name = names.title(heading.title or heading.id[:ID_LENGTH], alert.thread, root == alert.thread)
    repo = names.key("repo", headings[root].repo)
    return ShownAlert(alert, account, name, root, repo, heading.id, headings[root].id, threads.tool_of(db, root))
