"""Splits a window's points by repo, session and thread."""

from collections.abc import Mapping, Sequence

from msgspec import Struct, field

from aiusagebar.analysis.causes import CallBreakdown
from aiusagebar.analysis.meter import Run
from aiusagebar.analysis.shares import TokensPerPoint, allocate_points
from aiusagebar.analysis.waste import Rebuild, only_waits, rebuilds
from aiusagebar.model.threads import Heading
from aiusagebar.model.usage import PricedCall


class Part(Struct):
    """A repo, a session or a thread."""

    number: int = 0  # of the thread, or of the session's root
    id: str = ""
    name: str | None = None
    points: float = 0
    weighted: float = 0
    waiting_points: float = 0
    waiting_tokens: int = 0
    rebuild_points: float = 0
    rebuilds: list[Rebuild] = []
    breakdown: CallBreakdown = field(default_factory=CallBreakdown)
    parts: list["Part"] = []
    project: str | None = None  # a session's working folder
    machine: str | None = None  # a session's, unless it is this one

    @property
    def rebuild_tokens(self) -> int:
        return sum(rebuild.tokens for rebuild in self.rebuilds)

    @property
    def sub_agents(self) -> list["Part"]:
        """Returns a session's parts other than its root."""
        return [part for part in self.parts if part.number != self.number]

    def add(self, part: "Part") -> None:
        self.parts.append(part)
        self.points += part.points
        self.weighted += part.weighted
        self.waiting_points += part.waiting_points
        self.waiting_tokens += part.waiting_tokens
        self.rebuild_points += part.rebuild_points
        self.rebuilds += part.rebuilds
        self.breakdown.add(part.breakdown)


class Split(Struct, frozen=True):
    used_percent: float
    elsewhere: float
    repos: list[Part]
    rate_known: bool  # without it, use elsewhere at the same time as ours cannot be told apart
    readings: int
    is_for_any_program: bool = False  # the plan is used through a key or an editor, and not in a chat app


def thread_parts(run: Run, calls: Sequence[PricedCall], rates: TokensPerPoint | None) -> tuple[dict[int, Part], float]:
    """Returns a part for each thread that has points, and the points that were used elsewhere."""
    shares, rebuilt = allocate_points(run, calls, rates), rebuilds(calls)
    parts: dict[int, Part] = {}
    for index, (call, points) in enumerate(zip(calls, shares.points, strict=True)):
        if not points:
            continue
        part = parts.get(call.thread) or parts.setdefault(call.thread, Part(call.thread))
        part.points += points
        part.weighted += call.weighted
        part.breakdown.add_call(call, points, rebuilt.get(index))
        if only_waits(call):  # all of it is avoidable, so a rebuild in it is not counted again
            part.waiting_points += points
            part.waiting_tokens += call.input + call.cache_write + call.cache_read + call.output
        elif rebuild := rebuilt.get(index):
            part.rebuild_points += points * rebuild.weighted / call.weighted
            part.rebuilds.append(rebuild)
    return parts, shares.elsewhere


def into_repos(threads: Mapping[int, Part], sessions: Mapping[int, int], headings: Mapping[int, Heading]) -> list[Part]:
    """Groups threads by session, and sessions by repo. The largest come first."""
    by_session: dict[int, Part] = {}
    for part in sorted(threads.values(), key=lambda part: -part.points):
        part.id, part.name = headings[part.number].id, headings[part.number].title
        root = sessions[part.number]
        heading = headings[root]
        session = Part(root, heading.id, heading.title, project=heading.project, machine=heading.machine)
        by_session.setdefault(root, session).add(part)
    repos: dict[str | None, Part] = {}
    for session in sorted(by_session.values(), key=lambda part: -part.points):
        repo = headings[session.number].repo
        repos.setdefault(repo, Part(name=repo)).add(session)
    return sorted(repos.values(), key=lambda part: -part.points)
