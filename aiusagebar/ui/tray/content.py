"""What a tray shows: the line, the icon and the rows of the menu."""

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.model.limits import Gauge, Severity, Status, Tier
from aiusagebar.model.threads import Wait
from aiusagebar.model.time import Zone
from aiusagebar.monitor.bar import in_order
from aiusagebar.monitor.control import Target
from aiusagebar.monitor.overview import Overview
from aiusagebar.system.folders import APP_NAME
from aiusagebar.text import agents, formats
from aiusagebar.text import limits as words
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub

_MARKS = {Severity.CALM: "", Severity.WARNING: "⚠ ", Severity.BLOCKED: "⊘ "}
_NEEDS_YOU = "◆"  # the icon has the same shape
_NAMED_THREADS = 3
_LONGEST_NAME, _LONGEST_ROW = 40, 80


class MenuRow(Struct, frozen=True):
    """A row of the menu, and where it leads. With no other target, it opens the popover."""

    words: str
    tab: str = ""
    limit: tuple[int, str] | None = None  # an account, and a window's label
    session: str = ""  # to whose terminal it goes
    hold: Target | None = None


class Content(Struct, frozen=True):
    line: str
    figure: str = ""  # for a tray that cannot show the line; empty for the app's own icon
    colour: str = ""
    severity: Severity = Severity.CALM
    menu: list[list[MenuRow]] = []  # in groups
    needs_you: bool = False


def content_of(hub: Hub, overview: Overview) -> Content:
    form, statuses, now = overview.settings.bar, words.in_bar(overview.statuses), hub.host.now()
    line = (words.app_bar_line(statuses, form, now) or APP_NAME) + (" !" if overview.problems else "")
    if waits := hub.watch_result.waits:
        line = f"{_NEEDS_YOU} {len(waits)} · {line}"
    if hub.demo:
        line = _("Demo: {line}").format(line=line)
    worst = max(map(_led_by_binding_window, statuses), key=_urgency, default=None)
    figure = words.bar_figure(worst, replace(form, compact=True)) if worst else ""
    figure = figure.removeprefix(formats.UNKNOWN)
    if (overview.problems or any(each.not_understood for each in statuses)) and not figure.endswith("!"):
        figure += "!"
    colour = worst.account.vendor.colour if worst and figure else theme.ICON_GROUND
    return Content(line, figure, colour, words.severity(statuses), _menu(hub, overview, now), bool(waits))


def _led_by_binding_window(status: Status) -> Status:
    return replace(status, headline=status.binding or status.headline)


def _urgency(status: Status) -> tuple[Severity, float]:
    return status.severity, -1 if status.headline_percent is None else status.headline_percent


def _menu(hub: Hub, overview: Overview, now: int) -> list[list[MenuRow]]:
    """Lists who is waiting and how much is used, since on GNOME a click shows nothing but the menu.

    It gives times of day and no countdowns, so that the rows seldom change.
    """
    notes = [_("Demo: every figure here is made up.")] if hub.demo else []
    if not hub.refresher.may_poll:
        notes.append(_("Finish setting up…"))
    notes += [_MARKS[Severity.WARNING] + _shortened(trouble, _LONGEST_ROW) for trouble in hub.troubles()[:1]]
    waits = hub.watch_result.waits
    waiting = [MenuRow(f"{_NEEDS_YOU} {agents.needs_you_line(len(waits))}", tab="now")] if waits else []
    waiting += map(_waiting_row, waits[:_NAMED_THREADS])
    runaways = [
        _hold_row(each.name or formats.UNKNOWN, target)
        for each in overview.alerts
        if (target := each.hold_target) and target.thread not in hub.watch_result.controlled
    ]
    urgent_first = sorted(in_order(overview.statuses), key=lambda status: -status.severity)
    accounts = [_account_row(status, now, hub.host.zone) for status in urgent_first]
    return [group for group in (list(map(MenuRow, notes)), waiting, runaways, accounts) if group]


def _waiting_row(wait: Wait) -> MenuRow:
    words = f"{_shortened(agents.wait_place(wait), _LONGEST_NAME)} · {agents.wait_line(wait)}"
    return MenuRow("    " + _shortened(words, _LONGEST_ROW), session=wait.session)


def _hold_row(name: str, target: Target) -> MenuRow:
    return MenuRow(_("Hold the runaway “{name}”").format(name=_shortened(plain(name), _LONGEST_NAME)), hold=target)


def _account_row(status: Status, now: int, zone: Zone) -> MenuRow:
    lead = (status.blocked and status.blocked.gauge) or status.binding or words.leading_gauge(status)

    def window(gauge: Gauge) -> str:
        text = f"{words.window_name(gauge.window)} {words.figure(gauge)}"
        if gauge is lead and gauge.tier is Tier.OBSERVED:
            return f"{text} ({words.tier_name(gauge, now, zone)})"
        if gauge is not lead or gauge.resets_at is None or not gauge.is_official:
            return text
        return f"{text} ({_('resets {time}').format(time=formats.moment(gauge.resets_at, now, zone))})"

    if status.blocked:
        summary = words.blocked_line(status.blocked, now, zone)
    else:
        known = [gauge for gauge in status.gauges if gauge.used_percent is not None]
        summary = " · ".join(window(gauge) for gauge in known if gauge is lead or gauge in status.blocking)
    name = _shortened(plain(status.account.title), _LONGEST_NAME)
    text = f"{_MARKS[status.severity]}{name} — {summary or words.balance_line(status, now, zone) or _('No figure')}"
    return MenuRow(text, limit=(status.account.id, lead.label) if lead and summary else None)


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"
