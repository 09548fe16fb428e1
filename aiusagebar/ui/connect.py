"""Shows what connecting or disconnecting a tool would change, and makes the change on the user's word."""

from functools import partial

from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from aiusagebar.model.connections import Change, Connection, ConnectionState, Target
from aiusagebar.monitor import connect
from aiusagebar.monitor.core import Monitor
from aiusagebar.text import connections as words
from aiusagebar.text.language import _
from aiusagebar.text.problems import explain
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.widgets.controls import Button
from aiusagebar.ui.widgets.labels import Elided, Note
from aiusagebar.ui.widgets.layout import Card, column, row

# In these states, connecting again mends the connection.
REPAIRABLE = (ConnectionState.OUTDATED, ConnectionState.PROGRAM_MISSING)


def _preview(monitor: Monitor, target: Target, connects: bool) -> Change:
    return connect.preview(monitor.host, target, connects)


def _apply(monitor: Monitor, change: Change) -> Connection:
    connect.apply(monitor.host, change)
    return connect.connection(monitor.host, change.target)


class ConnectDialog(QDialog):
    def __init__(self, hub: Hub, target: Target, connects: bool, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._hub, self._target, self._connects = hub, target, connects
        self._change: Change | None = None
        c, hide = theme.colours(), hub.settings.hide_names
        heading = (_("Connect {tool}") if connects else _("Disconnect {tool}")).format(tool=words.title(target, hide))
        self.setWindowTitle(heading)
        self._lines, self._remark = QPlainTextEdit(readOnly=True, tabChangesFocus=True), Note(size=theme.BODY)
        self._lines.setAccessibleName(_("The change"))
        self._lines.setFont(theme.fixed_font())
        self._cancel = Button(_("Cancel"), self.reject)
        self._confirm = Button(_("Connect") if connects else _("Disconnect"), self._confirmed, primary=True)
        self._confirm.setEnabled(False)
        body = column(
            Elided(heading, font=theme.font(theme.HEADING, bold=True)),
            Note(words.purpose(target, connects), size=theme.BODY),
            Card(Elided(words.heading(target, hub.host, hide), c.muted), self._lines, gap=4, margins=(theme.GAP, 8)),
            self._remark,
            row(None, self._cancel, self._confirm),
            gap=10,
            margins=(theme.MARGIN, theme.PADDING),
        )
        body.setStretch(2, 1)
        self.setLayout(body)
        self.resize(theme.DIALOG_WIDTH, 440)
        self._ask()

    def remark(self, sentence: str) -> None:
        self._remark.say(sentence, theme.colours().warning)

    def _ask(self) -> None:
        self._hub.ask(self, partial(_preview, target=self._target, connects=self._connects), self._show, self._warn)

    def _show(self, change: Change) -> None:
        hub, self._change = self._hub, change
        if change.problem:
            self._lines.clear()
            self._warn(explain(change.problem, hub.host, hide_names=hub.settings.hide_names))
        else:
            self._lines.setPlainText("\n\n".join(words.change_lines(change, hub.settings.hide_names)))
        self._confirm.setEnabled(bool(change.edits))

    def _confirmed(self) -> None:
        if self._change:
            self._confirm.setEnabled(False)
            self._hub.ask(self, partial(_apply, change=self._change), self._applied, self._failed)
            self._hub.tick()

    def _applied(self, now: Connection) -> None:
        if not self._connects or now.state is ConnectionState.CONNECTED:
            self.accept()
            return
        # The user has a step left to take, such as trusting the hooks.
        self.remark(words.state_sentence(now, self._hub.host, self._hub.settings.hide_names))
        self._confirm.hide()
        self._cancel.say(_("Close"))

    def _failed(self, why: str) -> None:
        self._warn(why)
        self._ask()  # the file may have changed, and the change with it

    def _warn(self, why: str) -> None:
        self._remark.say(why, theme.colours().danger)


def connect_button(hub: Hub, target: Target, connects: bool, label: str = "") -> Button:
    button = Button(label or (_("Connect…") if connects else _("Disconnect…")))

    def open_dialog() -> None:
        dialog = ConnectDialog(hub, target, connects, button.window())
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    button.clicked.connect(open_dialog)
    return button
