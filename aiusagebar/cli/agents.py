"""The agents and history commands."""

import sys

from aiusagebar.analysis.history import Options, by_child_model
from aiusagebar.cli import json
from aiusagebar.cli.context import Context
from aiusagebar.cli.report import matches_nothing, warn_of_gaps
from aiusagebar.model.threads import Session
from aiusagebar.model.time import Zone
from aiusagebar.monitor import agent_tree
from aiusagebar.monitor import agents as views
from aiusagebar.monitor.core import VENDORS
from aiusagebar.text import agents as words
from aiusagebar.text import formats, history_tables
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain, plain_lines

_LATEST_SESSIONS = 20


def agents(context: Context) -> None:
    context.scan()
    monitor, scope, chosen = context.monitor, context.scope(context.period()), context.options.session
    if chosen:
        view = views.session_view(monitor, views.find_session(monitor, chosen), scope.names, views.Tails())
        view = views.with_closing_messages(monitor, view, scope.names)
    elif context.has_period:
        view = views.period_view(monitor, scope)
    else:
        view = views.now_view(monitor, scope, views.Tails())
    gaps = warn_of_gaps(context, scope)
    if context.options.json:
        context.print_json(json.agents(view))
    elif view.sessions:
        _show_sessions(context, view, everyone=bool(chosen))
        if chosen:
            _show_details(view.sessions[0], view.closing_messages, context.host.zone)
    elif context.has_period and not matches_nothing(gaps):
        print(_no_sessions(context))
    elif not matches_nothing(gaps):
        print(_("No session has been active in the last two hours."))


def _no_sessions(context: Context) -> str:
    if context.options.search and not context.options.all:
        return _("No session in this period matches. --all searches the whole history.")
    return _("No sessions in this period.")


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

    for repo, sessions in agent_tree.by_repo(view).items():
        path = context.host.shorten(repo) if repo and not context.hide else ""
        lines += [Text()] if lines else []
        lines.append(Text.assemble((plain(formats.folder_name(repo)), "bold"), (f"  {plain(path)}", "dim")))
        for session in sessions:
            fold = agent_tree.fold(view, session)
            for index, thread in enumerate(session.threads):
                reason, indent = view.attention.get(thread.number), "  " * min(thread.depth, 8)
                if not (everyone or thread.number in fold.in_sight):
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
                about = [] if thread.depth else [plain(thread.id[:13]), VENDORS[session.tool].name]
                about += [
                    words.tokens_line(thread.usage),
                    words.detail_line(session, index, reason, view.activity.get(thread.number), view.at),
                ]
                lines.append(Text(f"{indent}  {' · '.join(filter(None, about))}", "dim"))
            if fold.finished and not everyone:
                lines.append(Text(f"    {words.finished_line(fold.finished)}", "dim"))
    show(Text("\n").join([*lines, Text(), state_legend()]))


def _show_details(session: Session, reports: dict[int, str], zone: Zone) -> None:
    from rich.text import Text

    from aiusagebar.cli.terminal import grid, show, show_table

    figures = grid("left", "left")
    for label, value in [
        ("ID", plain(session.root.id)),
        *words.session_facts(session, zone),
        *words.session_figures(session),
    ]:
        figures.add_row(Text(label, "dim"), Text(value))
    show("", figures, "")
    if session.children:
        show_table(history_tables.child_model_columns(), by_child_model(session))
    for thread in session.threads:
        if thread.number in reports:
            show("", Text(words.thread_name(thread), "bold"), Text(plain_lines(reports[thread.number])))


def history(context: Context) -> None:
    context.scan()
    options, zone, scope = context.options, context.host.zone, context.scope(context.period())
    wanted = Options(not options.no_input_wait, options.min_sessions, options.min_children)
    found = views.history(context.monitor, scope, wanted)
    chosen = {name: getattr(found, name) for name in history_tables.history_titles() if options.table in (None, name)}
    gaps = warn_of_gaps(context, scope)
    if options.json:
        context.print_json(json.history(found, options.table))
    elif options.csv:
        name = options.table or "sessions"
        sys.stdout.write(history_tables.history_csv(name, chosen[name], zone, VENDORS, wanted.with_input_wait))
    elif not found.sessions:
        if not matches_nothing(gaps):
            print(_no_sessions(context))
    else:
        from aiusagebar.cli.terminal import show, show_table, state_legend

        for name, rows in chosen.items():
            show(history_tables.history_titles()[name], style="bold")
            shown = rows if options.table or name != "sessions" else rows[:_LATEST_SESSIONS]
            if rows:
                show_table(history_tables.history_columns(name, shown, zone, VENDORS, wanted.with_input_wait), shown)
            else:
                show(_("Too few to compare; --min-sessions and --min-children lower the bar."), style="dim")
            if len(shown) < len(rows):
                show(_("{count} more with --table sessions").format(count=len(rows) - len(shown)), style="dim")
            show(*([state_legend()] if name == "sessions" else []), "")
        show(words.caveat(), style="dim")
