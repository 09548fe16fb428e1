"""Draws the list of sessions, with each child under its parent."""

from collections.abc import Iterable, Iterator

from rich.cells import cell_len
from rich.text import Text

from aiusagebar.analysis.rollup import count_outcomes
from aiusagebar.cli.context import Context
from aiusagebar.cli.terminal import console, state_bar, state_legend
from aiusagebar.model.accounts import DEFAULT_ACCOUNT
from aiusagebar.model.threads import Reason, Session
from aiusagebar.monitor import agent_tree
from aiusagebar.monitor.agents import Agents
from aiusagebar.monitor.core import VENDORS
from aiusagebar.text import agents as words
from aiusagebar.text import formats
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain

_WIDEST, _STATE_WIDTH, _TOTAL_WIDTH, _BESIDE_NAME = 110, 21, 12, 48
_BETWEEN = " · "


def agent_list(context: Context, view: Agents, one_session: bool) -> Text:
    """Draws the sessions as a tree.

    With `one_session` it shows every child, and omits the headline, which would seem to count all sessions.
    """
    width, needing = min(console().width, _WIDEST), len(view.needs_you)
    headline = [words.working_line(view.working), *([words.needs_you_line(needing)] if needing else [])]
    lines = [] if one_session else [Text(", ".join(headline), "bold"), Text()]
    ids = words.distinct_ids(thread.id for session in view.sessions for thread in session.threads)
    for group, repos in agent_tree.sections(view).items():
        if not one_session:
            lines.append(Text(f"── {words.group_name(group)} " + "─" * width, "dim"))
            lines[-1].truncate(width, overflow="crop")
        for repo, sessions in repos.items():
            path = context.host.shorten(repo) if repo and not context.hide else ""
            lines.append(Text.assemble((plain(formats.folder_name(repo)), "bold"), (f"  {plain(path)}", "dim")))
            for session in sessions:
                fold = agent_tree.fold(view, session)
                for index, thread in enumerate(session.threads):
                    if one_session or thread.number in fold.visible:
                        lines += _thread_lines(view, session, index, ids[thread.id], width)
                if fold.finished and not one_session:
                    lines.append(Text(f"    {words.finished_line(fold.finished)}", "dim"))
            lines.append(Text())
    for line in lines:
        line.truncate(width, overflow="ellipsis")
    return Text("\n").join([*lines, state_legend()])


def _thread_lines(view: Agents, session: Session, index: int, shown_id: str, width: int) -> Iterator[Text]:
    thread = session.threads[index]
    reason, facts = view.attention.get(thread.number), view.facts_of(thread.number)
    indent, is_marked = "  " * min(thread.depth, 8), reason not in (None, Reason.TURN_ENDED)
    name = f"{indent}{'!' if is_marked else '•'} {words.thread_name(thread)}"
    total = formats.duration(thread.total)
    yield Text(" ").join(
        [
            _cell(name, width - _BESIDE_NAME, "yellow" if is_marked else ""),
            _cell(words.state_now(thread, reason, view.at), _STATE_WIDTH),
            state_bar(thread.times),
            _cell(" " * (_TOTAL_WIDTH - cell_len(total)) + total, _TOTAL_WIDTH),
        ]
    )
    is_root, has_children = not thread.depth, not thread.depth and bool(session.children)
    urgent = [
        words.reason_line(thread, reason, view.at) if is_marked and reason and reason is not Reason.HELD else "",
        words.presence_line(view.presence_of(session)) if is_root and is_marked else "",
        facts.asks or "",
        facts.control_line,
        words.repeats_line(facts.repeats),
    ]
    is_own_branch = is_root or facts.branch != view.facts_of(session.root.number).branch
    in_all = _BETWEEN.join(words.spending_parts(session.usage, view.points_of(session), None))
    about = [
        shown_id,
        words.machine_line(facts.machine) if is_root else "",
        VENDORS[session.tool].product if is_root else "",
        plain(facts.account or "") if is_root and facts.account != DEFAULT_ACCOUNT else "",
        plain(facts.branch or "") if is_own_branch else "",
        words.model_name(thread.model, thread.effort) if thread.model else "",
        *words.spending_parts(thread.usage, facts.points, facts.context),
        words.tokens_line(thread.usage),
        _("with children: {spending}").format(spending=in_all) if has_children and in_all else "",
        words.outcomes_line(count_outcomes(words.descendants(session, index))),
        words.reason_line(thread, reason, view.at) if reason is Reason.TURN_ENDED else "",
        "" if facts.asks else words.activity_line(view.activity.get(thread.number)),
    ]
    for parts, style in ((urgent, "yellow"), (about, "dim")):
        for line in _packed(parts, width - len(indent) - 2):
            yield Text(f"{indent}  {line}", style)


def _packed(parts: Iterable[str], width: int) -> list[str]:
    """Joins the parts into lines, and breaks only between them."""
    lines: list[str] = []
    for part in filter(None, parts):
        if lines and cell_len(lines[-1] + _BETWEEN + part) <= width:
            lines[-1] += _BETWEEN + part
        else:
            lines.append(part)
    return lines


def _cell(text: str, size: int, style: str = "") -> Text:
    fitted = Text(text, style)
    fitted.truncate(max(size, 1), overflow="ellipsis", pad=True)
    return fitted
