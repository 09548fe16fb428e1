"""Adds, lists and removes the entries that say how other machines are reached."""

import re
from collections import Counter
from contextlib import AbstractContextManager

from msgspec import Struct

from aiusagebar.collect import shared_folder, transport
from aiusagebar.model.problems import Code, Problem, ProblemError
from aiusagebar.model.sync import SyncState
from aiusagebar.model.time import MINUTE
from aiusagebar.monitor import exchange, remotes
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.names import Names
from aiusagebar.settings.schema import MACHINE_NAME, SSH_HOST
from aiusagebar.store import sync_states
from aiusagebar.text import machines as words
from aiusagebar.text.problems import explain
from aiusagebar.text.safe import plain


class ShownMachine(Struct, frozen=True):
    name: str
    is_answering: bool
    seen_at: int
    ahead: int


class ShownEntry(Struct, frozen=True):
    """One machine's entry, redacted if names are hidden. A machine that is not synced has no way and no target."""

    name: str
    way: str | None = None
    target: str = ""
    titles: bool = False
    tried_at: int | None = None
    next_at: int | None = None
    problem: Problem | None = None
    message: str = ""  # the problem in words, or else a warning
    machines: list[ShownMachine] = []  # that have answered; a folder can have many

    def state_lines(self, now: int) -> list[str]:
        if not self.machines and self.way:
            is_empty = self.way == "folder" and self.tried_at and not self.problem
            return [words.nobody_in_folder() if is_empty else words.seen_line(None, False, now)]
        return [
            " · ".join(
                [
                    *([plain(each.name)] if each.name != self.name else []),
                    words.seen_line(each.seen_at, each.is_answering, now),
                    *([words.clock_line(each.ahead)] if abs(each.ahead) >= MINUTE else []),
                ]
            )
            for each in self.machines
        ]


def add(monitor: Monitor, name: str, way: str, target: str, titles: bool = False) -> None:
    if not re.match(MACHINE_NAME, name):
        raise ProblemError(Code.BAD_MACHINE_NAME)
    if name in monitor.settings.machines:
        raise ProblemError(Code.MACHINE_EXISTS, name)
    if way == "ssh" and not re.match(SSH_HOST, target):
        raise ProblemError(Code.BAD_MACHINE_HOST)
    if way == "command":
        transport.command_words(monitor.host, target)
    if way == "folder" and target:
        shared_folder.create(monitor.host.expand(target))
    monitor.change_settings({("machines", name, way): target, ("machines", name, "titles"): titles or None})


def list_entries(monitor: Monitor, names: Names) -> list[ShownEntry]:
    uses = Counter([monitor.machine_name, *(each.name for each in remotes.synced(monitor).values())])
    found = [_shown(monitor, name, state, names, uses) for name, state in remotes.states(monitor).items()]
    unsynced = [name for name in _unsynced_machines(monitor) if name not in monitor.settings.machines]
    return found + [ShownEntry(names.key("machine", name)) for name in unsynced]


def _shown(monitor: Monitor, name: str, state: SyncState, names: Names, uses: Counter[str]) -> ShownEntry:
    entry, now = monitor.settings.machines[name], monitor.host.now()
    way = next(way for way in ("ssh", "command", "folder") if getattr(entry, way))
    # WSL has the name of its Windows, and a cloned disk that of the original.
    shared = next((names.key("machine", peer.name) for peer in state.peers if uses[peer.name] > 1), None)
    warning = words.shares_name(shared) if shared else ""
    return ShownEntry(
        names.key("machine", name),
        way,
        "…" if names.hide else getattr(entry, way),
        entry.titles or way != "folder",
        state.tried_at or None,
        state.tried_at + state.wait or None,
        state.problem,
        explain(state.problem, monitor.host, hide_names=names.hide) if state.problem else warning,
        [
            ShownMachine(names.key("machine", peer.name), state.answers(peer, now), peer.seen_at, peer.ahead)
            for peer in state.peers
        ],
    )


def _unsynced_machines(monitor: Monitor) -> dict[str, list[str]]:
    """Returns the identities of the machines that nothing syncs, by name."""
    synced, found = remotes.synced(monitor), dict[str, list[str]]()
    for each in exchange.known_machines(monitor):
        if each.id not in synced:
            found.setdefault(each.name, []).append(each.id)
    return found


def check_known(monitor: Monitor, name: str) -> None:
    if name not in monitor.settings.machines and name not in _unsynced_machines(monitor):
        raise ProblemError(Code.NO_SUCH_MACHINE, name)


def merge_lock(monitor: Monitor, name: str) -> AbstractContextManager[bool]:
    """Returns the lock that keeps a removal and a merge apart, so that an erased history does not come back."""
    return monitor.store.lock(f"merge-{sync_states.key_of(name)}")


def remove(monitor: Monitor, name: str, keep_history: bool) -> bool:
    """Removes an entry, and returns whether any history stays. It always does if another entry reaches that machine."""
    host, entry = monitor.host, monitor.settings.machines.get(name)
    with merge_lock(monitor, name):
        identities = set(_unsynced_machines(monitor).get(name, ()))
        if entry:
            identities |= {peer.identity for peer in sync_states.load(host, name, entry).peers}
            monitor.change_settings({("machines", name): None})
            sync_states.forget(host, name)
        if entry and entry.folder:
            shared_folder.withdraw(shared_folder.subfolder_of(host.expand(entry.folder), exchange.own_id(monitor)))
        erased = set() if keep_history else identities - remotes.synced(monitor).keys()
        for identity in erased:
            exchange.forget_machine(monitor, identity)
    return keep_history or erased != identities
