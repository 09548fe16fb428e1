"""Fields in which a day is typed or picked from a calendar."""

from datetime import date

from PySide6.QtCore import QDate, QLocale, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QPainter, QPaintEvent, QTextCharFormat, QWheelEvent
from PySide6.QtWidgets import QCalendarWidget, QDateEdit, QToolButton, QWidget

from aiusagebar.model.time import EARLIEST, day_of
from aiusagebar.text.language import _, language
from aiusagebar.ui import theme
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.labels import Label
from aiusagebar.ui.widgets.layout import row


class DateField(QDateEdit):
    def __init__(self, name: str, today: date) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setLocale(QLocale(language()))
        self.setDisplayFormat("yyyy-MM-dd")  # no one mistakes its day for its month
        self.setDateRange(_as_qt(day_of(EARLIEST, None)), QDate(today.year + 1, 12, 31))
        self.setKeyboardTracking(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCalendarPopup(True)
        _restyle(self.calendarWidget())
        self.set_day(today)

    @property
    def day(self) -> date:
        shown = self.date()
        return date(shown.year(), shown.month(), shown.day())

    def set_day(self, day: date) -> None:
        if day != self.day:
            with QSignalBlocker(self):
                self.setDate(_as_qt(day))

    def sizeHint(self) -> QSize:
        return QSize(int(paint.width_of("2000-00-00")) + 44, theme.CONTROL)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling past it must not change it

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            paint.chevron(painter, self.width() - 13, self.height() / 2, theme.colours().muted, 90)


class DateRange(QWidget):
    """A first and a last day. Moving one past the other takes the other along."""

    changed = Signal()

    def __init__(self, today: date) -> None:
        super().__init__()
        self.first, self.last = DateField(_("First day"), today), DateField(_("Last day"), today)
        self.setLayout(row(self.first, Label("–", theme.colours().muted), self.last, gap=4))
        self.first.dateChanged.connect(lambda: self._moved(self.first.day, max(self.days)))
        self.last.dateChanged.connect(lambda: self._moved(min(self.days), self.last.day))

    @property
    def days(self) -> tuple[date, date]:
        return self.first.day, self.last.day

    def set_days(self, first: date, last: date) -> None:
        self.first.set_day(first)
        self.last.set_day(last)

    def _moved(self, first: date, last: date) -> None:
        self.set_days(first, last)
        self.changed.emit()


def _restyle(calendar: QCalendarWidget) -> None:
    """Replaces Qt's red weekends and black arrows."""
    calendar.setMinimumSize(*theme.CALENDAR_SIZE)
    for weekend in (Qt.DayOfWeek.Saturday, Qt.DayOfWeek.Sunday):
        calendar.setWeekdayTextFormat(weekend, QTextCharFormat())
    for name, arrow in (("qt_calendar_prevmonth", "←"), ("qt_calendar_nextmonth", "→")):
        for button in calendar.findChildren(QToolButton, name):
            button.setIcon(QIcon())
            button.setText(arrow)


def _as_qt(day: date) -> QDate:
    return QDate(day.year, day.month, day.day)
