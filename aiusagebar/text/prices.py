"""Warns of models whose price is guessed or unknown."""

from collections.abc import Sequence

from aiusagebar.text.language import _
from aiusagebar.text.safe import plain


def doubts(guessed: Sequence[str], unpriced: Sequence[str]) -> list[str]:
    lines = [
        (_("The price of {models} is guessed from the nearest listed one."), guessed),
        (_("No price is known for {models}."), unpriced),
    ]
    found = [plain(words.format(models=", ".join(models))) for words, models in lines if models]
    return [*found, _("usagectl prices update fetches the newest list.")] if found else []
