"""Describes how a window's points are split among repos, sessions and threads."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from msgspec import Struct

from aiusagebar.analysis.causes import CallBreakdown, main_cause
from aiusagebar.analysis.split import Part, Split
from aiusagebar.text import causes, formats
from aiusagebar.text.agents import machine_line
from aiusagebar.text.control import ID_LENGTH
from aiusagebar.text.language import _, ngettext
from aiusagebar.text.machines import may_be_missing
from aiusagebar.text.safe import plain

_WORTH_NAMING = 0.05  # points


class Line(Struct, frozen=True):
    kind: Literal["repo", "session", "thread", "elsewhere"]
    name: str
    points: float
    shown: str  # whole points that add up to the reading
    note: str
    detail: str = ""
    session: int | None = None
    thread: int | None = None
    waste: tuple[str, ...] = ()  # the last parts of `note`
    cause: str = ""  # why it is large, if it is

    @property
    def summary(self) -> str:
        """Returns the note without its parts on waste."""
        return self.note.removesuffix(" · ".join(self.waste)).removesuffix(" · ")


def points(value: float) -> str:
    return f"{value:.0f}" if value >= 9.95 else f"{value:.1f}".removesuffix(".0")


def _shown(parts: list[float], total: int) -> list[tuple[int, str]]:
    return [
        (whole, str(whole) if whole or not value else "<1")
        for whole, value in zip(formats.whole_parts(parts, total), parts, strict=True)
    ]


def _waste(part: Part) -> tuple[str, ...]:
    notes = []
    if part.waiting_points >= _WORTH_NAMING:
        words = _("{points} went on waiting calls ({tokens} tokens)")
        notes.append(words.format(points=points(part.waiting_points), tokens=formats.compact(part.waiting_tokens)))
    if part.rebuild_points >= _WORTH_NAMING:
        words = _("{points} went on rebuilding the cache ({tokens} tokens)")
        notes.append(words.format(points=points(part.rebuild_points), tokens=formats.compact(part.rebuild_tokens)))
    return tuple(notes)


def _rebuilds(part: Part) -> str:
    largest = sorted(part.rebuilds, key=lambda rebuild: -rebuild.tokens)[:8]
    words = _("{tokens} tokens rebuilt after {duration} idle")
    return "\n".join(
        words.format(tokens=formats.compact(each.tokens), duration=formats.duration(each.idle)) for each in largest
    )


def _name(part: Part) -> str:
    return plain(part.name or _("Untitled ({id})").format(id=part.id[:ID_LENGTH]))


def lines(split: Split, by_machine: bool = False) -> Iterator[Line]:
    """Yields each repo or machine, then its sessions, each followed by its threads if it has children."""
    *repos, elsewhere = _shown(
        [*(part.points for part in split.repos), split.elsewhere], formats.whole_percent(split.used_percent)
    )
    names, window = formats.folder_names(repo.name for repo in split.repos), CallBreakdown()
    for repo in split.repos:
        window.add(repo.breakdown)

    def cause(part: Part) -> str:
        return causes.sentence(main_cause(part.breakdown, window, split.used_percent), part.breakdown)

    for repo, (whole, shown) in zip(split.repos, repos, strict=True):
        count = ngettext("{count} session", "{count} sessions", len(repo.parts)).format(count=len(repo.parts))
        why = "" if cause(repo.parts[0]) else cause(repo)  # its largest session would say much the same
        name = (by_machine and repo.name) or names[repo.name]
        yield Line("repo", plain(name), repo.points, shown, count, plain(repo.name or ""), cause=why)
        for session, shares in zip(repo.parts, _shown([part.points for part in repo.parts], whole), strict=True):
            yield from _session_lines(session, *shares, cause)
    if split.elsewhere >= _WORTH_NAMING:
        yield Line(
            "elsewhere",
            _("Not in the logs"),
            split.elsewhere,
            elsewhere[1],
            _("an editor, another program or another machine")
            if split.is_for_any_program
            else _("web, phone or another machine"),
        )


def _session_lines(session: Part, whole: int, shown: str, cause: Callable[[Part], str]) -> Iterator[Line]:
    waste, children = _waste(session), session.sub_agents
    notes = list(waste)
    if children:
        words = ngettext("{count} child used {points}", "{count} children used {points}", len(children))
        notes.insert(0, words.format(count=len(children), points=points(sum(child.points for child in children))))
    note, detail = " · ".join(filter(None, [machine_line(session.machine), *notes])), _rebuilds(session)
    yield Line(
        "session",
        _name(session),
        session.points,
        shown,
        note,
        detail,
        session.number,
        waste=waste,
        cause=cause(session),
    )
    for part, (_whole, figure) in (
        zip(session.parts, _shown([part.points for part in session.parts], whole), strict=True) if children else ()
    ):
        name = _("The parent itself") if part.number == session.number else _name(part)
        waste, detail = _waste(part), _rebuilds(part)
        note = " · ".join(waste)
        yield Line("thread", name, part.points, figure, note, detail, session.number, part.number, waste, cause(part))


def heading(split: Split) -> str:
    return _("Where the {points} points went").format(points=formats.percent(split.used_percent)[:-1])


def points_meaning() -> str:
    return _("A point is 1% of this window's limit.")


def caveats(split: Split, unheard: Iterable[tuple[str, int | None]] = (), now: int = 0) -> list[str]:
    notes = [may_be_missing(machine, seen_at, now) for machine, seen_at in unheard]
    if split.readings < 3 and (split.repos or not split.is_for_any_program):
        notes.append(_("With so few readings, this is little more than a share of the window's tokens."))
    if not split.rate_known and split.repos:
        notes.append(
            _("Your usual tokens per point are not known yet, so use elsewhere at the same time counts as local.")
        )
    return notes


def mostly(split: Split) -> str | None:
    """Names the repo that used most of the window, or returns None if too little was used to say."""
    if split.used_percent < 3:
        return None
    first, *_rest, last = [*lines(split)] * 2
    total = formats.whole_percent(split.used_percent)
    if not split.repos or split.elsewhere > split.repos[0].points:
        return _("About {points} of {total} points are not in the logs").format(points=last.shown, total=total)
    count = sum(len(session.sub_agents) for session in split.repos[0].parts)
    share = _("about {points} of {total} points").format(points=first.shown, total=total)
    if count:
        share += ", " + ngettext("{count} child", "{count} children", count).format(count=count)
    words = (
        _("Mostly {project} ({share})") if first.points > split.used_percent / 2 else _("Led by {project} ({share})")
    )
    return words.format(project=first.name, share=share)
