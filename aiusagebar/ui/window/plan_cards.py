"""A card for each account, which says whether its plan fits."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from aiusagebar.model.plans import Review, Verdict
from aiusagebar.model.time import Zone
from aiusagebar.text import plans as words
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.labels import Elided, Label, Note
from aiusagebar.ui.widgets.layout import Card, add, clear, column, reveal, row, title

_NAME_WIDTH, _FIGURE_WIDTH = 170, 100


def _table(review: Review) -> QGridLayout:
    grid, muted, rows = QGridLayout(), theme.colours().muted, words.table(review)
    grid.setHorizontalSpacing(theme.GAP)
    grid.setVerticalSpacing(3)
    for index, cells in enumerate(rows):
        font = theme.font(bold=cells[0] == words.plan_name(review)) if index else theme.font(theme.SMALL)
        for place, text in enumerate(cells):
            label = (Label if place else Elided)(text, None if index else muted, font)
            label.setAlignment(paint.RIGHT if place else paint.LEFT)
            label.setAccessibleName(f"{cells[0]}, {rows[0][place]}: {text}" if index and place else text)
            grid.addWidget(label, index, place)
            grid.setColumnMinimumWidth(place, _FIGURE_WIDTH if place else _NAME_WIDTH)
    grid.setColumnStretch(0, 1)
    return grid


def _card(review: Review, zone: Zone) -> Card:
    c = theme.colours()
    is_blocked = review.verdict in (Verdict.LARGER, Verdict.OUTGROWN)
    verdict = Note(words.verdict(review), c.warning if is_blocked else c.text if review.verdict else c.muted)
    verdict.setFont(theme.font(bold=True))
    unknowns = [Note(line) for line in words.unknowns(review)]
    for note in unknowns:  # they name commands to copy
        note.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    heading = row(title(plain(review.account.title)), Elided(words.plan_name(review), c.muted), None)
    said = column(heading, verdict, *unknowns, Note(words.value(review, zone), c.text, theme.BODY), None, gap=4)
    halves = row(gap=2 * theme.PADDING)
    halves.addLayout(said, 1)
    halves.addLayout(column(_table(review), *map(Note, words.assumed_sizes(review)), None, gap=6), 1)
    return Card(halves)


class PlanCards(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._shown: object = None
        self._cards = column(gap=theme.GAP)
        self.setLayout(self._cards)

    def show_reviews(self, found: list[Review], zone: Zone) -> None:
        shape = [(each.account, words.table(each), words.value(each, zone), each.verdict, each.lacks) for each in found]
        if shape == self._shown:
            return
        self._shown = shape
        clear(self._cards)
        remark = " ".join(words.assumptions(found)) if found else words.no_plans()
        add(self._cards, *(_card(each, zone) for each in found), row(Note(remark), margins=(4, 0)))
        reveal(self)
