"""The base of the settings pages, with controls that save each change at once and show changes made elsewhere."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QWidget

from aiusagebar.settings.schema import KeyPath, Settings
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.widgets.controls import Choice, Count, Segments, Switch
from aiusagebar.ui.widgets.labels import Note
from aiusagebar.ui.widgets.layout import Card, Item, Rule, add, clear, column, reveal, row, scrolling


def value_at(settings: Settings, key: KeyPath) -> Any:
    value: Any = settings
    for depth, part in enumerate(key):
        if depth == 1 and key[0] == "services":
            value = settings.service(part)
        elif value is not None:
            value = value.get(part) if isinstance(value, dict) else getattr(value, part)
    return value


def line(name: str, *controls: Item, note: str = "") -> QHBoxLayout:
    box = row(column(Note(name, theme.colours().text, theme.BODY), Note(note), gap=1), *controls)
    box.setStretch(0, 1)
    box.addStrut(theme.CONTROL)
    return box


def group(*lines: Item) -> Card:
    card = Card(gap=6, margins=(theme.PADDING, 8))
    for index, each in enumerate(lines):
        add(card.body, *[Rule()][:index], each)
    return card


def entry(name: str, hint: str = "", width: int | None = None) -> QLineEdit:
    field = QLineEdit(placeholderText=hint)
    field.setAccessibleName(name)
    if width:
        field.setFixedWidth(width)
    return field


class Page(QWidget):
    """A settings page. It is rebuilt only when `shape` changes, so that typing is never interrupted."""

    said = Signal(str)  # what was wrong with the last change; empty if nothing was

    def __init__(self, hub: Hub) -> None:
        super().__init__()
        self.hub = hub
        self.body = column(gap=theme.GAP, margins=(theme.MARGIN, theme.PADDING))
        self._syncs: list[Callable[[], object]] = []
        self._built: object = self
        self.setLayout(column(scrolling(self.body)))
        hub.changed.connect(self._renew)

    def shape(self) -> object:
        """Returns a value that changes whenever the page's widgets must be rebuilt."""
        return None

    def build(self) -> Iterable[Item]:
        raise NotImplementedError

    def load(self) -> None:
        """Loads any data that the page needs besides the settings, then calls `sync`."""
        self.sync()

    def showEvent(self, event: QShowEvent) -> None:
        self.sync()
        self.load()

    def sync(self) -> None:
        """Rebuilds the page if needed, and updates each control from the settings."""
        if (shape := self.shape()) != self._built:
            self._built, self._syncs = shape, []
            self._rebuild()
        for sync in self._syncs:
            sync()

    def _rebuild(self) -> None:
        """Recreates the widgets, and restores the focus.

        If the focused control cannot be told from others, such as one of several Remove links, the page takes the
        focus.
        """
        focused = self.window().focusWidget()
        had_focus = focused is not None and self.isAncestorOf(focused)
        can_return = had_focus and len(self._controls_like(focused)) == 1
        if had_focus:
            self.setFocus()
        clear(self.body)
        add(self.body, *self.build(), None)
        if can_return:
            reveal(self)
            for control in self._controls_like(focused)[:1]:
                control.setFocus(Qt.FocusReason.TabFocusReason)

    def _controls_like(self, control: QWidget) -> list[QWidget]:
        name = control.accessibleName()
        return [each for each in self.findChildren(type(control)) if each.isVisible() and each.accessibleName() == name]

    def show_form(self, kind: type[QWidget]) -> None:
        """Rebuilds the page, and gives the focus to the form of this kind that it now has."""
        self.sync()
        reveal(self)
        for form in self.findChildren(kind):
            if form.isVisible():
                form.setFocus(Qt.FocusReason.TabFocusReason)

    def keep(self, sync: Callable[[], object]) -> None:
        """Registers a function that updates a control at each `sync`."""
        self._syncs.append(sync)

    def change(self, changes: Mapping[KeyPath, object]) -> None:
        self.said.emit("")
        self.hub.change_settings(changes, self.said.emit)

    def value(self, key: KeyPath) -> Any:
        return value_at(self.hub.settings, key)

    def switch(self, name: str, key: KeyPath, note: str = "", unset: bool = False) -> QHBoxLayout:
        switch = Switch(name)
        switch.clicked.connect(lambda: self.change({key: switch.isChecked()}))
        self.keep(lambda: switch.setChecked(unset if self.value(key) is None else self.value(key)))
        return line(name, switch, note=note)

    def choice(self, name: str, key: KeyPath, control: Choice | Segments, note: str = "") -> QHBoxLayout:
        control.chosen.connect(lambda value: self.change({key: value}))
        self.keep(lambda: control.set_value(self.value(key)))
        return line(name, control, note=note)

    def count(self, name: str, key: KeyPath, least: int, most: int) -> QHBoxLayout:
        box = Count(name, least, most)

        def sync() -> None:
            if not box.hasFocus():
                with QSignalBlocker(box):
                    box.setValue(self.value(key))

        box.valueChanged.connect(lambda value: self.change({key: value}))
        self.keep(sync)
        return line(name, box)

    def field(
        self,
        name: str,
        key: KeyPath,
        read: Callable[[str], object],
        write: Callable[[Any], str],
        hint: str = "",
        width: int | None = 130,
    ) -> QLineEdit:
        """Makes a text field for a setting.

        `read` parses the text: it returns None to unset the setting, or raises a ValueError that says what to type.
        `write` formats the value.
        """
        field = entry(name, hint, width)
        field.setAlignment(Qt.AlignmentFlag.AlignRight)

        def apply() -> None:
            if not field.isModified():
                return
            try:
                self.change({key: read(field.text().strip())})
                field.setModified(False)
            except ValueError as mistake:
                self.said.emit(f"{name}: {mistake}")

        def sync() -> None:
            if not field.isModified() and field.text() != (text := write(self.value(key))):
                field.setText(text)

        field.editingFinished.connect(apply)
        self.keep(sync)
        return field

    def _renew(self) -> None:
        if self.isVisible():
            self.load()
