"""Checks whether the app could show in a tray, and whether it starts at login."""

from collections.abc import Iterator

from aiusagebar.model.checks import Area, Check, Health
from aiusagebar.monitor import login, preflight
from aiusagebar.monitor.doctor.context import CheckContext
from aiusagebar.system.autostart.base import has_qt
from aiusagebar.system.session_bus import names_on_bus
from aiusagebar.text.language import _

_TRAY, _NOTIFICATIONS = "org.kde.StatusNotifierWatcher", "org.freedesktop.Notifications"


def check_tray(context: CheckContext) -> Iterator[Check]:
    environ = context.host.environ
    if not has_qt():
        yield Check(Area.TRAY, Health.NOTE, _("This install has no app; usagectl needs none."))
    elif context.host.platform != "linux":
        yield Check(Area.TRAY, Health.OK, _("This system always has one. If the item is hidden, make room beside it."))
    elif not preflight.has_display():
        yield Check(Area.TRAY, Health.NOTE, _("There is no desktop here. Run this on the desktop to check its tray."))
    elif obstacle := preflight.check():
        yield Check(Area.TRAY, Health.PROBLEM, " ".join(obstacle.split()), code="app_cannot_start")
    else:
        yield from _check_linux_tray(names_on_bus(environ), environ.get("XDG_CURRENT_DESKTOP", ""))


def _check_linux_tray(names: set[str], desktop: str) -> Iterator[Check]:
    if _TRAY in names:
        yield Check(Area.TRAY, Health.OK, _("The desktop has a tray."))
    elif "gnome" in desktop.lower():
        words = _(
            "GNOME shows no tray by itself. Install gnome-shell-extension-appindicator, log in again and turn it on."
        )
        yield Check(Area.TRAY, Health.PROBLEM, words, code="no_tray")
    else:  # an older tray, which does not show on the bus, would do as well
        words = _("No tray answers on the session bus. If the icon is missing, add a tray to your panel or bar.")
        yield Check(Area.TRAY, Health.NOTE, words, code="no_tray")
    if _NOTIFICATIONS not in names:
        words = _("No notification service is on the session bus. To see alerts, install one such as dunst or mako.")
        yield Check(Area.TRAY, Health.NOTE, words, code="no_notifications")


def check_login(context: CheckContext) -> Iterator[Check]:
    if faults := list(login.faults(context.host, context.hide)):
        yield from (Check(Area.LOGIN, Health.PROBLEM, fault, code="start_at_login") for fault in faults)
    elif doubt := login.other_environment(context.host):
        yield Check(Area.LOGIN, Health.NOTE, doubt, code="other_environment")
    elif login.starts_at_login(context.host):
        yield Check(Area.LOGIN, Health.OK, _("AIUsageBar starts at login."))
    else:
        yield Check(Area.LOGIN, Health.NOTE, _("It is off. usagectl autostart on turns it on."))
