"""The notifications: what each says, and where a click on it leads."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec import Struct

from aiusagebar.model.control import Action, Intervention, InterventionKind
from aiusagebar.model.threads import Wait
from aiusagebar.monitor.control import Target
from aiusagebar.monitor.shown_alerts import ShownAlert
from aiusagebar.system.folders import APP_NAME
from aiusagebar.text.agents import needs_you_notice
from aiusagebar.text.control import action_name, notice_line
from aiusagebar.text.language import _
from aiusagebar.ui import steering
from aiusagebar.ui.hub import Hub

_MOST_LINES = 4


class Notice(Struct, frozen=True):
    """A notification, in plain text. Some systems show no button, so a click must lead to the same choice."""

    text: str
    clicked: Callable[[], object] | None = None
    button: tuple[str, Callable[[], object]] | None = None
    title: str = APP_NAME

    def answer(self, by_button: bool = False) -> None:
        if chosen := self.button[1] if by_button and self.button else self.clicked:
            chosen()


def of_alert(hub: Hub, shown: ShownAlert) -> Notice:
    if (target := shown.hold_target) is None:
        return Notice(hub.alert_line(shown), partial(hub.tab_wanted.emit, "limits"))
    hold = action_name(Action.HOLD), partial(steering.order, hub, target, Action.HOLD)
    return Notice(hub.alert_line(shown), hub.popover_wanted.emit, hold)


def of_waits(hub: Hub, waits: Sequence[Wait]) -> Notice:
    title, text = needs_you_notice(waits)
    return Notice(text, partial(steering.go_to, hub, waits[0].session), title=title)


def of_interventions(hub: Hub, done: Sequence[Intervention]) -> Notice:
    """Makes one notification of all that hooks have just done, as a budget can hold many threads at once."""
    lines = list(dict.fromkeys(notice_line(each, hub.host, hub.settings.hide_names) for each in done))
    text, first = "\n".join(lines[:_MOST_LINES] + ["…"] * (len(lines) > _MOST_LINES)), done[0]
    release = _("Release"), partial(steering.release, hub, Target(first.tool, first.thread, first.session))
    is_one_hold = len(done) == 1 and first.step is InterventionKind.HELD
    return Notice(text, partial(hub.tab_wanted.emit, "now"), release if is_one_hold else None)
