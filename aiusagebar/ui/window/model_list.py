"""Each model's share of the use, in as many rows as there is room for."""

from collections.abc import Mapping, Sequence

from msgspec import Struct
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QResizeEvent

from aiusagebar.model.usage import Usage, total_of
from aiusagebar.monitor.usage import Row
from aiusagebar.text import formats
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.rows import RowList
from aiusagebar.ui.window.usage_chart import Measure

_ROW = 32


class ModelShare(Struct, frozen=True):
    key: str | None  # None for the row that adds up the rest
    name: str
    amount: str
    share: float | None
    colour: str


class ModelList(RowList[ModelShare]):
    opened = Signal(object)  # a model, or None for the rest

    def __init__(self) -> None:
        super().__init__(_("Model share"))
        self._shown: tuple[list[Row], Measure, Mapping[str | None, str]] | None = None
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.clicked.connect(lambda index: self.press(self.rows[index.row()]))

    def show_models(self, models: Sequence[Row], measure: Measure, colours: Mapping[str | None, str]) -> None:
        self._shown = sorted(models, key=lambda model: -measure.value(model.usage)), measure, colours
        self._lay_out()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._lay_out()

    def _lay_out(self) -> None:
        if self._shown is None:
            return
        models, measure, colours = self._shown
        whole, room = sum(measure.value(each.usage) for each in models), max(2, self.height() // _ROW)

        def share(key: str | None, name: str, usage: Usage, colour: str) -> ModelShare:
            value = measure.value(usage)
            return ModelShare(key, name, measure.text(usage), value / whole if value else None, colour)

        named = models if len(models) <= room else models[: room - 1]
        rows = [share(each.key, plain(each.key or ""), each.usage, colours[each.key]) for each in named]
        if rest := models[len(named) :]:
            name = _("{count} more").format(count=len(rest))
            rows.append(share(None, name, total_of(each.usage for each in rest), theme.colours().neutral))
        self.show_rows(rows)

    def height_of(self, row: ModelShare) -> int:
        return _ROW

    def is_pressable(self, row: ModelShare) -> bool:
        return True

    def press(self, row: ModelShare) -> None:
        self.opened.emit(row.key)

    def describe(self, row: ModelShare) -> str:
        return f"{row.name}: {row.amount}, {formats.share(row.share)}"

    def draw(self, painter: QPainter, rect: QRectF, row: ModelShare) -> None:
        line = QRectF(rect.x(), rect.y() + 2, rect.width(), 18)
        paint.text(painter, line, formats.share(row.share), align=paint.RIGHT)
        line.adjust(0, 0, -40, 0)
        taken = paint.text(painter, line, row.amount, theme.colours().muted, theme.font(theme.SMALL), paint.RIGHT)
        paint.text(painter, line.adjusted(0, 0, -taken - 6, 0), row.name)
        paint.meter(painter, QRectF(rect.x(), rect.y() + 22, rect.width(), 4), 100 * (row.share or 0), row.colour)
