"""Parses numbers as people type them, also in East Asian digits. A ValueError says what to type instead."""

import re
import unicodedata

from aiusagebar.text.language import _

_MULTIPLES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9, "만": 10**4, "万": 10**4, "억": 10**8, "億": 10**8}
# A comma may only group thousands: "1,5" could be one and a half, or a slip.
_NUMBER = r"((?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)"


def _normal(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower()


def tokens(text: str) -> int | None:
    if not text:
        return None
    if not (found := re.fullmatch(rf"{_NUMBER} ?([{''.join(_MULTIPLES)}]?)", _normal(text))):
        raise ValueError(_("type a number such as 25,000,000 or 25M."))
    return round(min(float(found[1].replace(",", "")), 1e18) * _MULTIPLES[found[2]])


def dollars(text: str) -> float | None:
    if not text:
        return None
    if not (found := re.fullmatch(rf"\$? ?{_NUMBER}", _normal(text))):
        raise ValueError(_("type dollars with a point, such as 1.25."))
    return float(found[1].replace(",", ""))


def amount(text: str, most: float) -> float:
    found = re.fullmatch(rf"\$? ?{_NUMBER} ?%?", _normal(text))
    if not (found and 0 < (number := float(found[1].replace(",", ""))) <= most):
        raise ValueError(_("type a number above 0 and up to {most}, such as 2.5.").format(most=f"{most:,.0f}"))
    return number


def percentages(text: str) -> list[int] | None:
    parts = [part for part in re.split(r"[\s,;、%]+", _normal(text)) if part]
    if not all(re.fullmatch(r"\d{1,3}", part) and 1 <= int(part) <= 100 for part in parts):
        raise ValueError(_("type whole percentages such as 80, 95."))
    return sorted({int(part) for part in parts}) or None
