"""The why command: where a window's percentage went."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from aiusagebar.analysis.machine_split import by_machine, only_machine
from aiusagebar.analysis.split import Split
from aiusagebar.cli import json
from aiusagebar.cli.context import Context
from aiusagebar.model.limits import Gauge, Status
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.monitor.core import PollReason
from aiusagebar.monitor.filters import exact_value
from aiusagebar.monitor.insight import WindowView, fullest_first, latest_runs, window_to_explain, window_view
from aiusagebar.text import causes, formats, insight
from aiusagebar.text.insight import Line
from aiusagebar.text.language import _
from aiusagebar.text.limits import figure, label_for, window_name
from aiusagebar.text.safe import plain

# For each kind of row, the kind under it and how many are shown. JSON has them all.
_LEVELS = {"repo": ("session", 8), "session": ("thread", 4), "thread": ("", 3)}
_INDENTS = {"session": "  ", "thread": "    "}
_NAME_WIDTH = 32
_WORTH_OPENING = 3  # points; the threads of a smaller session would nearly all read <1


def _choose(context: Context) -> list[tuple[Status, Gauge]]:
    """Returns the window to explain, and after it those of the other accounts."""
    found = context.statuses()
    label = label_for(context.options.window or "", found)
    # Scripts rely on the JSON's choice, which looks only at the windows in the bar.
    if not context.options.json and (windows := fullest_first(context.monitor, found, label)):
        return windows
    if (chosen := window_to_explain(found, label)) is None:
        raise ProblemError(Code.NO_SUCH_WINDOW, label) if label else ProblemError(Code.NO_READINGS)
    return [chosen]


def why(context: Context) -> None:
    context.refresh(None if context.options.offline else PollReason.USER_VIEWING)
    names = context.names()
    here = names.key("machine", context.monitor.machine_name)
    machine = names.key("machine", exact_value(context.monitor, names, "machine", context.options.machine))
    (status, gauge), *others = _choose(context)
    found = latest_runs(context.monitor, status.account, gauge.window, context.options.back + 1)
    if not found:
        raise ProblemError(Code.NO_READINGS)
    wanted = len(found) - 1 - context.options.back
    if wanted < 0:
        raise ProblemError(Code.TOO_FAR_BACK, str(len(found) - 1))
    view = window_view(context.monitor, status.account, gauge.window, found[wanted].resets_at, names)
    if view is None:
        raise ProblemError(Code.NO_READINGS)
    if context.options.json:
        caveats = insight.caveats(view.split, view.unheard, context.host.now())
        if machine is not None:
            view = replace(view, split=only_machine(view.split, machine, here))
        context.print_json(json.why(status.account, gauge, view, caveats))
    else:
        is_by_machine = machine is not None or context.options.by == "machine"
        _show(context, status, gauge, view, _lines(view.split, here if is_by_machine else None, machine))
        _name_others(status, others)


def _lines(split: Split, here: str | None, machine: str | None) -> list[Line]:
    """Returns the rows to show: by machine if this one's name is given, and then perhaps only those of one."""
    lines = list(insight.lines(by_machine(split, here), by_machine=True) if here else insight.lines(split))
    elsewhere = [line for line in lines if line.kind == "elsewhere"]
    lines = lines[: len(lines) - len(elsewhere)]
    if machine is None:
        return [*_abridged(lines), *elsewhere]
    found = next((group for group in _groups(lines, "repo") if group[0].name == plain(machine)), None)
    return list(_abridged(found)) if found else [Line("repo", plain(machine), 0, "0", "")]


def _groups(lines: Sequence[Line], kind: str) -> list[Sequence[Line]]:
    """Returns each row of this kind with what lies under it."""
    starts = [index for index, line in enumerate(lines) if line.kind == kind]
    return [lines[start:end] for start, end in pairwise([*starts, len(lines)])]


def _abridged(lines: Sequence[Line], kind: str = "repo") -> Iterator[Line]:
    """Yields the largest rows of this kind with the rows under them, then one row that sums up the rest."""
    groups = _groups(lines, kind)
    inner, most = _LEVELS[kind]
    kept = groups if len(groups) <= most + 1 else groups[:most]
    for line, *under in kept:
        yield line
        if under and (line.kind == "repo" or line.points >= _WORTH_OPENING):
            yield from _abridged(under, inner)
    if rest := [group[0] for group in groups[len(kept) :]]:
        whole = sum(int(line.shown) for line in rest if line.shown.isdigit())
        name, points = _("{count} more").format(count=len(rest)), sum(line.points for line in rest)
        yield Line(rest[0].kind, name, points, str(whole or "<1"), "")


def _show(context: Context, status: Status, gauge: Gauge, view: WindowView, lines: Sequence[Line]) -> None:
    from rich.cells import cell_len
    from rich.padding import Padding
    from rich.text import Text

    from aiusagebar.cli.terminal import share_bar, show

    now, zone, split = context.host.now(), context.host.zone, view.split
    names = [_INDENTS.get(line.kind, "") + line.name for line in lines]
    width = min(_NAME_WIDTH, max(map(cell_len, names), default=0))
    rows: list[Text | Padding] = []
    for line, name in zip(lines, names, strict=True):
        label = Text(name, "" if line.kind in _INDENTS else "bold")
        label.truncate(width, overflow="ellipsis", pad=True)
        colour = "white" if line.kind == "elsewhere" else status.account.vendor.colour
        bar = share_bar(line.points and line.points / split.used_percent, colour)
        # Notes on waste are long, so they get their own lines. A session's notes include its threads' waste.
        rows.append(Text.assemble(label, "  ", bar, (f" {line.shown:>3}  ", "bold"), (line.summary, "dim")))
        if line.cause:
            rows.append(Padding(Text(line.cause), (0, 0, 0, len(_INDENTS.get(line.kind, "")) + 2)))
        if line.kind == "session":
            rows += [Text(f"    · {each}", "dim") for each in (*line.waste, *line.detail.splitlines()[:2])]
    span = f"{formats.moment(view.run.start, now, zone)} – {formats.moment(view.run.resets_at, now, zone)}"
    title = Text.assemble(
        (f"{plain(status.account.title)} · {window_name(gauge.window)}", "bold"), (f"  {span}", "dim")
    )
    ended = [_("This window has ended.")] * (view.run.resets_at <= now)
    filled = [causes.filled_line(hit, now, zone) for hit in view.hits]
    show(title, *ended, *filled, insight.heading(split), Text(insight.points_meaning(), "dim"), "", *rows, "")
    show(_("An estimate, shared out by weighted tokens"), *insight.caveats(split, view.unheard, now), style="dim")


def _name_others(shown: Status, others: Sequence[tuple[Status, Gauge]]) -> None:
    from rich.text import Text

    from aiusagebar.cli.terminal import grid, show

    services = [each.account.vendor.id for each in (shown, *(status for status, _gauge in others))]
    table = grid("left", "right", "wrap")
    for status, gauge in others:
        account = status.account
        flags = ["--service", account.vendor.id]
        # A hidden account's stand-in, such as #2, is no name that the flag takes.
        if services.count(account.vendor.id) > 1 and not account.name.startswith("#"):
            flags += ["--account", account.name]
        name = f"{plain(account.title)} · {window_name(gauge.window)}"
        table.add_row(Text(name), figure(gauge), Text(plain(shlex.join(["usagectl", "why", *flags])), "dim"))
    if others:
        show("", Text(_("Other accounts"), "bold"), table)
