"""Reads many logs in batches, over the cores when there is enough to read."""

import gc
import os
import sys
import threading
import time
from collections.abc import Generator, Iterable, Iterator
from typing import TYPE_CHECKING

import msgspec
from msgspec import Raw

from aiusagebar.collect.changes import Job
from aiusagebar.collect.read import read_log
from aiusagebar.model.logs import LogUpdate
from aiusagebar.model.problems import Code, ProblemError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

WORTH_SPREADING = 32 << 20
_MOST_WORKERS = 4  # one writer cannot keep up with more
_NEIGHBOURS = 200  # logs of about the same time make one batch, so that a session arrives together
_BATCH_BYTES = 1 << 19
_BATCH_SECONDS = 0.5
_MOST_IN_A_ROUND = 12  # others wait for its commit, and a status line for only a second
_MOST_UNSENT = 12
_PIECES = msgspec.msgpack.Decoder(list[LogUpdate])

Round = Iterator[list[LogUpdate]]  # batches for one transaction
Rounds = Generator[Round, None, None]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def may_fork() -> bool:
    """fork starts at once, but is safe only on Linux and with no other thread."""
    return sys.platform == "linux" and threading.active_count() == 1 and "PySide6" not in sys.modules


def read_logs(jobs: list[Job], now: int) -> tuple[Rounds, int]:
    """What they hold, and how many child processes read them. Empties `jobs`, which is large on a first scan."""
    count = min(cores(), _MOST_WORKERS, len(jobs))
    if count < 2 or sum(job.unread for job in jobs) < WORTH_SPREADING:
        count = 0
    shares: list[list[Raw]] = [[] for _ in range(count or 1)]
    loads, step = [0] * len(shares), max(1, min(_NEIGHBOURS, len(jobs) // (4 * count)) if count else _NEIGHBOURS)
    for first in range(0, len(jobs), step):
        lightest = loads.index(min(loads))
        shares[lightest].append(Raw(msgspec.msgpack.encode(jobs[first : first + step])))
        loads[lightest] += sum(job.unread for job in jobs[first : first + step])
    jobs.clear()
    batches = _spread([msgspec.msgpack.encode(share) for share in shares], now) if count else _read(shares[0], now)
    return _in_rounds(batches, sum(map(len, shares))), count


def _in_rounds(batches: Generator[bytes, None, None], expected: int) -> Rounds:
    """Each commit writes most pages of call keys anew, so a long scan commits seldom until it nears its end."""
    waiting, began = [], time.monotonic()
    try:
        for done, batch in enumerate(batches):
            waiting.append(batch)
            if len(waiting) >= min(_MOST_IN_A_ROUND, done, expected - done) or time.monotonic() - began > 1.5:
                yield map(_PIECES.decode, waiting)
                waiting, began = [], time.monotonic()
        if waiting:
            yield map(_PIECES.decode, waiting)
    finally:
        batches.close()


def _read(share: Iterable[Raw], now: int) -> Generator[bytes, None, None]:
    """Each piece is packed as soon as it is read, while its objects are still in the processor's cache."""
    encode = msgspec.msgpack.Encoder().encode
    for neighbours in share:
        batch, size, began = [], 0, time.monotonic()
        for job in msgspec.msgpack.decode(neighbours, type=list[Job]):
            for piece in read_log(job, now):
                batch.append(Raw(encode(piece)))
                size += len(batch[-1])
                if size >= _BATCH_BYTES or time.monotonic() - began > _BATCH_SECONDS:
                    yield encode(batch)
                    batch, size, began = [], 0, time.monotonic()
        if batch:
            yield encode(batch)


def _spread(shares: list[bytes], now: int) -> Generator[bytes, None, None]:
    import multiprocessing
    from multiprocessing.connection import wait

    # Once it has freed a block this large, glibc stops handing each chunk's pages back to the system.
    bytes(8 << 20)
    forking = may_fork()
    context = multiprocessing.get_context("fork") if forking else multiprocessing.get_context("spawn")
    processes, pipes = [], []
    try:
        for _ in shares:
            ours, theirs = context.Pipe()
            pipes.append(ours)
            process = context.Process(target=_work, args=(now, theirs, pipes if forking else []), daemon=True)
            process.start()
            processes.append(process)
            theirs.close()
        for pipe, share in zip(pipes, shares, strict=True):
            pipe.send_bytes(share)  # as an argument, it would block for ever if a spawned child died first
        unfinished = list(pipes)
        while unfinished:
            ready = wait(unfinished)
            for pipe in [pipe for pipe in unfinished if pipe in ready]:
                if message := pipe.recv_bytes():
                    yield message
                else:
                    unfinished.remove(pipe)
    except (EOFError, OSError):  # a worker was killed, or the system had no room for one
        raise ProblemError(Code.SCAN_FAILED) from None
    finally:
        for process in processes:
            process.kill()
            process.join()
        for pipe in pipes:
            pipe.close()


def _work(now: int, pipe: "Connection", inherited: list["Connection"]) -> None:
    import queue
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    gc.disable()  # the readers make no cycles, and a collection would copy the parent's pages
    for other in inherited:  # or a write would not fail when the parent is killed
        other.close()
    if hasattr(os, "nice"):
        os.nice(5)  # the one writer must never wait for a core, nor the user's own work
    try:
        share = pipe.recv_bytes()
    except (EOFError, OSError):
        return
    outbox: queue.Queue[bytes] = queue.Queue(_MOST_UNSENT)

    def send() -> None:
        try:
            while message := outbox.get():
                pipe.send_bytes(message)
            pipe.send_bytes(b"")
        except OSError:
            os._exit(0)

    sender = threading.Thread(target=send, daemon=True)  # so that reading goes on while the parent writes
    sender.start()
    for batch in _read(msgspec.msgpack.decode(share, type=list[Raw]), now):
        outbox.put(batch)
    outbox.put(b"")
    sender.join()
