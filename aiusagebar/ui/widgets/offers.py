"""An offer of a further service, on the welcome page and in the settings."""

from PySide6.QtWidgets import QHBoxLayout

from aiusagebar.model.offers import Offer
from aiusagebar.text import offers as words
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.widgets.labels import Elided, Label, Note
from aiusagebar.ui.widgets.layout import Item, column, row


def offer_row(offer: Offer, *answers: Item) -> QHBoxLayout:
    """Says where the key was found and where it would go, beside the controls that answer."""
    found = Elided(plain(words.found_in(offer)), theme.colours().muted)
    heading = row(Label(offer.vendor.name, font=theme.font(bold=True)), found, None)
    box = row(column(heading, Note(words.what_is_sent(offer)), gap=3), *answers)
    box.setStretch(0, 1)
    return box
