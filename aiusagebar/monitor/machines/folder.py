"""Syncs through a shared folder: writes this machine's new history into it, and merges that of the others."""

import tempfile

from msgspec.structs import replace

from aiusagebar.collect import shared_folder
from aiusagebar.collect.shared_folder import Index
from aiusagebar.model.export import Detail
from aiusagebar.model.live_report import LiveReport
from aiusagebar.model.problems import ProblemError
from aiusagebar.model.sync import FOLDER_SLACK, IN_USE_PACE, Peer, SyncState, clock_ahead, heartbeat_for, pace_for
from aiusagebar.monitor import exchange
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.machines.report import live_report
from aiusagebar.settings.schema import MachineSettings


def sync_folder(monitor: Monitor, entry: MachineSettings, before: SyncState) -> SyncState:
    """Publishes our history and merges the others'. A fault in one machine's files does not stop the rest."""
    folder, problem = monitor.host.expand(entry.folder or ""), None
    own = shared_folder.subfolder_of(folder, exchange.own_id(monitor))
    others = [each for each in shared_folder.subfolders(folder) if each != own]
    monitor.read_cached_replies()
    monitor.scan(wait=False)
    live = live_report(monitor, redact=not entry.titles)
    try:
        _publish(monitor, own, entry.titles, live)
    except ProblemError as error:
        problem = error.problem
    peers = {shared_folder.subfolder_of(folder, each.identity): each for each in before.peers}
    peers = {subfolder: peers[subfolder] for subfolder in others if subfolder in peers}  # the rest have left
    for subfolder in others:
        try:
            if peer := _read(monitor, subfolder, peers.get(subfolder)):
                peers[shared_folder.subfolder_of(folder, peer.identity)] = peer
        except ProblemError as error:
            problem = error.problem
    lives = [live, *(each.live for each in peers.values() if each.is_fresh(monitor.host.now()))]
    return SyncState(wait=max(IN_USE_PACE, min(map(pace_for, lives))), problem=problem, peers=tuple(peers.values()))


def _publish(monitor: Monitor, own: str, titles: bool, live: LiveReport) -> None:
    old = shared_folder.read_index(own)
    intact = shared_folder.intact_parts(own, old.parts) if old and old.has_titles == titles else []
    parts = shared_folder.parts_to_keep(intact)
    with tempfile.TemporaryFile(dir=monitor.host.data_dir) as file:
        with shared_folder.packing(file) as stream:
            since, detail = parts[-1].until if parts else None, Detail.FULL if titles else Detail.NO_TITLES
            exported = exchange.write_export(monitor, stream, since, detail)
        if exported.is_whole or exported.records:
            parts = [*([] if exported.is_whole else parts), shared_folder.add_part(own, file, exported.cursor)]
    is_same = old and old.parts == parts and replace(old.live, at=live.at) == live
    if not (old and is_same and 0 <= live.at - old.live.at < heartbeat_for(live)):
        shared_folder.write_index(own, Index(shared_folder.VERSION, titles, parts, live))


def _read(monitor: Monitor, subfolder: str, before: Peer | None) -> Peer | None:
    """Returns the machine as it now stands, or None while some of its files have yet to arrive."""
    if (index := shared_folder.read_index(subfolder)) is None:
        return None
    machine = next((each for each in exchange.known_machines(monitor) if before and each.id == before.identity), None)
    merged = before.parts if before and machine and machine.cursor == before.cursor else ()
    new = [part for part in index.parts if part.checksum not in merged]
    if not all(shared_folder.has_arrived(subfolder, part) for part in new):
        return None
    for part in new:
        with shared_folder.open_part(subfolder, part) as stream:
            result = exchange.merge_export(monitor, stream)
        if problem := result.problem:
            raise ProblemError(problem.code, problem.detail, problem.path)
        machine = result.machine
    if machine is None:
        return None
    now, live, ahead = monitor.host.now(), index.live, before.ahead if before else 0
    if not (before and before.live == live):
        # An index can be late by any time, so only a clock that is ahead can be detected.
        ahead = max(0, clock_ahead(ahead, live.at, now - FOLDER_SLACK, now))
    checksums = tuple(part.checksum for part in index.parts)
    return Peer(machine.id, machine.name, live.at - ahead, live, ahead, True, checksums, machine.cursor or "")
