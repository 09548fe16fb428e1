"""Large inputs are read in bounded memory, and those past a limit are refused and counted."""

import os
import signal
import sys
import tracemalloc
from multiprocessing.connection import Connection

import pytest
import zstandard

from aiusagebar.collect import compressed, read, workers
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.tools.reader import MOST_OBJECTS
from tests.benchmarks.faults import MB, large_log
from tests.support.figures import totals
from tests.support.logs import ClaudeLog, CodexLog


def scan_with_peak(monitor):
    tracemalloc.start()
    try:
        monitor.scan()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.fixture
def monitor(home):
    """It has already loaded the readers and the price list."""
    ClaudeLog(home, "first").reply(home.now)
    made = home.monitor()
    made.scan()
    return made


def test_memory_does_not_follow_a_logs_size(home, monitor):
    calls, _ = large_log(home, 20 * MB)
    assert scan_with_peak(monitor) < 5 * MB
    assert totals(home)["output"] == calls


@pytest.mark.parametrize("cores", [1, 2])
def test_long_logs_are_handed_over_a_stretch_at_a_time_and_read_once(home, monitor, monkeypatch, cores):
    for module in (read, workers):
        monkeypatch.setattr(module, "BYTES_PER_UPDATE", MB // 2)
    monkeypatch.setattr(workers, "WORTH_SPREADING", 1)
    monkeypatch.setattr(workers, "cores", lambda: cores)
    calls = sum(large_log(home, 3 * MB, name)[0] for name in ("one", "two"))
    size = sum(ClaudeLog(home, name).path.stat().st_size for name in ("one", "two"))
    assert size <= monitor.scan().bytes_read < 1.05 * size  # a line that a stretch cuts is read again
    assert totals(home)["output"] == calls


def test_a_line_past_the_limit_is_neither_held_nor_counted_twice(home, monitor, monkeypatch):
    monkeypatch.setattr(read, "LONGEST_LINE", MB)
    log = ClaudeLog(home).reply(home.now, output=1)
    home.write(log.name, b'{"type": "user", "text": "' + b"x" * 20 * MB, append=True)
    assert scan_with_peak(monitor) < 5 * MB
    home.write(log.name, b"x" * 2 * MB + b'"}\n', append=True)
    log.reply(home.now, output=20)
    assert (totals(home)["output"], home.json("report")["unreadable_lines"]) == (21, 1)


def test_a_line_of_countless_objects_is_refused_before_they_are_built(home, monitor):
    log = ClaudeLog(home).reply(home.now, output=1)
    home.write(log.name, b'{"type": "user", "message": {"content": [' + b"{}," * MOST_OBJECTS + b"{}]}}\n", append=True)
    log.reply(home.now, output=20)
    assert scan_with_peak(monitor) < 15 * MB
    assert (totals(home)["output"], home.json("report")["unreadable_lines"]) == (21, 1)


@pytest.mark.parametrize(("depth", "expected"), [(500, (21, 0)), (MB, (20, 1))])
def test_nesting_has_a_limit(home, depth, expected):
    log = ClaudeLog(home).reply(home.now, tool="Bash", given="DEEP", output=1).reply(home.now, output=20)
    log.path.write_bytes(log.path.read_bytes().replace(b'"DEEP"', b"[" * depth + b"]" * depth))
    assert (totals(home)["output"], home.json("report")["unreadable_lines"]) == expected


@pytest.mark.parametrize(("limit", "value"), [("MOST_BYTES", MB), ("MOST_LINES", 10_000)])
def test_a_log_that_unpacks_past_a_limit_keeps_its_start_and_is_named(home, monkeypatch, limit, value):
    monkeypatch.setattr(compressed, limit, value)
    log = CodexLog(home, home.now).prompt(home.now).count(home.now, output=1)
    home.write(log.name, [{"type": "other", "text": "x" * 100}] * 20_000, append=True)
    log.count(home.now, output=20)
    home.write(f"{log.name}.zst", zstandard.compress(log.path.read_bytes()))
    log.path.unlink()
    report = home.json("report")
    assert (report["totals"]["output"], report["unreadable_lines"]) == (1, 1)
    assert [problem["code"] for problem in report["problems"]] == ["log_too_large"]
    assert home.monitor().scan().bytes_read == 0


@pytest.mark.parametrize(("filler", "kept"), [(0, 0), (5000, 1)])
def test_a_compressed_log_that_is_cut_short_is_counted_as_unreadable_until_it_is_whole(home, filler, kept):
    log = CodexLog(home, home.now).prompt(home.now).count(home.now, output=1)
    home.write(log.name, [{"type": "other", "text": f"{number:0100}"} for number in range(filler)], append=True)
    packed = zstandard.compress(log.count(home.now, output=20).path.read_bytes())
    log.path.unlink()
    for content, expected in ((packed[:-10], (kept, 1)), (packed, (21, 0))):
        home.write(f"{log.name}.zst", content)
        report = home.json("report")
        assert (report["totals"]["output"], report["unreadable_lines"]) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="the workers must be forked")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_worker_that_is_killed_in_the_middle_of_its_result_ends_the_scan(home, monitor, monkeypatch):
    parent, send = os.getpid(), Connection._send

    def send_half(connection, content):
        if os.getpid() != parent and len(content) > 4:  # more than the header, which comes first by itself
            send(connection, content[: len(content) // 2])
            os.kill(os.getpid(), signal.SIGKILL)
        send(connection, content)

    for name in ("one", "two"):
        large_log(home, MB, name)
    monkeypatch.setattr(Connection, "_send", send_half)
    monkeypatch.setattr(workers, "WORTH_SPREADING", 1)
    monkeypatch.setattr(workers, "cores", lambda: 2)
    monkeypatch.setattr(workers, "may_fork", lambda: True)
    with pytest.raises(ProblemError) as raised:
        monitor.scan()
    assert raised.value.problem.code is Code.SCAN_FAILED
