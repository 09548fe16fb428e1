"""Reads the saved state of the other machines, and works out which are due for a sync. It connects to none."""

from msgspec import Struct

from aiusagebar.model.live_report import LiveReport
from aiusagebar.model.sync import AT_REST, IDLE_PACE, Peer, SyncState
from aiusagebar.monitor.core import Monitor
from aiusagebar.settings.schema import MachineSettings
from aiusagebar.store import sources, sync_states


class Remote(Struct, frozen=True):
    """Another machine. One that was imported by hand, or removed, has only a name."""

    name: str  # its own, as --machine takes it
    entry_name: str = ""
    entry: MachineSettings | None = None
    peer: Peer | None = None
    is_answering: bool = False

    @property
    def takes_orders(self) -> bool:
        return self.entry is not None and self.entry.folder is None

    @property
    def seen_at(self) -> int | None:
        return self.peer.seen_at if self.peer else None

    @property
    def live(self) -> LiveReport | None:
        """Returns its live state, unless it has gone silent."""
        return self.peer.live if self.peer and self.is_answering else None


def states(monitor: Monitor) -> dict[str, SyncState]:
    return {name: sync_states.load(monitor.host, name, entry) for name, entry in monitor.settings.machines.items()}


def due_for_sync(monitor: Monitor) -> list[str]:
    """Returns the machines that are due. AT_REST stands for all idle ones, which share one process to save CPU."""
    found, now = states(monitor), monitor.host.now()
    together = _at_rest(monitor, found)
    due = (AT_REST if name in together else name for name, state in found.items() if state.is_due(now))
    return list(dict.fromkeys(due))


def at_rest(monitor: Monitor) -> list[str]:
    return _at_rest(monitor, states(monitor))


def _at_rest(monitor: Monitor, found: dict[str, SyncState]) -> list[str]:
    """Returns the idle machines that can be synced together. An overdue one goes alone, in case another hangs."""
    now, entries = monitor.host.now(), monitor.settings.machines
    names = [
        name
        for name, state in found.items()
        if state.wait == IDLE_PACE and not state.problem and not entries[name].folder
        if IDLE_PACE / 4 <= now - state.tried_at < IDLE_PACE * 1.25
    ]
    return names if len(names) > 1 else []


def synced(monitor: Monitor) -> dict[str, Remote]:
    """Returns the machines that have ever answered, by identity. Of two entries for one machine, the better is kept."""
    now = monitor.host.now()
    found = [
        (peer.identity, Remote(peer.name, name, monitor.settings.machines[name], peer, state.answers(peer, now)))
        for name, state in states(monitor).items()
        for peer in state.peers
    ]
    return dict(sorted(found, key=lambda each: (each[1].is_answering, each[1].takes_orders, each[1].seen_at)))


def by_source(monitor: Monitor) -> dict[int, Remote]:
    known = synced(monitor)
    return {
        source: known.get(identity) or Remote(name)
        for source, (identity, name) in sources.of_other_machines(monitor.store.db).items()
    }


def unheard(monitor: Monitor, until: int) -> list[Remote]:
    """Returns the silent machines whose usage before `until` may not have arrived."""
    never = [
        Remote(name)
        for name, state in states(monitor).items()
        if not state.peers and (state.problem or monitor.settings.machines[name].folder is None)
    ]
    return [each for each in synced(monitor).values() if not each.is_answering and (each.seen_at or 0) < until] + never
