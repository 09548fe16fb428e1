"""Fetches what is new from other machines, merges it, and notes when each is next due."""

import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from functools import partial
from typing import IO

import msgspec
from msgspec.structs import replace

from aiusagebar.collect import transport
from aiusagebar.model.export import LARGEST_EXPORT
from aiusagebar.model.live_report import LiveReport
from aiusagebar.model.problems import Code, Problem, ProblemError
from aiusagebar.model.sync import AT_REST, Peer, SyncState, clock_ahead, pace_for, retry_after
from aiusagebar.monitor import exchange, remotes
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.machines.entries import merge_lock
from aiusagebar.settings.schema import MachineSettings
from aiusagebar.store import sync_states
from aiusagebar.system.files import write_failure
from aiusagebar.system.host import Host

# How long a machine may send nothing. The first time, it may have all its logs to read.
PATIENCE_SECONDS, FIRST_PATIENCE_SECONDS = 60, 600

_RequestTimes = tuple[int, int]  # when a machine was asked, and when its answer had come


def sync(monitor: Monitor, name: str | None = None, only_due: bool = False) -> dict[str, Problem]:
    """Syncs one entry, those AT_REST or all, and returns what went wrong.

    All are asked at once, so none waits for one that hangs.
    """
    if name is not None and name not in monitor.settings.machines and not (only_due and name == AT_REST):
        raise ProblemError(Code.NO_SUCH_MACHINE, name)
    host, cancelled = monitor.host, threading.Event()
    resting = remotes.at_rest(monitor) if name == AT_REST else []
    entries = sorted(monitor.settings.machines.items())
    chosen = {each: entry for each, entry in entries if name in (None, each) or each in resting}
    cursors = {each.id: each.cursor for each in exchange.known_machines(monitor)}
    problems: dict[str, Problem | None] = {}
    with ExitStack() as stack:
        pool = ThreadPoolExecutor(len(chosen) or 1)
        fetching: dict[Future[_RequestTimes], tuple[str, IO[bytes]]] = {}
        folders, claims = [], {each: stack.enter_context(ExitStack()) for each in chosen}
        output: IO[bytes]
        try:
            for each, entry in chosen.items():
                if only_due and not _claim_if_due(monitor, each, claims[each], early=each in resting):
                    claims[each].close()
                    continue
                if entry.folder:
                    folders.append(each)
                    continue
                peers = sync_states.load(host, each, entry).peers
                cursor = cursors.get(peers[0].identity) if peers else None
                output = stack.enter_context(tempfile.TemporaryFile(dir=host.data_dir))
                fetching[pool.submit(_fetch, host, entry, cursor, output, cancelled)] = each, output
            for each in folders:
                from aiusagebar.monitor.machines.folder import sync_folder  # slow to load, and a sync runs often

                problems[each] = _finish_sync(monitor, each, chosen[each], partial(sync_folder, monitor, chosen[each]))
            for future in as_completed(fetching):
                each, output = fetching[future]
                problems[each] = _finish_sync(monitor, each, chosen[each], partial(_merge, monitor, future, output))
                claims[each].close()  # it may be due again while another still hangs
        except OSError as error:
            raise write_failure(error, host.data_dir) from None
        finally:
            cancelled.set()
            pool.shutdown()
    return {each: problem for each, problem in problems.items() if problem}


def _claim_if_due(monitor: Monitor, name: str, stack: ExitStack, early: bool) -> bool:
    """Takes a machine's sync lock, and tells whether it was free and the machine is due or may go `early`."""
    is_free = stack.enter_context(monitor.store.lock(f"sync-{sync_states.key_of(name)}", wait=False))
    state = sync_states.load(monitor.host, name, monitor.settings.machines[name])
    return is_free and (early or state.is_due(monitor.host.now()))


def _fetch(
    host: Host, entry: MachineSettings, cursor: str | None, output: IO[bytes], stop: threading.Event
) -> _RequestTimes:
    asked_at, patience = host.now(), PATIENCE_SECONDS if cursor else FIRST_PATIENCE_SECONDS
    arguments = ["export", *(["--cursor", cursor] if cursor else [])]
    transport.run(host, entry, arguments, output, patience_seconds=patience, most_bytes=LARGEST_EXPORT, cancelled=stop)
    return asked_at, host.now()


def _merge(monitor: Monitor, fetched: Future[_RequestTimes], output: IO[bytes], before: SyncState) -> SyncState:
    asked_at, answered_at = fetched.result()
    output.seek(0)
    result = exchange.merge_export(monitor, output)
    if (machine := result.machine) is None:
        return replace(before, problem=result.problem)
    peer = next((each for each in before.peers if each.identity == machine.id), Peer(machine.id, machine.name, 0))
    if result.problem:  # it is listed all the same, so that what has been merged can be removed
        return replace(before, problem=result.problem, peers=(replace(peer, seen_at=peer.seen_at or asked_at),))
    try:
        live = msgspec.json.decode(result.live or b"null", type=LiveReport)
    except (ValueError, RecursionError):  # its history counts, though not what its agents are doing
        live = None
    ahead = clock_ahead(peer.ahead, live.at, asked_at, answered_at) if live else peer.ahead
    return SyncState(wait=pace_for(live), peers=(Peer(machine.id, machine.name, answered_at, live, ahead),))


def _finish_sync(
    monitor: Monitor, name: str, entry: MachineSettings, work: Callable[[SyncState], SyncState]
) -> Problem | None:
    """Runs the part of a sync that writes, and saves the result. A state with no `wait` counts as a failure."""
    with merge_lock(monitor, name):
        monitor.reload_settings()
        if monitor.settings.machines.get(name) != entry:  # it was removed or changed meanwhile
            return None
        before = replace(sync_states.load(monitor.host, name, entry), wait=0)
        try:
            state = monitor.attempt(partial(work, before))
        except ProblemError as error:
            state = replace(before, problem=error.problem)
        if not state.wait:
            state = replace(state, failures=before.failures + 1, wait=retry_after(before.failures + 1))
        sync_states.save(monitor.host, name, entry, replace(state, tried_at=monitor.host.now()))
    return state.problem
