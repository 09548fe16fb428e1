"""Reads many logs in batches, in child processes when there is enough to read."""

import gc
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from aiusagebar.collect.changes import Job
from aiusagebar.collect.read import BYTES_PER_UPDATE, read_log
from aiusagebar.model.logs import LogUpdate
from aiusagebar.model.problems import Code, ProblemError

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor

WORTH_SPREADING = 32 << 20
_MOST_WORKERS = 4  # one writer cannot keep up with more
_LOGS_PER_BATCH = 200
_BATCHES_PER_WORKER = 4  # the most that are being read or waiting to be saved, which bounds the memory
# Other writers wait for a round's commit, and a status line waits for only a second.
_BATCHES_PER_ROUND, _SECONDS_PER_ROUND = 12, 1.5
_DECODER = msgspec.msgpack.Decoder(list[LogUpdate])

Round = Iterator[list[LogUpdate]]  # the batches of one transaction
Rounds = Generator[Round, None, None]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def may_fork() -> bool:
    """Tells whether children can be forked, which is faster than spawning but unsafe on macOS or with threads."""
    return sys.platform == "linux" and threading.active_count() == 1 and "PySide6" not in sys.modules


def read_logs(jobs: list[Job], now: int) -> tuple[Rounds, int]:
    """Returns what is new in these logs, and the number of child processes that read them."""
    workers = min(cores(), _MOST_WORKERS, len(jobs))
    if workers < 2 or sum(job.unread for job in jobs) < WORTH_SPREADING:
        workers = 0
    pending = _batches(jobs, min(_LOGS_PER_BATCH, len(jobs) // (_BATCHES_PER_WORKER * workers or 1)))
    results = _read_in_children(pending, now, workers) if workers else _read_here(pending, now)
    return _in_rounds(results, len(pending)), workers


def _batches(jobs: list[Job], most_logs: int) -> deque[list[Job]]:
    """Divides the jobs in their order, so that a session's logs tend to arrive together."""
    batches: deque[list[Job]] = deque()
    size = 0
    for job in jobs:
        if not batches or len(batches[-1]) >= most_logs or size + job.unread > BYTES_PER_UPDATE:
            batches.append([])
            size = 0
        batches[-1].append(job)
        size += job.unread
    return batches


def _in_rounds(results: Generator[bytes, None, None], expected: int) -> Rounds:
    """Groups batches into transactions, which are short at first and last and long in between.

    Each commit rewrites most of the index of call keys, so few commits make a faster scan.
    """
    waiting, began = [], time.monotonic()
    with closing(results):
        for done, result in enumerate(results):
            waiting.append(result)
            is_full = len(waiting) >= min(_BATCHES_PER_ROUND, done, expected - done)
            if is_full or time.monotonic() - began > _SECONDS_PER_ROUND:
                yield map(_DECODER.decode, waiting)
                waiting, began = [], time.monotonic()
        if waiting:
            yield map(_DECODER.decode, waiting)


def _read_batch(jobs: list[Job], now: int) -> tuple[bytes, list[Job]]:
    """Returns the packed updates, and the jobs that are left: a long log is read one stretch at a time."""
    updates = []
    for index, job in enumerate(jobs):
        start = job.before.offset if job.before else 0
        for update in read_log(job, now):
            updates.append(update)
            is_long = update.state.reader_state and start + BYTES_PER_UPDATE <= update.state.offset < job.size
            if is_long or update.has_more:
                return msgspec.msgpack.encode(updates), [replace(job, before=update.state), *jobs[index + 1 :]]
    return msgspec.msgpack.encode(updates), []


def _read_here(pending: deque[list[Job]], now: int) -> Generator[bytes, None, None]:
    while pending:
        packed, rest = _read_batch(pending.popleft(), now)
        if rest:
            pending.appendleft(rest)
        yield packed


def _read_in_children(pending: deque[list[Job]], now: int, workers: int) -> Generator[bytes, None, None]:
    # Imported late, as most scans have too little to read and these would slow each of them.
    import multiprocessing
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, wait

    running: deque[Future[tuple[bytes, list[Job]]]] = deque()
    context = multiprocessing.get_context("fork" if may_fork() else "spawn")
    try:
        with ProcessPoolExecutor(workers, context, _start_worker) as pool:
            try:
                while pending or running:
                    while pending and len(running) < _BATCHES_PER_WORKER * workers:
                        running.append(pool.submit(_read_batch, pending.popleft(), now))
                    while not wait([running[0]], timeout=1).done:
                        _fail_if_a_worker_died(pool)
                    packed, rest = running.popleft().result()
                    if rest:
                        running.append(pool.submit(_read_batch, rest, now))
                    yield packed
            finally:
                pool.shutdown(cancel_futures=True)
    except (BrokenExecutor, OSError):  # a worker was killed, or the system had no room for one
        raise ProblemError(Code.SCAN_FAILED) from None


def _fail_if_a_worker_died(pool: "ProcessPoolExecutor") -> None:
    """Makes the pool fail if a worker has died. It would otherwise wait for ever for a half-sent result."""
    workers = list(pool._processes.values())
    if not all(worker.is_alive() for worker in workers):
        for worker in workers:
            worker.kill()
        pool._result_queue._writer.close()  # type: ignore[attr-defined]


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    gc.freeze()  # a collection would copy the pages shared with the parent
    gc.set_threshold(20_000)  # readers leave cycles, which the parent's setting lets grow by 30 MB
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(5)  # neither the one writer nor the user's own work should wait for a core


def _exit_with_parent() -> None:
    """Ends this worker when its parent has gone. A pool's workers would otherwise outlive a parent that is killed."""
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
