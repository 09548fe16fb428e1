"""The five-state clock, on generated events and on worked-out logs."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import settings as trials
from hypothesis import strategies as st

from aiusagebar.analysis.thread_times import build_session, may_be_asking
from aiusagebar.model import events
from aiusagebar.model.threads import State, StoredThread, ThreadUsage
from aiusagebar.model.time import DAY, HOUR, MINUTE, SECOND
from aiusagebar.model.usage import Usage
from tests.support.figures import seconds, threads
from tests.support.home import at
from tests.support.logs import ClaudeLog, CodexLog

T0 = at("2026-12-25T10:00:00")
STEPS = st.sampled_from([0, 0, 1, 700, 9 * SECOND, MINUTE, 31 * MINUTE, 2 * DAY, -1, -HOUR])
HAPPENINGS = st.lists(st.tuples(STEPS, st.integers(events.TURN_START, events.SEEN)), max_size=25)
FAMILIES = st.lists(st.tuples(st.integers(0, 9), HAPPENINGS), min_size=1, max_size=6)


def s(count):
    return T0 + count * SECOND


def stored(number, parent, happenings):
    moment, packed = T0, [events.after(0, T0 + number, events.TURN_START)]
    for step, kind in happenings:
        moment += step
        packed.append(events.after(packed[-1], moment, kind))
    return StoredThread(packed, number, parent, str(number), "claude", 1, *[None] * 5, 0, 0, T0, 0, 0, 0)


@trials(max_examples=200)
@given(FAMILIES, st.sampled_from([-HOUR, 0, MINUTE, HOUR, 99 * DAY]))
def test_every_moment_is_in_one_state_and_child_wait_needs_a_working_descendant(drawn, later):
    family = [stored(n, parent % n if n else None, each) for n, (parent, each) in enumerate(drawn)]
    session = build_session(0, family, {}, T0 + later, keep_spans=True)
    assert len(session.threads) == len(family)
    working = {number: [] for number in session.spans}  # of each thread's descendants
    for thread in reversed(session.threads):
        spans = session.spans[thread.number]
        assert sum(thread.times) == thread.total and min(thread.times) >= 0
        edges = [thread.start, *(edge for span in spans for edge in span[:2]), thread.end]
        assert edges[::2] == edges[1::2] and all(first <= second for first, second in pairwise(edges))
        for state in State:
            assert thread.times[state] == sum(end - start for start, end, each in spans if each == state)
        for start, end, state in spans:
            if state in (State.CHILD_WAIT, State.OTHER_WAIT):
                for moment in (start, (start + end) // 2, end - 1):
                    busy = any(since <= moment < until for since, until in working[thread.number])
                    assert busy == (state == State.CHILD_WAIT)
        if thread.parent is not None:
            working[thread.parent] += working[thread.number] + [span[:2] for span in spans if span[2] <= State.TOOL]


def test_a_parent_and_its_child_are_timed_as_worked_out(home):
    parent = CodexLog(home, T0).prompt(T0)
    parent.call(s(2), call="a").call(s(3), call="b").result(s(7), "a").result(s(9), "b")  # 7 s, counted once
    parent.call(s(10), "wait_agent", "w").result(s(40), "w").call(s(41), "sleep", "z").result(s(45), "z")
    parent.finish(s(50), output=1).prompt(s(150)).finish(s(151), output=1)
    child = CodexLog(home, s(15), parent=parent.id).prompt(s(15)).finish(s(35), output=1)
    child.prompt(s(60)).finish(s(90), output=1)  # after the parent's turn has ended
    found = threads(home)
    assert seconds(found[parent.id]) == (2 + 1 + 1 + 5 + 1, 7, 20 + 30, 10 + 4, 100 - 30)
    assert seconds(found[child.id]) == (50, 0, 0, 0, 25)


def test_a_question_is_input_wait_even_while_a_child_works(home):
    ClaudeLog(home).prompt(T0).reply(s(1), tool="AskUserQuestion").result(s(21)).reply(s(23))
    ClaudeLog(home, agent="a1").prompt(s(2)).reply(s(20))
    assert seconds(threads(home)["s1"]) == (3, 0, 0, 0, 20)


def test_a_silent_thread_goes_stale_after_30_minutes_and_a_new_line_revives_it(home):
    log = ClaudeLog(home).prompt(T0).reply(s(4), tool="Bash")

    def reading(now):
        home.now = now
        thread = threads(home)["s1"]
        return thread["outcome"], seconds(thread)

    assert reading(s(4 + 1799)) == ("running", (4, 1799, 0, 0, 0))
    assert reading(s(4 + 1800)) == ("interrupted", (4, 0, 0, 0, 0))
    log.result(s(2004))
    assert reading(s(2005)) == ("running", (5, 2000, 0, 0, 0))


def test_a_working_child_keeps_its_silent_parent_alive(home):
    ClaudeLog(home).prompt(T0).reply(s(1), tool="Agent")
    ClaudeLog(home, agent="a1").prompt(s(1)).reply(s(3000), tool="Bash")
    home.now = s(3001)
    parent = threads(home)["s1"]
    assert (parent["outcome"], parent["state"], seconds(parent)) == ("running", "child_wait", (1, 0, 3000, 0, 0))


def test_a_child_whose_parent_is_missing_stands_under_a_row_without_breakdown(home):
    child = CodexLog(home, T0, parent="gone").prompt(T0).finish(s(5), output=9)
    (session,) = home.json("agents", "--all")["sessions"]
    root, found = session["threads"]
    assert (session["folder"], root["id"], root["calls"], root["outcome"]) == ("/code/shop", "gone", 0, None)
    assert (seconds(root), root["seconds"]["total"]) == ((None,) * 5, 5)
    assert (found["id"], found["parent"], found["output"], seconds(found)) == (child.id, "gone", 9, (5, 0, 0, 0, 0))
    for command in (["agents", "gone"], ["history"], ["history", "--csv"], ["report", "--by", "session"]):
        assert "shop" in home.run(*command).out


@pytest.mark.parametrize("order", ["a", "ab", "ba", "abc", "cab", "bca"])
def test_a_cycle_of_parents_is_one_session_under_the_thread_that_began_first(home, order):
    ring = sorted(order)
    for name in order:
        start = s(10 * ring.index(name))
        CodexLog(home, start, id=name, parent=ring[ring.index(name) - 1]).prompt(start).finish(start + 2000, output=1)
        home.monitor().scan()
    (session,) = home.json("agents", "--all")["sessions"]
    found = [(each["id"], each["parent"], each["seconds"]["thinking"]) for each in session["threads"]]
    assert found == list(zip(ring, [None, *ring[:-1]], [2] * len(ring), strict=True))
    (row,) = home.json("report", "--by", "session")["rows"]
    assert (row["key"], row["output"]) == ("a", len(ring))


@pytest.mark.parametrize("service", ["claude", "codex"])
def test_a_clock_that_steps_back_adds_no_time_and_loses_no_tokens(home, service):
    if service == "claude":
        ClaudeLog(home).prompt(T0).reply(s(5), tool="Bash", output=1).result(s(-3600)).reply(s(-3590), output=2)
    else:
        CodexLog(home, T0).prompt(T0).call(s(5)).count(s(5), output=1).result(s(-3600)).finish(s(-3590), output=2)
    (thread,) = threads(home).values()
    assert (seconds(thread), thread["outcome"], thread["output"]) == ((5, 0, 0, 0, 0), "completed", 3)


def test_a_chain_of_children_deeper_than_the_stack_is_one_session(home):
    for depth in range(1100):
        CodexLog(home, T0, id=f"t{depth}", parent=depth and f"t{depth - 1}").prompt(T0).finish(s(1), output=1)
    (session,) = home.json("agents", "--all")["sessions"]
    assert len(session["threads"]) == 1100


@pytest.mark.parametrize("wild", [0, at("2099-01-01T00:00:00")])
def test_a_log_that_opens_with_wild_dates_begins_at_its_first_sound_one(home, wild):
    CodexLog(home, wild, id="x").prompt(wild).call(T0).result(s(3)).finish(s(5), output=1)
    assert seconds(threads(home)["x"]) == (2, 3, 0, 0, 0)


@given(HAPPENINGS)
def test_the_quick_look_misses_no_thread_that_asks(happenings):
    thread = stored(0, None, happenings)
    assert may_be_asking(thread.events) or not build_session(0, [thread], {}, T0).root.asking


def test_a_large_session_follows_each_change_to_a_finished_child():
    one_second = [(SECOND, events.TURN_END)]
    family = [stored(0, None, []), *(stored(number, 0, one_second) for number in range(1, 150))]

    def child(usages=None, now=T0 + MINUTE):
        return next(each for each in build_session(0, family, usages or {}, now).threads if each.number == 7)

    child().heard_at = 0
    assert (child().heard_at, child().total) == (s(1), SECOND - 7)
    assert child({7: ThreadUsage(T0, T0, Usage(calls=3))}).usage.calls == 3
    family[7] = stored(7, 1, one_second)
    assert (child().depth, child().usage.calls) == (2, 0)
    family[1] = stored(1, 2, one_second)
    assert child().depth == 3
    family[7] = stored(7, 0, [*one_second, (SECOND, events.TURN_START)])
    assert [child(now=s(later)).end for later in (10, 20)] == [s(10), s(20)]
