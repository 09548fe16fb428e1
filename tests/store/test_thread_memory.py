"""What the app remembers of threads is always what a new connection would read."""

import random
from contextlib import closing, suppress

import pytest

from aiusagebar.model.time import HOUR, SECOND
from aiusagebar.monitor.core import Monitor
from aiusagebar.store import thread_memory, threads, usage
from aiusagebar.store.latest_calls import latest_calls
from tests.support.logs import ClaudeLog


def everything(monitor):
    db = monitor.store.db
    numbers = [number for (number,) in db.execute("SELECT number FROM threads")]
    return threads.families(db, numbers), usage.thread_totals(db, numbers), latest_calls(db, numbers)


@pytest.fixture
def logs(home):
    at = home.now - HOUR
    found = [ClaudeLog(home), ClaudeLog(home, "fork"), *(ClaudeLog(home, agent=f"a{number}") for number in range(3))]
    return [log.prompt(at).reply(at + SECOND, input=10, output=1) for log in found]


@pytest.fixture
def app(home, logs, monkeypatch):
    monkeypatch.setattr(thread_memory, "MANY_THREADS", 0)
    with closing(Monitor(home.host)) as monitor:
        monitor.store.remembers_threads = True
        monitor.scan()
        yield monitor


def afresh(home):
    with closing(Monitor(home.host)) as monitor:
        return everything(monitor)


def test_only_a_thread_with_a_new_line_is_read_again(home, logs, app):
    before = everything(app)[1]
    logs[2].reply(home.now, output=5)
    app.scan()
    after = everything(app)[1]
    assert [used.usage.output for number, used in after.items() if used is not before[number]] == [6]


def test_it_follows_new_lines_and_copied_calls_whichever_process_reads_them(home, logs, app):
    chance = random.Random(1)
    for step in range(40):
        at = home.now - HOUR + chance.randrange(2, 3000) * SECOND
        chance.choice(logs).reply(at, id=f"msg_shared{chance.randrange(12)}", input=step, output=step)
        app.scan() if step % 8 else home.run("report")
        assert everything(app) == afresh(home)


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE OR IGNORE threads SET title = 'new'",
        "DELETE FROM timelines",
        "DELETE FROM usage",
        "UPDATE payers SET payer = payer + 1",
        "REPLACE INTO calls (thread, at, key, source, reader_version, model, speed, input, cache_write, cache_write_1h,"
        " cache_read, output, flags, position) SELECT 99, 0, min(key), 1, 1, '', '', 0, 0, 0, 0, 0, 0, 0 FROM calls",
    ],
)
def test_it_follows_any_change_and_its_rollback(app, change):
    before = everything(app)
    with suppress(InterruptedError), app.store.writing() as db:
        db.execute(change)
        assert everything(app) != before
        raise InterruptedError
    assert everything(app) == before
