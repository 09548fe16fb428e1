"""Builds the History tables. A share is always a ratio of sums, never a mean of ratios."""

from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter
from statistics import median

from msgspec import Struct

from aiusagebar.analysis.grouping import group_by
from aiusagebar.model.threads import ChildSums, Outcome, Session, SessionRow, State, Thread
from aiusagebar.model.time import MINUTE
from aiusagebar.model.usage import total_of

_LEAST_CHILDREN_FOR_CONCURRENCY = 3  # children that a session needs before "most at once" says anything


class Options(Struct, frozen=True):
    with_input_wait: bool = True
    least_sessions: int = 2
    least_children: int = 5
    compares: bool = True  # if not, only the sessions are listed, which is quicker


class ParentRow(Struct, frozen=True):
    tool: str
    model: str | None
    effort: str | None
    sessions: int
    median_total: float
    active_share: float | None
    child_wait_share: float | None
    input_wait_share: float | None
    children_per_session: float
    child_completion: float | None
    median_input: float
    cached_share: float | None
    median_output: float


class ChildRow(Struct, frozen=True):
    tool: str
    model: str | None
    effort: str | None
    children: int
    completion: float | None
    median_active: float | None
    tool_share: float | None
    thinking_per_call: float | None
    input_per_child: float
    cached_share: float | None
    uncached_input_per_child: float
    output_per_child: float
    output_per_thinking_minute: float | None


class TotalRow(Struct, frozen=True):
    tool: str
    all_input: int
    cached_share: float | None
    output: int
    children_output_share: float | None
    median_most_at_once: float | None


class ChildModelRow(Struct, frozen=True):
    """The totals of one session's children that use the same model."""

    model: str | None
    children: int
    calls: int
    thinking_per_call: float | None
    thinking: int
    tool: int
    output: int


class History(Struct, frozen=True):
    sessions: list[SessionRow]
    by_parent: list[ParentRow]
    by_child: list[ChildRow]
    totals: list[TotalRow]


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _times(threads: Iterable[Thread | SessionRow]) -> list[int]:
    timed = [thread.times for thread in threads if thread.times]
    return [sum(map(itemgetter(state), timed)) for state in State]


def _completion(counts: list[dict[Outcome, int]]) -> float | None:
    """Returns the share of the ended threads that completed."""
    sums = {outcome: sum([each.get(outcome, 0) for each in counts]) for outcome in Outcome}
    return ratio(sums[Outcome.COMPLETED], sum(sums.values()) - sums[Outcome.RUNNING])


def by_child_model(session: Session) -> list[ChildModelRow]:
    rows = []
    for model, children in group_by(session.children, lambda child: child.model).items():
        usage, (thinking, tool, *_) = total_of(child.usage for child in children), _times(children)
        rows.append(
            ChildModelRow(model, len(children), usage.calls, ratio(thinking, usage.calls), thinking, tool, usage.output)
        )
    return sorted(rows, key=lambda row: -row.children)


def history(rows: list[SessionRow], options: Options) -> History:
    rows = sorted(rows, key=lambda row: (-row.start, row.id))
    if not options.compares:
        return History(rows, [], [], [])
    children: dict[tuple[str, str | None, str | None], list[ChildSums]] = defaultdict(list)
    for row in rows:
        for sums in row.child_sums:
            children[row.tool, sums.model, sums.effort].append(sums)
    parents = group_by(
        (row for row in rows if row.child_count and row.model), lambda row: (row.tool, row.model, row.effort)
    )
    by_parent = [
        _parent_row(*key, group, options) for key, group in parents.items() if len(group) >= options.least_sessions
    ]
    by_child = [_child_row(*key, group) for key, group in children.items()]
    tools = group_by(rows, lambda row: row.tool)
    return History(
        rows,
        sorted(by_parent, key=lambda row: -row.sessions),
        sorted((row for row in by_child if row.children >= options.least_children), key=lambda row: -row.children),
        [_total_row(tool_id, tools[tool_id]) for tool_id in sorted(tools)],
    )


def _parent_row(
    tool_id: str, model: str | None, effort: str | None, group: list[SessionRow], options: Options
) -> ParentRow:
    thinking, tool, child_wait, _, input_wait = times = _times(group)
    whole, usages = sum(times if options.with_input_wait else times[: State.INPUT_WAIT]), [row.usage for row in group]
    return ParentRow(
        tool_id, model, effort,
        sessions=len(group),
        median_total=median(row.total for row in group),
        active_share=ratio(thinking + tool, whole),
        child_wait_share=ratio(child_wait, whole),
        input_wait_share=ratio(input_wait, whole) if options.with_input_wait else None,
        children_per_session=sum(row.child_count for row in group) / len(group),
        child_completion=_completion([row.children for row in group]),
        median_input=median(usage.all_input for usage in usages),
        cached_share=total_of(usages).cached_share,
        median_output=median(usage.output for usage in usages),
    )  # fmt: skip


def _child_row(tool_id: str, model: str | None, effort: str | None, group: list[ChildSums]) -> ChildRow:
    count, usage = sum([sums.count for sums in group]), total_of([sums.usage for sums in group])
    thinking, tool = sum([sums.thinking for sums in group]), sum([sums.tool for sums in group])
    each_active = [active for sums in group for active in sums.each_active]
    return ChildRow(
        tool_id, model, effort,
        children=count,
        completion=_completion([sums.outcomes for sums in group]),
        median_active=median(each_active) if each_active else None,
        tool_share=ratio(tool, thinking + tool),
        thinking_per_call=ratio(thinking, sum([sums.timed_calls for sums in group])),
        input_per_child=usage.all_input / count,
        cached_share=usage.cached_share,
        uncached_input_per_child=(usage.input + usage.cache_write) / count,
        output_per_child=usage.output / count,
        output_per_thinking_minute=ratio(sum([sums.timed_output for sums in group]) * MINUTE, thinking),
    )  # fmt: skip


def _total_row(tool_id: str, group: list[SessionRow]) -> TotalRow:
    usage = total_of(row.usage for row in group)
    from_children = sum([sums.usage.output for row in group for sums in row.child_sums])
    concurrency = [row.most_at_once for row in group if row.child_count >= _LEAST_CHILDREN_FOR_CONCURRENCY]
    return TotalRow(
        tool_id, usage.all_input, usage.cached_share, usage.output, ratio(from_children, usage.output),
        median(concurrency) if concurrency else None,
    )  # fmt: skip
