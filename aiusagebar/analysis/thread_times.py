"""Turns threads' events into the time spent in each of five states. It works the same for every tool."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.model import events
from aiusagebar.model.events import KIND_MASK, TIME_SHIFT, TOOL_END, TOOL_START
from aiusagebar.model.threads import Outcome, Session, Span, State, StoredThread, Thread, ThreadUsage
from aiusagebar.model.time import DAY, EARLIEST, MINUTE
from aiusagebar.model.usage import Usage

STALE_AFTER = 30 * MINUTE
# No step of a turn takes this long: the machine slept, or its clock jumped.
LONGEST_STEP = DAY

# Plain constants, because looking up an enum's member would dominate the loops over every event.
_THINKING, _TOOL, _CHILD_WAIT, _OTHER_WAIT, _INPUT_WAIT = map(int, State)
_STATES, _RUNNING = len(State), Outcome.RUNNING
_ASKING = 5  # input wait, whatever the children do
_ENDINGS = {events.TURN_END: Outcome.COMPLETED, events.INTERRUPTED: Outcome.INTERRUPTED, events.FAILED: Outcome.FAILED}
_QUESTIONS = frozenset({events.QUESTION_START, events.PERMISSION_START})
_OPENINGS = _QUESTIONS | {events.TURN_START, events.TOOL_START, events.WAIT_START}
_LARGE_FAMILY, _LARGE_FAMILIES_KEPT = 100, 4

Interval = tuple[int, int]


class _OwnTime(Struct, gc=False):
    """A thread's time by its own events. Waits are not yet split by what its children did."""

    spans: list[Span]
    start: int
    end: int
    state: int
    outcome: Outcome
    last_question: int  # the kind of event that opened it


def _own_time(thread: StoredThread) -> _OwnTime | None:
    """Returns a thread's spans and last state from its own events, or None if it has no turn of its own."""
    packed = thread.events
    first = bisect_right(packed, thread.copied_until) if thread.copied_until else 0
    while first < len(packed) and packed[first] & KIND_MASK not in _OPENINGS:
        first += 1
    if first == len(packed):
        return None
    start = last = packed[first] >> TIME_SHIFT
    if start == EARLIEST:  # format 1 has this where a log's first lines had no usable time
        start = last = next((at for event in packed[first:] if (at := event >> TIME_SHIFT) > start), start)
    spans: list[Span] = []
    if 0 < start - thread.asked_at < STALE_AFTER:
        start = thread.asked_at
    state = _THINKING
    since, span_state, outcome = start, state, _RUNNING
    tools = waits = questions = last_question = 0
    for event in packed[first:]:
        at, kind, spent = event >> TIME_SHIFT, event & KIND_MASK, state
        if kind == TOOL_START:
            tools += 1
        elif kind == TOOL_END:
            tools = tools and tools - 1
        elif kind == events.TURN_START:
            spent, outcome, tools, waits, questions = _INPUT_WAIT, _RUNNING, 0, 0, 0
        elif kind in _ENDINGS:
            outcome, tools, waits, questions = _ENDINGS[kind], 0, 0, 0
        elif kind == events.WAIT_START:
            waits += 1
        elif kind == events.WAIT_END:
            waits -= waits > 0
        elif kind in _QUESTIONS:
            questions, last_question = questions + 1, kind
        elif kind == events.QUESTION_END:
            questions -= questions > 0
        elif kind == events.CONTINUED and state == _INPUT_WAIT:
            spent, outcome = _THINKING, _RUNNING
        elif kind == events.APPROVED and state == _TOOL:
            spent = _ASKING
        if at > last:
            if at - last > LONGEST_STEP:
                spent = _INPUT_WAIT
            if spent != span_state:
                if last > since:
                    spans.append((since, last, span_state))
                since, span_state = last, spent
            last = at
        if tools or waits or questions:
            state, outcome = _ASKING if questions else _TOOL if tools else _OTHER_WAIT, _RUNNING
        else:
            state = _THINKING if outcome is _RUNNING else _INPUT_WAIT
    if last > since:
        spans.append((since, last, span_state))
    return _OwnTime(spans, start, last, state, outcome, last_question)


def may_be_asking(packed: Sequence[int]) -> bool:
    """Tells quickly whether a thread's events end in a turn that has had a question, answered or not."""
    for event in reversed(packed):
        kind = event & KIND_MASK
        if kind in _QUESTIONS:
            return True
        if kind in _ENDINGS or kind == events.TURN_START:
            break
    return False


def _extend(own: _OwnTime, end: int, state: int) -> None:
    if end > own.end:
        since = own.spans.pop()[0] if own.spans and own.spans[-1][2] == state else own.end
        own.spans.append((since, end, state))
        own.end = end


def _union(intervals: list[Interval]) -> list[Interval]:
    merged: list[Interval] = []
    for start, end in sorted(intervals):
        if not merged or start > merged[-1][1]:
            merged.append((start, end))
        elif end > merged[-1][1]:
            merged[-1] = (merged[-1][0], end)
    return merged


def _split_waits(spans: list[Span], busy: list[Interval]) -> tuple[list[Span], list[int], list[Interval]]:
    """Marks as child wait the parts of a thread's waits that overlap `busy`, the times when descendants worked.

    Returns the final spans, the time in each state, and the intervals in which the thread itself worked.
    """
    final: list[Span] = []
    times, working, cursor = [0] * _STATES, [], 0
    working_since = -1
    for span in spans:
        start, end, state = span
        if state <= _TOOL:
            if working_since < 0:
                working_since = start
            times[state] += end - start
            final.append(span)
            continue
        if working_since >= 0:
            working.append((working_since, start))
            working_since = -1
        if state == _ASKING:
            state = _INPUT_WAIT
        else:
            while cursor < len(busy) and busy[cursor][0] < end:
                overlap_start, overlap_end = max(start, busy[cursor][0]), min(end, busy[cursor][1])
                if overlap_end > overlap_start:
                    if overlap_start > start:
                        final.append((start, overlap_start, state))
                        times[state] += overlap_start - start
                    final.append((overlap_start, overlap_end, _CHILD_WAIT))
                    times[_CHILD_WAIT] += overlap_end - overlap_start
                    start = overlap_end
                if busy[cursor][1] > end:
                    break
                cursor += 1
        if end > start:
            final.append((start, end, state))
            times[state] += end - start
    if working_since >= 0:
        working.append((working_since, spans[-1][1]))
    return final, times, working


def _most_at_once(intervals: list[Interval]) -> int:
    starts, ends = sorted([start for start, _ in intervals]), sorted([end for _, end in intervals])
    return max([begun - bisect_right(ends, start) for begun, start in enumerate(starts, 1)], default=0)


class _Branch(Struct, gc=False):
    """A thread with all its descendants."""

    thread: Thread
    below: list["_Branch"]
    working: list[Interval]
    last_at: int
    anyone_working: bool
    own_spans: list[Span]
    own_work: list[Interval]


# Maps a thread's number to the inputs of its branch, and the branch.
_BranchCache = dict[int, tuple[tuple[StoredThread, int, ThreadUsage | None], _Branch]]


@lru_cache(maxsize=_LARGE_FAMILIES_KEPT)
def _finished_children(root: int) -> _BranchCache:
    """Returns the cache of a large session's finished children. Without it, each new log line would rebuild them."""
    return {}


def build_session(
    root: int, family: list[StoredThread], usages: Mapping[int, ThreadUsage], now: int, keep_spans: bool = False
) -> Session | None:
    """Builds a session from its stored threads. Returns None if none has any time or tokens of its own."""
    children: dict[int | None, list[StoredThread]] = {}
    for stored in family:
        children.setdefault(None if stored.number == root else stored.parent, []).append(stored)
    order = [(children[None][0], 0)]
    for stored, depth in order:
        if stored.number in children:
            order += [(child, depth + 1) for child in children[stored.number]]

    branches: dict[int, _Branch] = {}
    finished = _finished_children(root) if len(family) >= _LARGE_FAMILY else None
    for stored, depth in reversed(order):
        number, used = stored.number, usages.get(stored.number)
        if number in children:
            below = [branches[each.number] for each in children[number] if each.number in branches]
            branch = _branch(stored, depth, used, below, now)
        else:
            branch = _leaf(stored, depth, used, now, finished)
        if branch:
            branches[number] = branch
    if root not in branches:
        return None

    threads, pending = [], [branches[root]]
    children_working: list[Interval] = []
    while pending:
        branch = pending.pop()
        threads.append(replace(branch.thread))  # a copy, as the caller may change it
        if branch.thread.depth and not branch.thread.warm_up:
            children_working += branch.own_work
        if branch.below:
            pending += sorted(branch.below, key=lambda each: (each.thread.start, each.thread.id), reverse=True)
    head = order[0][0]
    project = next((stored.project for stored, _ in order if stored.project), None)
    most = _most_at_once(children_working)
    return Session(
        head.tool, head.source, project, bool(head.interactive), branches[root].last_at, most, threads,
        {number: branch.own_spans for number, branch in branches.items()} if keep_spans else {},
    )  # fmt: skip


def _leaf(
    stored: StoredThread, depth: int, used: ThreadUsage | None, now: int, finished: _BranchCache | None
) -> _Branch | None:
    """Returns the branch of a thread without children. Once its turn has ended, that no longer depends on the time."""
    if finished is None or not stored.events or stored.events[-1] & KIND_MASK not in _ENDINGS:
        return _branch(stored, depth, used, [], now)
    given, known = (stored, depth, used), finished.get(stored.number)
    if known and known[0] == given:
        return known[1]
    if branch := _branch(stored, depth, used, [], now):
        finished[stored.number] = given, branch
    return branch


def _branch(
    stored: StoredThread, depth: int, used: ThreadUsage | None, below: list[_Branch], now: int
) -> _Branch | None:
    own = _own_time(stored)
    if own is None and used is None and not below:
        return None
    busy: list[Interval] = []
    last_at = children_end = 0
    child_working = False
    if below:
        busy = _union([interval for branch in below for interval in branch.working])
        last_at, children_end = max(branch.last_at for branch in below), max(branch.thread.end for branch in below)
        child_working = any(branch.anyone_working for branch in below)
    usage = used.usage if used else Usage()
    thread = Thread(
        stored.number, stored.id, stored.parent if depth else None, depth, stored.title, stored.model, stored.effort,
        usage, 0, 0, None, None, None, 0, agent_type=stored.agent_type,
    )  # fmt: skip
    spans: list[Span] = []
    worked: list[Interval] = []
    if own is None:  # tokens and a total time, but no breakdown
        starts = [branch.thread.start for branch in below]
        if used:
            starts.append(
                used.first_at if stored.copied_until else min(stored.opened_at or used.first_at, used.first_at)
            )
            last_at = max(last_at, used.last_at)
        thread.start, thread.end = min(starts), max(children_end, last_at)
        thread.state_since = thread.end
    else:
        if own.outcome is Outcome.RUNNING and stored.last_at - own.end < LONGEST_STEP:
            _extend(own, stored.last_at, own.state)
        last_at, heard_at = max(last_at, own.end), own.end
        if own.outcome is Outcome.RUNNING:
            if now - last_at < STALE_AFTER:
                _extend(own, max(now, children_end), own.state)
            else:
                own.outcome, own.state = Outcome.INTERRUPTED, State.INPUT_WAIT
        _extend(own, children_end, State.INPUT_WAIT)
        spans, times, worked = _split_waits(own.spans, busy)
        thread.start, thread.end, thread.times, thread.outcome = own.start, own.end, tuple(times), own.outcome
        thread.asking, thread.heard_at = own.state == _ASKING, heard_at
        thread.asks_permission = thread.asking and own.last_question == events.PERMISSION_START
        waits_for_child = child_working and own.state > State.TOOL
        state = State.INPUT_WAIT if thread.asking else State.CHILD_WAIT if waits_for_child else own.state
        thread.state = State(state)
        thread.state_since = spans[-1][0] if spans and spans[-1][2] == state else own.end
        thread.warm_up = bool(stored.maybe_warm_up and not stored.asked_at and usage.calls <= 1 and not stored.title
                              and not times[State.TOOL] and own.outcome is Outcome.COMPLETED)  # fmt: skip
    return _Branch(thread, below, busy + worked, last_at, child_working or thread.working, spans, worked)
