"""A row of headline figures, each under its name."""

from collections.abc import Sequence

from PySide6.QtWidgets import QGridLayout, QWidget

from aiusagebar.ui import theme
from aiusagebar.ui.widgets.labels import Elided, tip


class Figures(QWidget):
    def __init__(self, size: int) -> None:
        super().__init__()
        # A grid, because a figure with a Korean or Japanese unit is taller than its neighbours.
        self._size, self._grid = size, QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(theme.PADDING)
        self._grid.setVerticalSpacing(1)
        self.values: dict[str, Elided] = {}

    def forget(self) -> None:
        for label in self.values.values():
            label.say("")
            label.explanation = ""
            label.setAccessibleName("")
            label.setToolTip("")

    def show_figures(self, figures: Sequence[tuple[str, str]], exact: Sequence[str] = ()) -> None:
        """Shows pairs of name and value. `exact` has the unrounded values, for the tooltips."""
        for name, value in figures:
            if name not in self.values:
                self.values[name] = Elided(font=theme.font(self._size, bold=True))
                caption = Elided(name, theme.colours().muted, theme.font(theme.SMALL))
                self._grid.addWidget(caption, 0, len(self.values) - 1)
                self._grid.addWidget(self.values[name], 1, len(self.values) - 1)
            self.values[name].say(value)
            self.values[name].setAccessibleName(f"{name}: {value}")
        for (name, _value), words in zip(figures, exact, strict=False):
            self.values[name].explanation = tip(words)
