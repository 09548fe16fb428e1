"""Adds up a session's children."""

from collections.abc import Iterable

from aiusagebar.analysis.grouping import group_by
from aiusagebar.model.threads import ChildSums, Outcome, Session, SessionRow, State, Thread
from aiusagebar.model.usage import total_of

_OUTCOMES = tuple(Outcome)


def count_outcomes(threads: Iterable[Thread]) -> dict[Outcome, int]:
    outcomes = [thread.outcome for thread in threads]
    return {outcome: outcomes.count(outcome) for outcome in _OUTCOMES if outcome in outcomes}


def session_row(session: Session) -> SessionRow:
    root, children = session.root, session.children
    alike = group_by(children, lambda child: (child.model, child.effort))
    return SessionRow(
        root.number, root.id, session.tool, root.start, session.project, root.title, root.model, root.effort,
        root.total, root.times, session.usage,
        children=count_outcomes(children),
        child_count=len(children),
        child_sums=[_child_sums(*key, group) for key, group in alike.items()],
        most_at_once=session.most_at_once,
        source=session.source,
    )  # fmt: skip


def _child_sums(model: str | None, effort: str | None, children: list[Thread]) -> ChildSums:
    calls = output = thinking = tool = 0
    each_active = []
    for child in children:
        if times := child.times:
            calls += child.usage.calls
            output += child.usage.output
            thinking += times[State.THINKING]
            tool += times[State.TOOL]
            each_active.append(child.active)
    outcomes, usage = count_outcomes(children), total_of([child.usage for child in children])
    return ChildSums(model, effort, outcomes, len(children), usage, calls, output, thinking, tool, each_active)
