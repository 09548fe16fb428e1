"""Numbers as each language writes them."""

import random

import pytest
from babel.numbers import format_compact_decimal

from aiusagebar.text import formats
from aiusagebar.text.language import use_language


@pytest.mark.parametrize("language", ["en", "ko", "ja"])
def test_compact_numbers_are_written_as_babel_writes_them(language):
    chance = random.Random(1)
    values = [10_000, 12_250, 12_350, 999_949, 999_960, 10**7, 10**8 - 1, 10**8]
    values += [int(10 ** chance.uniform(4, 14)) for _ in range(500)]
    use_language(language)
    try:
        for value in values:
            decimals = 0 if language != "en" and 10**7 <= value < 10**8 else 1
            assert formats.compact(value) == format_compact_decimal(value, locale=language, fraction_digits=decimals)
    finally:
        use_language("en")
