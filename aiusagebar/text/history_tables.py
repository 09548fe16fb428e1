"""The columns of the History tables."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from aiusagebar.model.accounts import Vendor
from aiusagebar.model.threads import Outcome, SessionRow, State
from aiusagebar.model.time import SECOND, Zone
from aiusagebar.text import agents, formats
from aiusagebar.text.columns import (
    Column,
    as_csv,
    cost_column,
    figure_column,
    model_column,
    optional,
    repo_column,
    start_column,
    time_column,
    title_column,
    tool_column,
)
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain

# Scripts rely on this order, whatever the screen's is.
_SESSIONS_CSV = (
    "id", "start", "service", "folder", "title", "active_share", "total_seconds", "all_input", "output", "children",
    "child_models",
)  # fmt: skip


def _decimal(value: float | None) -> str:
    return formats.UNKNOWN if value is None else f"{value:.1f}"


def _machine_column() -> Column:
    """Returns the Machine column, which is empty for this machine's sessions."""
    return Column("machine", _("Machine"), lambda row: row.machine or "", lambda row: plain(row.machine or ""), "name")


def child_model_columns() -> list[Column]:
    return [
        model_column(),
        figure_column("children", _("Children"), formats.number),
        figure_column("calls", _("Calls"), formats.number),
        time_column("thinking_per_call", _("Thinking per call")),
        time_column("thinking", _("Thinking")),
        time_column("tool", agents.state_name(1)),
        figure_column("output", _("Output"), formats.compact),
    ]


def history_titles() -> dict[str, str]:
    return {"sessions": _("Sessions"), "by_parent": _("By parent"), "by_child": _("By child"), "totals": _("Totals")}


def history_columns(
    table: str, rows: Sequence[Any], zone: Zone, vendors: dict[str, Vendor], with_input_wait: bool
) -> list[Column]:
    tool, cached = optional(3, tool_column(vendors)), figure_column("cached_share", _("Cached"), formats.share)
    if table == "sessions":

        def counted(row: SessionRow) -> tuple[int, ...] | None:
            return row.times if with_input_wait or not row.times else (*row.times[: State.INPUT_WAIT], 0)

        def active(row: SessionRow) -> float | None:
            times = counted(row)
            return (times[State.THINKING] + times[State.TOOL]) / sum(times) if times and any(times) else None

        def outcomes(row: SessionRow) -> str:
            return ", ".join(each.replace(" ", "\u00a0") for each in agents.outcome_counts(row.children))

        def child_models(row: SessionRow) -> str:
            return plain(", ".join(row.child_models))

        share = Column(
            "active_share", _("Active"), active, lambda row: formats.share(active(row)), "states", times=counted
        )
        return [
            title_column(attrgetter("id")),
            repo_column(rows),
            *([optional(2, _machine_column())] if any(row.machine for row in rows) else []),
            start_column(zone),
            tool,
            optional(2, share),
            optional(1, time_column("total", _("Total time"))),
            optional(4, Column("children", _("Children"), attrgetter("child_count"), outcomes, "name")),
            optional(
                7,
                Column("child_models", _("Child models"), lambda row: " ".join(row.child_models), child_models, "name"),
            ),
            optional(5, figure_column("all_input", _("Input"), formats.compact, "usage.all_input")),
            optional(5, figure_column("output", _("Output"), formats.compact, "usage.output")),
            cost_column(),
        ]
    if table == "by_parent":
        return [
            tool,
            model_column(),
            figure_column("sessions", _("Sessions"), formats.number),
            time_column("median_total", _("Median time")),
            figure_column("active_share", _("Active"), formats.share),
            figure_column("child_wait_share", _("Child wait"), formats.share),
            optional(1, figure_column("input_wait_share", _("Input wait"), formats.share)),
            figure_column("children_per_session", _("Children per session"), _decimal),
            figure_column("child_completion", _("Child completion"), formats.share),
            figure_column("median_input", _("Median input"), formats.compact),
            optional(2, cached),
            figure_column("median_output", _("Median output"), formats.compact),
        ]
    if table == "by_child":
        return [
            tool,
            model_column(),
            figure_column("children", _("Children"), formats.number),
            figure_column("completion", _("Completion"), formats.share),
            time_column("median_active", _("Median active")),
            optional(1, figure_column("tool_share", _("Tool share"), formats.share)),
            time_column("thinking_per_call", _("Thinking per call")),
            figure_column("input_per_child", _("Input per child"), formats.compact),
            optional(2, cached),
            figure_column("uncached_input_per_child", _("Uncached per child"), formats.compact),
            figure_column("output_per_child", _("Output per child"), formats.compact),
            figure_column("output_per_thinking_minute", _("Output per thinking min"), formats.compact),
        ]
    return [
        tool_column(vendors),
        figure_column("all_input", _("Input"), formats.compact),
        cached,
        figure_column("output", _("Output"), formats.compact),
        figure_column("children_output_share", _("Children's share of output"), formats.share),
        figure_column("median_most_at_once", _("Median most at once"), _decimal),
    ]


def history_csv(table: str, rows: Sequence[Any], zone: Zone, vendors: dict[str, Vendor], with_input_wait: bool) -> str:
    columns = history_columns(table, rows, zone, vendors, with_input_wait)
    if table == "sessions":  # the bar of states and the children's outcomes become a column each

        def seconds(state: State) -> Column:
            return Column(f"{state.name.lower()}_seconds", "", lambda row: row.times and row.times[state] / SECOND, str)

        def count(outcome: Outcome) -> Column:
            return Column(f"children_{outcome}", "", lambda row: row.children.get(outcome, 0), str)

        known = {column.key: column for column in columns}
        known |= {"id": figure_column("id", "", str), "folder": Column("folder", "", attrgetter("project"), str)}
        columns = [*map(known.__getitem__, _SESSIONS_CSV), *map(seconds, State), *map(count, Outcome)]
        columns += [known["repo"], known["cost_usd"], _machine_column()]
    elif table != "totals":  # model and effort share a column on screen, but not in CSV
        columns[1:2] = [figure_column("model", "", str), figure_column("effort", "", str)]
    return as_csv(columns, rows)
