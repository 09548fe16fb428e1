"""Colours and remarks for limits, shared by the popover and the window."""

from msgspec import Struct

from aiusagebar.model.limits import Gauge, Status, Tier
from aiusagebar.model.problems import Code
from aiusagebar.text import limits as words
from aiusagebar.text.language import _
from aiusagebar.text.outages import outage_line
from aiusagebar.text.problems import explain
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.widgets.controls import Button

# These problems follow from the user's own choices, so they are not shown as warnings.
_CALM = (Code.NEEDS_CONSENT, Code.POLLING_OFF, Code.API_KEY)


class Remark(Struct, frozen=True):
    words: str
    colour: str


def tier_colour(gauge: Gauge | None) -> str:
    c = theme.colours()
    return {Tier.LIVE: c.good, Tier.OBSERVED: c.warning}.get(gauge.tier if gauge else Tier.NONE, c.muted)


def figure_colour(gauge: Gauge) -> str:
    colours = theme.colours()
    return colours.danger if gauge.is_spent else colours.warning if gauge.is_nearly_full else colours.text


def pace_tip(pace: float | None) -> str:
    return "" if pace is None else _("The mark is an even pace: {percent}% by now.").format(percent=round(pace))


def remarks(hub: Hub, status: Status) -> list[Remark]:
    c, account = theme.colours(), status.account
    problems = [
        Remark(explain(each, hub.host, account, hub.settings.hide_names), c.muted if each.code in _CALM else c.warning)
        for each in words.problems_to_show(status)
    ]
    is_trouble = status.outage and status.outage.is_trouble
    news = (
        Remark(words.balance_line(status, hub.host.now(), hub.host.zone), c.text),
        Remark(outage_line(status), c.warning if is_trouble else c.muted),
    )
    explained = (Remark(each, c.muted) for each in words.remarks(status))
    return [*(each for each in news if each.words), *explained, *problems]


def needs_consent(status: Status) -> bool:
    return any(problem.code is Code.NEEDS_CONSENT for problem in status.problems)


def consent_button(hub: Hub, service: str) -> Button:
    return Button(_("Turn on"), lambda: hub.change_settings({("services", service, "live"): True}))
