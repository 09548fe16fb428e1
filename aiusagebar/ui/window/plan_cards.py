"""A card for each account, which says whether its plan fits."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from aiusagebar.model.plans import Review, Verdict
from aiusagebar.model.time import Zone
from aiusagebar.text import plans as words
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.labels import Elided, Note
from aiusagebar.ui.widgets.layout import Card, add, clear, column, holding, reveal, row, title

_COLUMN_SHARES = (19, 6, 6, 9, 12)


def _table(review: Review) -> QGridLayout:
    grid, muted, rows = QGridLayout(), theme.colours().muted, words.table(review)
    grid.setHorizontalSpacing(theme.GAP)
    grid.setVerticalSpacing(3)
    for index, cells in enumerate(rows):
        font = theme.font(bold=cells[0] == words.plan_name(review)) if index else theme.font(theme.SMALL)
        for place, text in enumerate(cells):
            label = Elided(text, None if index else muted, font)
            label.setAlignment(paint.RIGHT if place else paint.LEFT)
            label.setAccessibleName(f"{cells[0]}, {rows[0][place]}: {text}" if index and place else text)
            grid.addWidget(label, index, place)
            grid.setColumnStretch(place, _COLUMN_SHARES[place])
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
    figures = column(_table(review), *map(Note, words.assumed_sizes(review)), None, gap=6)
    for part, share in ((holding(said), 2), (holding(figures), 3)):
        part.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)  # so that all cards line up
        halves.addWidget(part, share)
    return Card(halves)


class PlanCards(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._shown: object = None
        self._cards, self._remark = column(gap=theme.GAP), Note()
        heading = Elided(_("Is it the right plan?"), font=theme.font(theme.HEADING, bold=True))
        self.setLayout(column(column(heading, self._remark, gap=2, margins=(4, 0)), self._cards, gap=theme.GAP))

    def forget(self) -> None:
        self._shown = None
        clear(self._cards)

    def show_reviews(self, found: list[Review], zone: Zone, is_narrowed: bool) -> None:
        remarks = words.assumptions(found) if found else [words.no_plans()]
        self._remark.say(" ".join([_("Only the dates apply here, not the filters.")] * is_narrowed + remarks))
        shape = [
            (each.account, each.verdict, words.table(each), words.value(each, zone), words.unknowns(each))
            for each in found
        ]
        if shape != self._shown:
            self._shown = shape
            clear(self._cards)
            add(self._cards, *(_card(each, zone) for each in found))
            reveal(self)
