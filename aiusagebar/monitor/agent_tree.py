"""Decides, for the window and the terminal alike, how sessions are ordered and which children show."""

from collections.abc import Collection

from msgspec import Struct

from aiusagebar.analysis.grouping import group_by
from aiusagebar.model.live import Group
from aiusagebar.model.threads import Outcome, Session
from aiusagebar.monitor.agents import Agents


class Fold(Struct, frozen=True):
    visible: set[int]  # threads' numbers
    finished: int  # how many children are folded away


def sections(view: Agents) -> dict[Group, dict[str | None, list[Session]]]:
    """Sorts the sessions into groups, the most urgent first, and each group's by repo. Empty groups are left out."""
    grouped = group_by(view.sessions, view.group_of)
    return {group: group_by(grouped[group], lambda session: session.repo) for group in Group if group in grouped}


def fold(view: Agents, session: Session, also: Collection[int] = ()) -> Fold:
    """Hides finished children. The root and children that run, need the user or are in `also` stay, with ancestors."""
    visible = {session.root.number}
    for thread in reversed(session.threads):
        number = thread.number
        if number in visible or number in view.attention or number in also or thread.outcome is Outcome.RUNNING:
            visible |= {number, thread.parent or number}
    return Fold(visible, sum(child.number not in visible for child in session.children))
