"""One piece of advice: its saving on top, its evidence on the left, and what to do on the right."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QGuiApplication, QPainter, QPaintEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from aiusagebar.model.advice import Trend
from aiusagebar.monitor.advice import Advice
from aiusagebar.text import advice as words
from aiusagebar.text import formats
from aiusagebar.text.control import ID_LENGTH
from aiusagebar.text.language import _, ngettext
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.controls import Link
from aiusagebar.ui.widgets.labels import Elided, Label, Note
from aiusagebar.ui.widgets.layout import Card, Rule, add, column, row, title

_EXAMPLES = 3


class Snippet(QWidget):
    """Text to paste or run, with a link that copies it."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self._text, shown = text, Note(text, theme.colours().text)
        shown.setFont(theme.fixed_font())
        shown.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._link = Link(_("Copy"), self._copy, size=theme.SMALL)
        layout = row(gap=theme.GAP, margins=(10, 5))
        layout.addWidget(shown, 1)
        layout.addWidget(self._link, alignment=Qt.AlignmentFlag.AlignTop)
        self.setLayout(layout)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self._text)
        self._link.say(_("Copied"))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint.rounded(painter, QRectF(self.rect()), theme.colours().canvas, 6, theme.colours().line)


class AdviceCard(Card):
    def __init__(
        self, advice: Advice, open_session: Callable[[int, int], object], dismiss: Callable[[], object]
    ) -> None:
        c, small = theme.colours(), theme.font(theme.SMALL)
        saving = _("Saves {amount}").format(amount=formats.dollars(advice.saving_usd))
        top = row(
            title(advice.title),
            Label(advice.product, c.muted),
            None,
            Label(saving, font=theme.font(theme.HEADING, bold=True)),
        )
        trend = words.trend_line(advice.trend, advice.share, advice.share_before)
        under = row(Elided(trend, c.warning if advice.trend is Trend.WORSE else c.muted, small), None)
        if advice.points:
            add(under, Elided(advice.points.words, c.muted, small))
        steps = column(gap=6)
        for step in advice.steps:
            add(steps, Note(step.words, c.text, theme.BODY), *([Snippet(step.snippet)] if step.snippet else []))
        add(steps, None, row(None, Link(_("Dismiss"), dismiss, c.muted, theme.SMALL)))
        halves = row(gap=2 * theme.PADDING)
        halves.addLayout(_evidence(advice, open_session), 1)
        halves.addLayout(steps, 1)
        super().__init__(column(top, under, gap=2), Rule(), halves)
        self.setAccessibleName(advice.title)


def _evidence(advice: Advice, open_session: Callable[[int, int], object]) -> QVBoxLayout:
    c, small = theme.colours(), theme.font(theme.SMALL)
    lines = column(Note(advice.evidence, c.text, theme.BODY), 4, gap=0)
    for each in advice.examples[:_EXAMPLES]:
        name = plain(each.heading.title or _("Untitled ({id})").format(id=each.heading.id[:ID_LENGTH]))
        link = Link(name, partial(open_session, each.number, each.number), size=theme.SMALL, leads=True)
        repo = Elided(plain(formats.folder_name(each.heading.repo)), c.muted, small)
        add(lines, row(link, repo, None, Label(formats.dollars(each.saving_usd), c.muted, small)))
    if (more := advice.session_count - _EXAMPLES) > 0:
        add(lines, 3, Note(ngettext("and {count} more session", "and {count} more sessions", more).format(count=more)))
    return add(lines, None)
