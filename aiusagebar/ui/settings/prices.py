"""The user's own prices, for models that the list lacks or gets wrong."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtWidgets import QGridLayout

from aiusagebar.monitor.prices import PricesView, prices_view
from aiusagebar.text.language import _
from aiusagebar.text.prices import doubts
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.settings import typed
from aiusagebar.ui.settings.form import Page, entry
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.controls import Link
from aiusagebar.ui.widgets.labels import Elided, Label, Note
from aiusagebar.ui.widgets.layout import Card, Item, title

_FIELD_WIDTH = 74


def _rates() -> dict[str, str]:
    return {"input": _("Input"), "output": _("Output"), "cache_write": _("Cache write"), "cache_read": _("Cache read")}


def _written(rate: float | None) -> str:
    return "" if rate is None else f"{rate:f}".rstrip("0").removesuffix(".")


class PricesPage(Page):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self._doubts: list[str] = []

    def shape(self) -> object:
        return list(self.hub.settings.prices)

    def load(self) -> None:
        self.hub.ask(self, prices_view, self._take, self.said.emit, "models")

    def _take(self, view: PricesView) -> None:
        self._doubts = doubts(view.guessed, view.unpriced)
        self.sync()

    def build(self) -> Iterator[Item]:
        grid, muted, small = QGridLayout(), theme.colours().muted, theme.font(theme.SMALL)
        grid.setSpacing(6)
        grid.setColumnStretch(0, 1)
        grid.addWidget(Label(_("Model"), muted, small), 0, 0)
        for place, name in enumerate(_rates().values(), 1):
            grid.addWidget(Label(name, muted, small), 0, place, paint.RIGHT)
        for at, model in enumerate(self.hub.settings.prices, 1):
            grid.addWidget(Elided(plain(model)), at, 0)
            for place, (rate, name) in enumerate(_rates().items(), 1):
                field = self.field(name, ("prices", model, rate), typed.dollars, _written, _("usual"), _FIELD_WIDTH)
                grid.addWidget(field, at, place, paint.RIGHT)
            grid.addWidget(Link(_("Remove"), partial(self.change, {("prices", model): None})), at, 5)
        self._add_new_row(grid, len(self.hub.settings.prices) + 1)
        about = _(
            "Dollars per million tokens. These come before the built-in list prices. "
            "A price left empty follows from the input price."
        )
        yield Card(title(_("Your own prices")), Note(about), 2, grid)
        missing = Note(colour=theme.colours().warning)
        self.keep(lambda: missing.say("\n".join(self._doubts)))
        yield missing

    def _add_new_row(self, grid: QGridLayout, at: int) -> None:
        model = entry(_("Model"), _("Model id, as logged"))
        fields = {rate: entry(name, width=_FIELD_WIDTH) for rate, name in _rates().items()}

        def create() -> None:
            if not (model.text().strip() and fields["input"].text().strip()):
                self.said.emit(_("A price needs a model and an input price."))
                return
            changes = {}
            for rate, field in fields.items():
                try:
                    changes["prices", model.text().strip(), rate] = typed.dollars(field.text().strip())
                except ValueError as mistake:
                    self.said.emit(f"{field.accessibleName()}: {mistake}")
                    return
            self.change(dict(changes.items()))

        for place, field in enumerate((model, *fields.values())):
            field.returnPressed.connect(create)
            field.setAlignment(paint.RIGHT if place else paint.LEFT)
            grid.addWidget(field, at, place, *[paint.RIGHT][:place])
        grid.addWidget(Link(_("Add"), create), at, 5)
