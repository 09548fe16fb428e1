"""What the app looks for every few seconds: who needs the user, and what hooks have done."""

from msgspec import Struct

from aiusagebar.model.control import Intervention, InterventionKind
from aiusagebar.model.threads import Wait
from aiusagebar.model.time import MINUTE
from aiusagebar.monitor import remotes
from aiusagebar.monitor.alert_command import start_alert_command
from aiusagebar.monitor.control import controls, take_news
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.needs_you import Lookout, alert_message

_STALE_AFTER = 5 * MINUTE  # the app was closed or asleep; Now still shows what is held


class Sighting(Struct, frozen=True):
    waits: list[Wait] = []  # the longest first
    due: list[Wait] = []  # to be told now, in one notification
    done: list[Intervention] = []  # to be told now
    controlled: frozenset[str] = frozenset()  # the ids of threads that are held or stopped, or will be
    refresh_is_due: bool = False  # something may wait, in more of the logs than the app should read itself
    machines_due: list[str] = []  # for a sync

    @property
    def gist(self) -> object:
        """Returns a value that changes with what is shown of this, and not merely as time passes."""
        return [(each.thread.number, each.reason, each.repo, each.asks) for each in self.waits], self.controlled


class Watch:
    def __init__(self) -> None:
        self._lookout = Lookout()

    def look(self, monitor: Monitor) -> Sighting:
        """Gives the waits that are due to the alert command. Hooks do that themselves for what they have done."""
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
        return Sighting(found.waits, found.due, done, controlled, found.refresh_is_due, remotes.due_for_sync(monitor))
