"""Notifications over a Linux desktop's session bus. Qt's own have no buttons, and do not say which was clicked."""

from collections.abc import Callable
from typing import Any

from jeepney import DBusAddress, DBusErrorResponse, HeaderFields, MatchRule, MessageType, new_method_call
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import open_dbus_connection
from PySide6.QtCore import QObject, QSocketNotifier

from aiusagebar.system.folders import APP_NAME
from aiusagebar.ui.notices import Notice

_NAME = "org.freedesktop.Notifications"
_SERVER = DBusAddress("/org/freedesktop/Notifications", _NAME, _NAME)
_CLICK, _BUTTON = "default", "button"
_NORMAL_URGENCY = {"urgency": ("y", 1)}  # for a low one, GNOME shows no banner
_MOST_REMEMBERED = 100


class BusNotifier(QObject):
    def __init__(self, address: str, otherwise: Callable[[Notice], object], parent: QObject) -> None:
        """Prepares to use the bus at `address`. A notice that cannot be delivered is passed to `otherwise`."""
        super().__init__(parent)
        self._address, self._otherwise = address, otherwise
        self._bus: Any = None
        self._reader: QSocketNotifier | None = None
        self._sent: dict[int, Notice] = {}  # by the call's serial
        self._shown: dict[int, Notice] = {}  # by the server's id

    def notify(self, notice: Notice) -> None:
        actions = [_CLICK, APP_NAME] if notice.clicked else []
        actions += [_BUTTON, notice.button[0]] if notice.button else []
        arguments = (APP_NAME, 0, "dialog-warning", notice.title, notice.text, actions, _NORMAL_URGENCY, -1)
        try:
            bus = self._bus or self._open()
            serial = next(bus.outgoing_serial)
            bus.send(new_method_call(_SERVER, "Notify", "susssasa{sv}i", arguments), serial)
            self._sent[serial] = notice
        except (OSError, ValueError, RuntimeError, DBusErrorResponse):
            self.close()
            self._otherwise(notice)

    def close(self) -> None:
        if self._reader:
            self._reader.setEnabled(False)
            self._reader.deleteLater()
        if self._bus:
            self._bus.close()
        self._bus, self._reader, self._sent = None, None, {}

    def _open(self) -> Any:
        self._bus = open_dbus_connection(self._address)
        self._bus.send(message_bus.AddMatch(MatchRule(type="signal", sender=_NAME, member="ActionInvoked")))
        self._reader = QSocketNotifier(self._bus.sock.fileno(), QSocketNotifier.Type.Read, self)
        self._reader.activated.connect(self._read)
        return self._bus

    def _read(self) -> None:
        while self._bus:
            try:
                message = self._bus.receive(timeout=0)
            except TimeoutError:
                return
            except OSError:
                self.close()
                return
            self._take(message)

    def _take(self, message: Any) -> None:
        fields = message.header.fields
        if notice := self._sent.pop(fields.get(HeaderFields.reply_serial), None):
            if message.header.message_type is MessageType.error:
                self._otherwise(notice)
            else:
                self._shown = dict([*self._shown.items(), (message.body[0], notice)][-_MOST_REMEMBERED:])
        elif fields.get(HeaderFields.member) == "ActionInvoked" and (notice := self._shown.get(message.body[0])):
            notice.answer(by_button=message.body[1] == _BUTTON)
