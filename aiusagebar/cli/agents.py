"""agents and history."""

import sys
from typing import Any

from msgspec.structs import asdict

from aiusagebar.analysis.grouping import group_by
from aiusagebar.analysis.history import Options, by_child_model
from aiusagebar.cli.context import Context
from aiusagebar.cli.report import tokens_json, warn_of_gaps
from aiusagebar.model.threads import Outcome, Session, SessionRow, State, Thread
from aiusagebar.model.time import SECOND, iso
from aiusagebar.monitor import agents as views
from aiusagebar.monitor.core import VENDORS
from aiusagebar.text import agents as words
from aiusagebar.text import formats, tables
from aiusagebar.text.language import _, ngettext
from aiusagebar.text.safe import plain, plain_lines

_DURATIONS = ("median_total", "median_active", "thinking_per_call", "thinking", "tool")
_LATEST_SESSIONS = 20


def agents(context: Context) -> None:
    context.scan()
    monitor, accounts, names, chosen = (
        context.monitor,
        context.accounts(past=True),
        context.names(),
        context.options.session,
    )
    if chosen:
        view = views.session_view(monitor, views.find_session(monitor, chosen), names, views.Tails())
    elif context.has_period:
        view = views.period_view(monitor, accounts, context.period(), names)
    else:
        view = views.now_view(monitor, accounts, names, views.Tails())
    reports = {
        thread.number: report
        for session in (view.sessions if chosen else ())
        for thread in session.children
        if thread.outcome is Outcome.COMPLETED
        and (report := views.closing_report(monitor, session.service, thread.number, thread.id, names))
    }
    warn_of_gaps(context, accounts)
    if context.options.json:
        context.print_json({"sessions": [_session_json(each, view, reports) for each in view.sessions]})
    elif view.sessions:
        _show_sessions(context, view, everyone=bool(chosen))
        if chosen:
            _show_details(view.sessions[0], reports)
    else:
        print(
            _("No sessions in this period.")
            if context.has_period
            else _("No session has been active in the last two hours.")
        )


def _seconds(times: tuple[int, ...] | None, total: int) -> dict[str, float | None]:
    return {state.name.lower(): times[state] / SECOND if times else None for state in State} | {"total": total / SECOND}


def _row_json(row: Any) -> dict[str, Any]:
    if isinstance(row, SessionRow):
        return {
            "id": row.id, "service": row.service, "start": iso(row.start), "folder": row.folder, "title": row.title,
            "seconds": _seconds(row.times, row.total), "calls": row.usage.calls, **tokens_json(row.usage),
            "children": {outcome: row.children.get(outcome, 0) for outcome in Outcome},
            "child_models": row.child_models,
        }  # fmt: skip
    return {
        f"{name}_seconds" if name in _DURATIONS else name: value / SECOND if name in _DURATIONS and value else value
        for name, value in asdict(row).items()
    }


def _session_json(session: Session, view: views.Agents, reports: dict[int, str]) -> dict[str, Any]:
    ids = {thread.number: thread.id for thread in session.threads}

    def thread_json(thread: Thread) -> dict[str, Any]:
        return {
            "id": thread.id,
            "parent": ids.get(thread.parent or 0),
            "name": thread.title,
            "model": thread.model,
            "effort": thread.effort,
            "state": None if thread.state is None else thread.state.name.lower(),
            "state_since": None if thread.state is None else iso(thread.state_since),
            "outcome": thread.outcome,
            "calls": thread.usage.calls,
            **tokens_json(thread.usage),
            "start": iso(thread.start),
            "seconds": _seconds(thread.times, thread.total),
            "warm_up": thread.warm_up,
            "attention": view.attention.get(thread.number),
            "activity": words.activity_line(view.activity.get(thread.number)) or None,
            "report": reports.get(thread.number),
        }

    return {
        "id": session.root.id,
        "service": session.service,
        "folder": session.folder,
        "title": session.root.title,
        "most_at_once": session.most_at_once,
        "by_child_model": [_row_json(row) for row in by_child_model(session)],
        "threads": [thread_json(thread) for thread in session.threads],
    }


def _show_sessions(context: Context, view: views.Agents, everyone: bool) -> None:
    from rich.cells import cell_len
    from rich.text import Text

    from aiusagebar.cli.terminal import console, show, state_bar, state_legend

    headline = [
        words.working_line(view.working),
        *([words.needs_you_line(len(view.attention))] if view.attention else []),
    ]
    # With one session chosen, the line would read as a claim about all.
    lines, width = [] if context.options.session else [Text(", ".join(headline), "bold")], min(console().width, 120)

    def cell(text: str, size: int, style: str = "", right: bool = False) -> Text:
        fitted = Text(" " * (size - cell_len(text)) * right + text, style)
        fitted.truncate(size, overflow="ellipsis", pad=True)
        return fitted

    for folder, sessions in group_by(view.sessions, lambda session: session.folder).items():
        path = context.host.shorten(folder) if folder and not context.hide else ""
        lines += [Text()] if lines else []
        lines.append(Text.assemble((plain(formats.folder_name(folder)), "bold"), (f"  {plain(path)}", "dim")))
        for session in sessions:
            hidden = 0
            for index, thread in enumerate(session.threads):
                reason, indent = view.attention.get(thread.number), "  " * min(thread.depth, 8)
                if (
                    thread.depth
                    and not (everyone or reason)
                    and thread.outcome is Outcome.COMPLETED
                    and thread.state is not State.CHILD_WAIT
                ):
                    hidden += not thread.warm_up
                    continue
                name = cell(
                    f"{indent}{'!' if reason else '•'} {words.thread_name(thread)}",
                    width - 48,
                    "yellow" if reason else "",
                )
                state, total = (
                    cell(words.state_now(thread, reason, view.at), 21),
                    cell(formats.duration(thread.total), 12, right=True),
                )
                lines.append(Text(" ").join([name, state, state_bar(thread.times), total]))
                about = [] if thread.depth else [plain(thread.id[:13]), VENDORS[session.service].name]
                about += [
                    words.tokens_line(thread.usage),
                    words.detail_line(session, index, reason, view.activity.get(thread.number), view.at),
                ]
                lines.append(Text(f"{indent}  {' · '.join(filter(None, about))}", "dim"))
            if hidden:
                lines.append(
                    Text(
                        "    "
                        + ngettext("{count} finished child", "{count} finished children", hidden).format(count=hidden),
                        "dim",
                    )
                )
    show(Text("\n").join([*lines, Text(), state_legend()]))


def _show_details(session: Session, reports: dict[int, str]) -> None:
    from rich.text import Text

    from aiusagebar.cli.terminal import grid, show, show_table

    figures = grid("left", "left")
    for label, value in words.session_figures(session):
        figures.add_row(Text(label, "dim"), Text(value))
    show("", figures, "")
    if session.children:
        show_table(tables.child_model_columns(), by_child_model(session))
    for thread in session.threads:
        if thread.number in reports:
            show("", Text(words.thread_name(thread), "bold"), Text(plain_lines(reports[thread.number])))


def history(context: Context) -> None:
    context.scan()
    options, zone, accounts = context.options, context.host.zone, context.accounts(past=True)
    wanted = Options(not options.no_input_wait, options.min_sessions, options.min_children)
    found = views.history(context.monitor, accounts, context.period(), wanted, context.names())
    chosen = {name: rows for name, rows in asdict(found).items() if options.table in (None, name)}
    warn_of_gaps(context, accounts)
    if options.json:
        context.print_json({name: [_row_json(row) for row in rows] for name, rows in chosen.items()})
    elif options.csv:
        name = options.table or "sessions"
        sys.stdout.write(tables.history_csv(name, chosen[name], zone, VENDORS, wanted.with_input_wait))
    elif not found.sessions:
        print(_("No sessions in this period."))
    else:
        from aiusagebar.cli.terminal import show, show_table, state_legend

        for name, rows in chosen.items():
            show(tables.history_titles()[name], style="bold")
            shown = rows if options.table or name != "sessions" else rows[:_LATEST_SESSIONS]
            if rows:
                show_table(tables.history_columns(name, shown, zone, VENDORS, wanted.with_input_wait), shown)
            else:
                show(_("Too few to compare; --min-sessions and --min-children lower the bar."), style="dim")
            if len(shown) < len(rows):
                show(_("{count} more with --table sessions").format(count=len(rows) - len(shown)), style="dim")
            show(*([state_legend()] if name == "sessions" else []), "")
        show(words.caveat(), style="dim")
