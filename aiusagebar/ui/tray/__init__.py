"""The item in the menu bar or tray."""

import logging

from aiusagebar.ui.hub import Hub
from aiusagebar.ui.tray.base import Tray
from aiusagebar.ui.tray.qt import QtTray

_log = logging.getLogger(__name__)


def make_tray(hub: Hub) -> Tray:
    if hub.host.platform == "darwin":
        try:
            from aiusagebar.ui.tray.mac import MacTray, stay_out_of_dock

            stay_out_of_dock()
            if hub.settings.bar.native:
                return MacTray(hub)
        except Exception:  # whatever the cause, an icon is better than nothing
            _log.exception("The native menu bar item failed")
    return QtTray(hub)
