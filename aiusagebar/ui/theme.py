"""Every colour, type size and measure. Views are built again when the colours change."""

from functools import cache

from msgspec import Struct
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

GAP = 12
PADDING = 16
MARGIN = 20
RADIUS = 10
BAR = 6
WIDE_BAR = 10
ROW = 30
TABLE_ROW = 34
CONTROL = 28
POPOVER_WIDTH = 380
WINDOW_SIZE = (1080, 760)
WINDOW_LEAST = (880, 560)
DIALOG_WIDTH = 620
SIDE_LIST_WIDTH = 150
SEARCH_WIDTH = 180
CALENDAR_SIZE = (266, 216)
ANY_HEIGHT = 16_777_215  # Qt's value for no limit

SMALL, BODY, TITLE, HEADING, FIGURE = 12, 13, 14, 16, 26


class Colours(Struct, frozen=True):
    canvas: str
    card: str
    line: str
    track: str
    hover: str
    selected: str
    text: str
    muted: str
    link: str
    good: str
    warning: str
    danger: str
    notice: str  # behind a banner
    neutral: str  # for a bar that belongs to no service


LIGHT = Colours(
    "#f5f5f7", "#ffffff", "#e2e3e7", "#e9e9ee", "#f3f4f6", "#ebf0fd", "#1d1d21",
    "#676c78", "#3f66d9", "#2ea55b", "#a26a00", "#d1433a", "#fdf4dc", "#d0d1d7",
)  # fmt: skip
DARK = Colours(
    "#17181b", "#222328", "#34363d", "#383a42", "#2a2c32", "#2b3349", "#ececf0",
    "#9ca1ac", "#8aa5f6", "#43c075", "#e3b04b", "#f0746a", "#3a311a", "#53565f",
)  # fmt: skip
ACCENT = "#5b7fe8"
ON_COLOUR = "#ffffff"
ICON_GROUND = "#24262c"
ICON_WARNING, ICON_BLOCKED, ICON_NEEDS_YOU = "#f7bd2b", "#dc2f2f", "#1f6bff"
_ACTIVE_STATES = (ACCENT, "#2a9d8f", "#e0a83a", "#b48ad0")
# The shades for a service's models, by rank: each is a hue shift and a lightness.
_SHADES = ((0.045, 0.72), (-0.025, 0.41), (0.09, 0.55), (0.0, 0.84), (-0.07, 0.62))

_colours = LIGHT


def colours() -> Colours:
    return _colours


def state_colour(state: int) -> str:
    return (*_ACTIVE_STATES, _colours.neutral)[state]


def model_colour(service_colour: str, rank: int) -> str:
    if not rank:
        return service_colour
    base, (turn, lightness) = QColor(service_colour), _SHADES[(rank - 1) % len(_SHADES)]
    return QColor.fromHslF((base.hslHueF() + turn) % 1, base.hslSaturationF(), lightness).name()


@cache
def font(size: int = BODY, bold: bool = False) -> QFont:
    """Returns the app's font at this size. It is cached, so copy it before changing it."""
    made = QFont(QApplication.font())
    made.setPixelSize(size)
    made.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return made


def fixed_font() -> QFont:
    made = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    made.setPixelSize(SMALL)
    return made


def wanted_colours(setting: str) -> Colours:
    system_is_dark = QApplication.styleHints().colorScheme() is Qt.ColorScheme.Dark
    return DARK if setting == "dark" or (setting == "system" and system_is_dark) else LIGHT


def apply(app: QApplication, chosen: Colours) -> None:
    global _colours
    _colours = chosen
    role, palette = QPalette.ColorRole, QPalette(QColor(chosen.card), QColor(chosen.canvas))
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), chosen.text),
        ((role.Base, role.ToolTipBase), chosen.card),
        ((role.PlaceholderText,), chosen.muted),
        ((role.Highlight, role.Accent), ACCENT),
        ((role.HighlightedText,), ON_COLOUR),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    app.setPalette(palette)
    app.setFont(font())
    app.setStyleSheet(_style_sheet(chosen))


def _style_sheet(c: Colours) -> str:
    return f"""
        QToolTip {{ background: {c.card}; color: {c.text}; border: 1px solid {c.neutral}; padding: 5px 7px; }}
        QScrollArea, QScrollArea > QWidget > QWidget#page, RowList, Table, Table QHeaderView, QPlainTextEdit {{
            background: transparent; border: none; outline: none; }}
        QScrollBar {{ background: transparent; border: none; }}
        QScrollBar:vertical {{ width: 10px; }}
        QScrollBar:horizontal {{ height: 10px; }}
        QScrollBar::handle {{ background: {c.neutral}; border-radius: 3px; margin: 2px; }}
        QScrollBar::handle:vertical {{ min-height: 28px; }}
        QScrollBar::handle:horizontal {{ min-width: 28px; }}
        QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
        QScrollBar::add-page, QScrollBar::sub-page, QAbstractScrollArea::corner, QSplitter::handle {{
            background: transparent; border: none; }}
        QLineEdit, QSpinBox, QDateEdit, QComboBox {{
            background: {c.card}; color: {c.text}; border: 1px solid {c.neutral}; border-radius: 6px;
            padding: 0 7px; min-height: {CONTROL - 2}px; }}
        QLineEdit:focus, QSpinBox:focus, QDateEdit:focus, QComboBox:focus {{ border-color: {ACCENT}; }}
        QLineEdit:disabled, QSpinBox:disabled, QComboBox:disabled {{ color: {c.muted}; border-color: {c.line}; }}
        QComboBox {{ padding-right: 22px; combobox-popup: 0; }}
        QDateEdit::drop-down {{ border: none; width: 22px; }}
        QCalendarWidget QWidget#qt_calendar_navigationbar, QCalendarWidget QToolButton {{
            background: {c.track}; color: {c.text}; border: none; }}
        QCalendarWidget QTableView {{ border: 1px solid {c.neutral}; border-top: none; }}
        QCalendarWidget QTableView:disabled {{ color: {c.neutral}; }}
        QCalendarWidget QToolButton {{ padding: 4px 6px; }}
        QCalendarWidget QToolButton::menu-indicator {{ image: none; }}
        QComboBox::drop-down {{ border: none; width: 0; }}
        QComboBox QListView {{ background: {c.card}; border: 1px solid {c.neutral}; padding: 3px; }}
        QComboBox QListView::item {{ min-height: 24px; padding: 0 4px; }}
        QComboBox QListView::item:selected, QMenu::item:selected {{ background: {c.selected}; color: {c.text}; }}
        QMenu {{ background: {c.card}; color: {c.text}; border: 1px solid {c.neutral}; padding: 4px; }}
        QMenu::item {{ padding: 5px 14px; }}
        QMenu::item:disabled {{ color: {c.muted}; }}
        QMenu::separator {{ height: 1px; background: {c.line}; margin: 4px 8px; }}
    """
