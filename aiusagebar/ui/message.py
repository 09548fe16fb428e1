"""A small dialog that shows the result of an action, even when no view is open."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog

from aiusagebar.system.folders import APP_NAME
from aiusagebar.text.language import _
from aiusagebar.ui import theme
from aiusagebar.ui.widgets.controls import Button
from aiusagebar.ui.widgets.labels import Note
from aiusagebar.ui.widgets.layout import column, row

_WIDTH = 480


class MessageDialog(QDialog):
    def __init__(self, words: str) -> None:
        super().__init__()
        self.setWindowTitle(APP_NAME)
        note, close = Note(words, theme.colours().text, theme.BODY), Button(_("Close"), self.accept, primary=True)
        note.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)  # it may end in a command
        body = column(note, row(None, close), gap=theme.GAP, margins=(theme.MARGIN, theme.PADDING))
        self.setLayout(body)
        self.setFixedSize(_WIDTH, body.totalHeightForWidth(_WIDTH))
        close.setFocus(Qt.FocusReason.OtherFocusReason)
