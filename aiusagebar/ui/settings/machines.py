"""The other machines: how each stands, with ways to add, sync and remove one."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Qt

from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.machines import entries
from aiusagebar.monitor.machines.entries import ShownEntry
from aiusagebar.monitor.names import names_for_app
from aiusagebar.text import machines as words
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.settings.form import Page, group, line
from aiusagebar.ui.settings.machine_form import MachineForm
from aiusagebar.ui.widgets.controls import Button, Link
from aiusagebar.ui.widgets.labels import Elided, Note
from aiusagebar.ui.widgets.layout import Item, column, row, title


def _entries(monitor: Monitor) -> list[ShownEntry]:
    return entries.list_entries(monitor, names_for_app(monitor))


class MachinesPage(Page):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self._found: list[ShownEntry] | None = None
        self._is_adding = False
        self._removing: str | None = None
        self._hiding = hub.settings.hide_names
        hub.changed.connect(self._forget_names)
        hub.syncer.changed.connect(self._renew)

    def load(self) -> None:
        self.hub.ask(self, _entries, self._take, self.said.emit, "machines")

    def shape(self) -> object:
        if self._is_adding:  # nothing that happens elsewhere may throw away what was typed
            return "form"
        # Times are left out, as they are updated without a rebuild.
        rows = self._found and [replace(each, tried_at=None, next_at=None, machines=[]) for each in self._found]
        return rows, self._removing, self._hiding

    def build(self) -> Iterator[Item]:
        if self._found is None:
            yield Note(_("Loading…"), size=theme.BODY)
            return
        if self._is_adding:
            yield group(row(title(_("New machine")), margins=(0, 4)), MachineForm(self._save, self._close_form))
            return
        yield Note(_("See the use and the agents of your other machines here. No transcript or token leaves them."))
        lines = [self._line(index, each) for index, each in enumerate(self._found)]
        yield group(*lines) if lines else group(Note(_("No other machine is set up."), size=theme.BODY))
        if self._hiding:
            yield Note(_("Turn off Hide names to change machines."))
            return
        yield row(Button(_("Add a machine…"), self._open_form), None)
        name = _("This machine's name")
        field = self.field(name, ("machine_name",), lambda text: text or None, plain, plain(self.hub.host.name), 200)
        field.setMaxLength(64)
        yield group(line(name, field, note=_("Reports and filters show this name.")))

    def _line(self, index: int, shown: ShownEntry) -> Item:
        c, state = theme.colours(), Note()
        problem = Note(shown.message, c.warning)
        problem.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)  # it may hold a command
        way = Elided(words.way_line(shown.way, shown.target), c.muted, theme.font(theme.SMALL))
        lines = column(Elided(plain(shown.name), font=theme.font(bold=True)), way, state, problem, gap=1)
        self.keep(partial(self._say_state, state, index))
        if self._hiding:
            return lines
        if shown.name == self._removing:
            question = Note(_("Keep its history on this machine?"), c.text, theme.BODY)
            keep = Button(_("Keep history"), partial(self._remove, shown.name, True), primary=True)
            erase = Button(_("Erase history"), partial(self._remove, shown.name, False))
            answers = row(question, Button(_("Cancel"), partial(self._ask_about, None)), erase, keep, margins=(0, 4))
            answers.setStretch(0, 1)
            return column(lines, answers, gap=4)
        sync = [Link(_("Sync now"), partial(self.hub.syncer.start_now, shown.name))] if shown.target else []
        box = row(lines, *sync, Link(_("Remove…"), partial(self._ask_about, shown.name)), gap=theme.GAP)
        box.setStretch(0, 1)
        return box

    def _say_state(self, note: Note, index: int) -> None:
        if not self._found:
            return
        shown, c = self._found[index], theme.colours()
        if shown.name in self.hub.syncer.asked_for:
            note.say(_("Syncing…"), c.muted)
        else:
            is_well = shown.machines and all(each.is_answering for each in shown.machines)
            note.say("\n".join(shown.state_lines(self.hub.host.now())), c.good if is_well else c.muted)

    def _take(self, found: list[ShownEntry]) -> None:
        self._found = found
        self.sync()

    def _forget_names(self) -> None:
        if self._hiding != self.hub.settings.hide_names:
            self._hiding, self._found = self.hub.settings.hide_names, None
            self._close_form()

    def _open_form(self) -> None:
        self._is_adding = True
        self.show_form(MachineForm)

    def _close_form(self) -> None:
        self._is_adding = False
        self.said.emit("")
        self.sync()

    def _save(self, name: str, way: str, target: str, titles: bool) -> None:
        def added(_result: None) -> None:
            self._close_form()
            self.hub.syncer.start_now(name)

        work = partial(entries.add, name=name, way=way, target=target, titles=titles)
        self.hub.ask(self, work, added, self.said.emit)
        self.load()

    def _ask_about(self, name: str | None) -> None:
        self._removing = name
        self.sync()

    def _remove(self, name: str, keep_history: bool) -> None:
        self.hub.syncer.remove(name, keep_history, self.said.emit)
        self._ask_about(None)
