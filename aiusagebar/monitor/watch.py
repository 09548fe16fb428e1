"""Checks every few seconds which threads need the user, and what hooks have done."""

from msgspec import Struct

from aiusagebar.model.control import Intervention, InterventionKind
from aiusagebar.model.threads import Wait
from aiusagebar.model.time import MINUTE
from aiusagebar.monitor import remotes
from aiusagebar.monitor.alert_command import start_alert_command
from aiusagebar.monitor.control import controls, take_news
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.needs_you import WaitWatcher, alert_message

_STALE_AFTER = 5 * MINUTE  # the app was closed or asleep; Now still shows what is held


class WatchResult(Struct, frozen=True):
    waits: list[Wait] = []  # the longest first
    due: list[Wait] = []  # to announce now, in one notification
    done: list[Intervention] = []  # to announce now
    controlled: frozenset[str] = frozenset()  # the ids of threads that are held or stopped, or will be
    refresh_is_due: bool = False  # the logs have too much that is new for the app to scan itself
    machines_due: list[str] = []  # for a sync

    @property
    def display_key(self) -> object:
        """Returns a value that changes when the display must, and not merely as time passes."""
        return [(each.thread.number, each.reason, each.repo, each.asks) for each in self.waits], self.controlled


class Watch:
    def __init__(self) -> None:
        self._lookout = WaitWatcher()

    def look(self, monitor: Monitor) -> WatchResult:
        """Returns the current waits and new interventions, and sends the due waits to the alert command.

        Hooks send their own interventions to that command.
        """
        host, found = monitor.host, self._lookout.look(monitor)
        now, in_force = host.now(), controls(host)
        if found.due:
            start_alert_command(host, monitor.settings, alert_message(found.due, now))
        done = [
            each
            for each in take_news(host)
            if now - each.at < _STALE_AFTER
            and (each.step is not InterventionKind.HELD or each.thread in in_force.interventions)
        ]
        lives = [each.live for each in remotes.synced(monitor).values() if each.live]
        elsewhere = [thread for live in lives for thread in (*live.orders, *live.interventions)]
        controlled = frozenset({*in_force.orders, *in_force.interventions, *elsewhere})
        return WatchResult(
            found.waits, found.due, done, controlled, found.refresh_is_due, remotes.due_for_sync(monitor)
        )
