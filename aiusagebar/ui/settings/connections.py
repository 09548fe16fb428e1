"""Each tool's connection, with the buttons that make and undo it."""

from collections.abc import Iterator

from aiusagebar.model.connections import Connection, ConnectionState
from aiusagebar.monitor.connect import connections_and_servers
from aiusagebar.text import connections as words
from aiusagebar.text.language import _
from aiusagebar.ui import theme
from aiusagebar.ui.connect import REPAIRABLE, connect_button
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.settings.form import Page, group
from aiusagebar.ui.widgets.labels import Elided, Note
from aiusagebar.ui.widgets.layout import Item, add, column, row


class ConnectionsPage(Page):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self._found: list[Connection] | None = None

    def load(self) -> None:
        self.sync()
        self.hub.ask(self, connections_and_servers, self._take, self.said.emit, "connections")

    def _take(self, found: list[Connection]) -> None:
        self._found = found
        self.sync()

    def shape(self) -> object:
        return self._found, self.hub.settings.hide_names

    def build(self) -> Iterator[Item]:
        yield Note(
            _(
                "Connecting adds a status line and hooks to a tool's settings, as far as the tool has them. "
                "Hold, stop and budgets need the hooks. You see the change first, and can undo it."
            )
        )
        if self._found:
            yield group(*map(self._line, self._found))
        else:
            yield Note(_("Loading…") if self._found is None else words.nothing_to_connect(), size=theme.BODY)

    def _line(self, shown: Connection) -> Item:
        hub, c, target, hide = self.hub, theme.colours(), shown.target, self.hub.settings.hide_names
        if shown.state is ConnectionState.CONNECTED:
            state = Note("✓ " + _("Connected"), c.good)
        elif shown.state is ConnectionState.NOT_CONNECTED:
            state = Note(_("Not connected"))
        else:
            state = Note(words.state_sentence(shown, hub.host, hide), c.warning)
        box = row(column(Elided(words.title(target, hide)), state, gap=1), margins=(0, 2))
        box.setStretch(0, 1)
        if shown.state in REPAIRABLE:
            add(box, connect_button(hub, target, True, _("Repair…")))
        if shown.state is not ConnectionState.UNKNOWN:
            add(box, connect_button(hub, target, shown.state is ConnectionState.NOT_CONNECTED))
        return box
