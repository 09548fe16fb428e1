"""What the popover holds, most urgent first, and how that is shortened for a small screen."""

from msgspec import Struct

from aiusagebar.model.limits import AlertKind, Severity
from aiusagebar.monitor.glance import Glance
from aiusagebar.monitor.overview import Overview
from aiusagebar.text import agents
from aiusagebar.text import limits as words
from aiusagebar.text.language import _
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.popover import services, today
from aiusagebar.ui.widgets.controls import Link
from aiusagebar.ui.widgets.labels import Elided, Note
from aiusagebar.ui.widgets.layout import Item, add, column, row


class Detail(Struct, frozen=True):
    """How much the popover shows."""

    chart: bool
    in_full: tuple[Severity, ...]  # accounts in any other state are brief


_URGENT = (Severity.WARNING, Severity.BLOCKED)
# The popover takes the first of these that fits the screen.
DETAILS = (
    Detail(True, tuple(Severity)),
    Detail(False, tuple(Severity)),
    Detail(True, _URGENT),
    Detail(False, _URGENT),
    Detail(False, ()),
)


class Contents(Struct, frozen=True):
    needing: str
    first_waiting: str
    notes: list[tuple[str, str]]  # words, and their colour
    sections: list[services.Section]
    summary: today.Today | None


def describe(hub: Hub, overview: Overview, glance: Glance | None) -> Contents:
    c, waiting = theme.colours(), overview.waiting
    notes = [(_("Demo: every figure here is made up."), c.muted)] if hub.demo else []
    notes += [(trouble, c.danger) for trouble in hub.troubles()]
    marked = {
        (each.account.id, gauge.label) for each in overview.statuses for gauge in each.gauges if gauge.is_nearly_full
    }
    for each in overview.alerts:
        alert = each.alert
        is_marked = alert.kind is AlertKind.THRESHOLD and (alert.account, alert.window.label) in marked
        if not (is_marked or alert.kind is AlertKind.RUNNING_OUT):  # the window's own bar says those, up to date
            notes.append((hub.alert_line(each), c.warning))
    if not (overview.statuses or hub.troubles()):
        notes.append((words.nothing_found(), c.text))
    splits = glance.splits if glance and hub.has_read_logs else {}  # what is unread would pass for use elsewhere
    urgent_first = sorted(overview.statuses, key=lambda status: -status.severity)
    sections = [services.describe(hub, status, splits.get(status.account.id)) for status in urgent_first]
    return Contents(
        agents.needs_you_line(len(waiting)) if waiting else "",
        agents.thread_name(waiting[0].thread) if waiting else "",
        notes,
        sections,
        today.describe(hub, glance) if glance and (sections or glance.models) else None,
    )


def shape(contents: Contents) -> object:
    """Returns a value that changes when lines come or go, and not when only their figures do."""
    sections = [
        (each.severity, [(line.is_marked, bool(line.warning)) for line in each.lines], bool(each.mostly), each.remarks)
        for each in contents.sections
    ]
    summary = contents.summary and (bool(contents.summary.days), len(contents.summary.models), contents.summary.gaps)
    return bool(contents.needing), contents.notes, sections, summary


def build(hub: Hub, contents: Contents, detail: Detail) -> list[Item]:
    """Makes the blocks, between which the popover draws rules."""
    c, top = theme.colours(), list[Item](Note(*note) for note in contents.notes)
    if contents.needing:
        link = Link(contents.needing, lambda: hub.tab_wanted.emit("now"), c.warning, leads=True)
        top.insert(0, row(link, None, Elided(contents.first_waiting, c.muted, theme.font(theme.SMALL)), gap=theme.GAP))
    sections = [(section, section.severity not in detail.in_full) for section in contents.sections]
    accounts = [services.build(hub, section, brief) for section, brief in sections]
    if key := services.key(sections):
        add(accounts[-1], 3, Note(key))
    summary = [today.build(hub, contents.summary, detail.chart)] if contents.summary else []
    return [*([column(*top, gap=4)] if top else []), *accounts, *summary]
