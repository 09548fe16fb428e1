"""The agents and history commands."""

import sys
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from aiusagebar.analysis.history import Options, by_child_model
from aiusagebar.cli import json
from aiusagebar.cli.context import Context
from aiusagebar.cli.report import matches_nothing, warn_of_gaps
from aiusagebar.model.threads import Session, SessionRow
from aiusagebar.model.time import Zone
from aiusagebar.monitor import agents as views
from aiusagebar.monitor.core import VENDORS
from aiusagebar.text import agents as words
from aiusagebar.text import history_tables
from aiusagebar.text.columns import id_column
from aiusagebar.text.language import _
from aiusagebar.text.lower_bounds import lower_bound_notes
from aiusagebar.text.safe import plain, plain_lines

if TYPE_CHECKING:
    from rich.text import Text

_LATEST_SESSIONS = 20


def agents(context: Context) -> None:
    context.scan()
    look, chosen = partial(_view, context, views.ViewCache()), context.options.session
    gaps = warn_of_gaps(context, context.scope(context.period()))
    if context.options.watch:
        from aiusagebar.cli.watch import watch

        watch(context, look, partial(_listed, context))
        return
    view = look()
    if chosen:
        view = views.with_closing_messages(context.monitor, view, context.names())
    if context.options.json:
        context.print_json(json.agents(view))
    elif view.sessions or not matches_nothing(gaps):
        from aiusagebar.cli.terminal import show

        show(_listed(context, view))
        if chosen and view.sessions:
            _show_details(view.sessions[0], view.closing_messages, context.host.zone)
        _show_lower_bounds(view.sessions)


def _show_lower_bounds(sessions: Sequence[Session | SessionRow]) -> None:
    from aiusagebar.cli.terminal import show

    for note in lower_bound_notes(each.tool for each in sessions):
        show(note, style="dim")


def _view(context: Context, tails: views.ViewCache) -> views.Agents:
    monitor, scope = context.monitor, context.scope(context.period())
    if chosen := context.options.session:
        return views.session_view(monitor, views.find_session(monitor, chosen), scope.names, tails)
    return views.period_view(monitor, scope) if context.has_period else views.now_view(monitor, scope, tails)


def _listed(context: Context, view: views.Agents) -> "Text":
    from rich.text import Text

    from aiusagebar.cli.agent_list import agent_list

    if view.sessions:
        return agent_list(context, view, one_session=bool(context.options.session))
    return Text(_no_sessions(context) if context.has_period else _("No session has been active in the last two hours."))


def _no_sessions(context: Context) -> str:
    if context.options.search and not context.options.all:
        return _("No session in this period matches. --all searches the whole history.")
    return _("No sessions in this period.")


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
        for note in lower_bound_notes(each.tool for each in found.sessions):
            context.warn(note)
    elif not found.sessions:
        if not matches_nothing(gaps):
            print(_no_sessions(context))
    elif options.search and options.table in (None, "sessions"):
        _show_hits(context, found.sessions, wanted)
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
        _show_lower_bounds(found.sessions)


def _show_hits(context: Context, rows: Sequence[SessionRow], wanted: Options) -> None:
    from aiusagebar.cli.terminal import show, show_table, state_legend

    shown = rows if context.options.table else rows[:_LATEST_SESSIONS]
    columns = history_tables.history_columns("sessions", shown, context.host.zone, VENDORS, wanted.with_input_wait)
    if any(each.kind == "states" for each in show_table([id_column(lambda row: row.id), *columns], shown)):
        show(state_legend())
    if len(shown) < len(rows):
        show(_("{count} more with --table sessions").format(count=len(rows) - len(shown)), style="dim")
    show("", _("usagectl agents ID shows a session in full."), style="dim")
    _show_lower_bounds(rows)
