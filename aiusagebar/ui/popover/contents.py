"""What the popover holds, most urgent first, and how that is shortened for a small screen."""

from collections.abc import Callable, Collection
from functools import partial

from msgspec import Struct

from aiusagebar.model.alerts import AlertKind
from aiusagebar.model.control import Action
from aiusagebar.model.limits import Severity
from aiusagebar.monitor.bar import in_order
from aiusagebar.monitor.control import Target
from aiusagebar.monitor.glance import Glance
from aiusagebar.monitor.overview import Overview
from aiusagebar.monitor.quiet import has_warning
from aiusagebar.text import agents
from aiusagebar.text import limits as words
from aiusagebar.text.control import action_name
from aiusagebar.text.language import _
from aiusagebar.text.offers import no_plan
from aiusagebar.ui import steering, theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.popover import services, today
from aiusagebar.ui.widgets.controls import Button, Link
from aiusagebar.ui.widgets.folded_account import FoldedAccount, Summary, summary_of
from aiusagebar.ui.widgets.labels import Note, tip
from aiusagebar.ui.widgets.layout import Item, add, column, row


class Detail(Struct, frozen=True):
    """How much the popover shows."""

    chart: bool
    in_full: tuple[Severity, ...]  # accounts of these severities show in full, the others briefly
    waits: int = 2  # how many waiting threads are named
    folds_calm: bool = False  # every account without a warning takes one line, quiet or not


_URGENT = (Severity.WARNING, Severity.BLOCKED)
# The popover takes the first of these that fits the screen.
DETAILS = (
    Detail(True, tuple(Severity), 3),
    Detail(False, tuple(Severity)),
    Detail(True, _URGENT),
    Detail(False, _URGENT),
    Detail(False, (), 1),
    Detail(False, (), 1, folds_calm=True),
)


class Runaway(Struct, frozen=True):
    words: str
    target: Target
    is_held: bool


class Foldable(Struct, frozen=True):
    summary: Summary
    is_quiet: bool


class Contents(Struct, frozen=True):
    needing: str
    waits: list[tuple[str, str]]  # words, and the session's id
    runaways: list[Runaway]
    notes: list[tuple[str, str]]  # words, and their colour
    sections: list[services.Section]
    summary: today.Today | None
    foldable: dict[int, Foldable]  # by account
    offered: list[str]  # services' names


def describe(hub: Hub, overview: Overview, glance: Glance | None, unfolded: Collection[int]) -> Contents:
    c, waiting, runaways = theme.colours(), hub.watch_result.waits, []
    notes = [(_("Demo: every figure here is made up."), c.muted)] if hub.demo else []
    notes += [(trouble, c.danger) for trouble in hub.troubles()]
    marked = {
        (each.account.id, gauge.label) for each in overview.statuses for gauge in each.gauges if gauge.is_nearly_full
    }
    for each in overview.alerts:
        alert = each.alert
        is_marked = alert.kind is AlertKind.THRESHOLD and (alert.account, alert.window.label) in marked
        if target := each.hold_target:
            runaways.append(Runaway(hub.alert_line(each), target, target.thread in hub.watch_result.controlled))
        elif not (is_marked or alert.kind is AlertKind.RUNNING_OUT):  # the window's own bar already shows these
            notes.append((hub.alert_line(each), c.warning))
    if not (overview.statuses or overview.offers or hub.troubles() or (glance and glance.models)):
        notes.append((no_plan() if overview.has_tools else words.nothing_found(), c.text))
    splits = glance.splits if glance and hub.has_read_logs else {}  # unread calls would look like use elsewhere
    urgent_first = sorted(in_order(overview.statuses), key=lambda status: -status.severity)
    sections = [services.describe(hub, status, splits.get(status.account.id)) for status in urgent_first]
    return Contents(
        agents.needs_you_line(len(waiting)) if waiting else "",
        [(f"{agents.wait_place(each)} · {agents.wait_line(each)}", each.session) for each in waiting],
        runaways,
        notes,
        sections,
        today.describe(hub, glance) if glance and (sections or glance.models) else None,
        {
            status.account.id: Foldable(summary_of(status), status.account.id in overview.quiet)
            for status in overview.statuses
            if not (has_warning(status) or status.account.id in unfolded)
        },
        [offer.vendor.name for offer in overview.offers],
    )


def shape(contents: Contents) -> object:
    """Returns a value that changes when lines come or go, and not when only their figures do."""
    sections = [
        (each.severity, [(line.is_marked, bool(line.warning)) for line in each.lines], bool(each.mostly), each.remarks)
        for each in contents.sections
    ]
    summary = contents.summary and (bool(contents.summary.days), len(contents.summary.models), contents.summary.gaps)
    folds = [(account, each.is_quiet) for account, each in contents.foldable.items()]
    return len(contents.waits), contents.runaways, contents.notes, sections, summary, folds, contents.offered


def _wait(hub: Hub, text: str, session: str) -> Item:
    link = Link(text, partial(steering.go_to, hub, session), theme.colours().text, theme.SMALL, leads=True)
    link.setToolTip(tip(f"{text}\n{_('Go to its terminal')}"))
    return row(link, None, gap=0)


def _runaway(hub: Hub, runaway: Runaway) -> Item:
    if runaway.is_held:
        button = Button(_("Release"), partial(steering.release, hub, runaway.target))
    else:
        button = Button(action_name(Action.HOLD), partial(steering.order, hub, runaway.target, Action.HOLD))
    box = row(Note(runaway.words, theme.colours().warning), button)
    box.setStretch(0, 1)
    return box


def _offers(hub: Hub, names: list[str]) -> Item:
    text = _("Also found: {services}").format(services=", ".join(names))
    link = Link(text, partial(hub.settings_wanted.emit, "services"), size=theme.SMALL, leads=True)
    link.setToolTip(tip(f"{text}\n{_('Turn them on, or hide this, in Settings.')}"))
    return row(link, None)


def build(hub: Hub, contents: Contents, detail: Detail, unfold: Callable[[int], object]) -> list[Item]:
    """Makes the blocks, between which the popover draws rules."""
    c, top = theme.colours(), list[Item](Note(*note) for note in contents.notes)
    top += [_runaway(hub, each) for each in contents.runaways]
    if contents.needing:
        heading = Link(contents.needing, lambda: hub.tab_wanted.emit("now"), c.warning, leads=True)
        waits = [_wait(hub, *each) for each in contents.waits[: detail.waits]]
        top.insert(0, column(row(heading, None), *waits, gap=0))
    folded = {account: each for account, each in contents.foldable.items() if each.is_quiet or detail.folds_calm}
    sections = [(each, each.severity not in detail.in_full) for each in contents.sections if each.account not in folded]
    accounts = [services.build(hub, section, brief) for section, brief in sections]
    if key := services.key(sections):
        add(accounts[-1], 3, Note(key))
    lines: list[Item] = [
        FoldedAccount(folded[each.account].summary, partial(unfold, each.account))
        for each in contents.sections
        if each.account in folded
    ]
    lines += [_offers(hub, contents.offered)] if contents.offered else []
    summary = [today.build(hub, contents.summary, detail.chart)] if contents.summary else []
    return [*([column(*top, gap=4)] if top else []), *accounts, *([column(*lines, gap=0)] if lines else []), *summary]
