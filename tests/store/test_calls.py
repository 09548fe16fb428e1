"""Each call counts once, in the right quarter of an hour and at the right price."""

import pytest

from aiusagebar.model.time import HOUR, MINUTE, SLOT, Period
from aiusagebar.monitor.insight import priced_calls
from tests.support.figures import threads, totals
from tests.support.logs import ClaudeLog


@pytest.fixture
def slot(home):
    """The start of a quarter of an hour that is past."""
    return (home.now - HOUR) // SLOT * SLOT


@pytest.mark.parametrize("scanned_between", [False, True])
def test_one_of_many_calls_in_a_quarter_of_an_hour_takes_its_larger_count(home, slot, scanned_between):
    log = ClaudeLog(home)
    for number in range(150):
        log.reply(slot + number, id=f"msg_{number}", output=1)
    if scanned_between:
        assert totals(home)["output"] == 150
    for number in (0, 63, 64, 149):
        log.reply(slot + 1000 + number, id=f"msg_{number}", output=11)
    assert (totals(home)["calls"], totals(home)["output"]) == (150, 190)


def test_a_fork_keeps_the_new_calls_that_lie_among_its_copies(home, slot):
    original, fork = ClaudeLog(home, "original"), ClaudeLog(home, "fork")
    for number in range(100):
        original.reply(slot + number, id=f"msg_{number}", output=1)
        fork.reply(slot + 1000 + number, id=f"msg_{number}" if number % 10 else f"msg_own{number}", output=1)
    assert {name: thread["calls"] for name, thread in threads(home).items()} == {"original": 100, "fork": 10}


def test_a_call_leaves_its_copys_quarter_of_an_hour_when_the_original_turns_up(home, slot):
    def sums():
        query = "SELECT slot, id, output FROM usage JOIN threads ON number = thread"
        assert totals(home)["output"] == 7
        return home.monitor().store.db.execute(query).fetchall()

    ClaudeLog(home, "fork").reply(slot, id="msg_a", output=7)
    assert sums() == [(slot // SLOT, "fork", 7)]
    ClaudeLog(home, "original").reply(slot - SLOT, id="msg_a", output=7)
    assert sums() == [(slot // SLOT - 1, "original", 7)]


def test_calls_of_one_millisecond_keep_their_order(home, slot):
    log = ClaudeLog(home)
    for tokens in range(1, 11):
        log.reply(slot, input=tokens)
    monitor = home.monitor()
    monitor.scan()
    calls, _ = priced_calls(monitor.store.db, monitor.accounts()[0].id, Period(slot))
    assert [call.input for call in calls] == list(range(1, 11))


@pytest.mark.parametrize("sizes", [(1000, 200_000), (200_001, 300_000), (1000, 200_000, 200_001)])
def test_only_the_calls_with_a_long_context_pay_its_price(home, slot, sizes):
    """Sonnet 4.5's input costs $3 a million, and $6 in a request of over 200,000 tokens."""
    log = ClaudeLog(home, model="claude-sonnet-4-5")
    for number, size in enumerate(sizes):
        log.reply(slot + number, input=size)
    dollars = [size * (6 if size > 200_000 else 3) / 1e6 for size in sizes]
    assert (totals(home)["calls"], totals(home)["cost_usd"]) == (len(sizes), pytest.approx(sum(dollars)))
    monitor = home.monitor()
    calls, _ = priced_calls(monitor.store.db, monitor.accounts()[0].id, Period(slot))
    assert [call.weighted for call in calls] == pytest.approx([each * 200_000 for each in dollars])


@pytest.mark.parametrize(("start", "expected"), [(0, [2, 3, 4]), (2, [3, 4]), (1, [2, 3, 4])])
def test_a_period_has_its_own_calls_and_the_one_before_it(home, slot, start, expected):
    log = ClaudeLog(home)
    for tokens, minutes in enumerate((-120, -119, 1, 5, 10), 1):
        log.reply(slot + minutes * MINUTE, input=tokens)
    monitor = home.monitor()
    monitor.scan()
    period = Period(slot + start * MINUTE, slot + 10 * MINUTE)
    calls, _ = priced_calls(monitor.store.db, monitor.accounts()[0].id, period)
    assert [call.input for call in calls] == expected
