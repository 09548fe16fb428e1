"""Reads the values of flags, as people type them."""

import argparse
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime

from aiusagebar.text.language import _
from aiusagebar.tools.vendors import VENDORS

GROUPINGS = (
    "day", "week", "month", "model", "repo", "project", "branch", "session", "agent", "tool", "account", "payer",
    "machine", "block",
)  # fmt: skip


def read_number(low: int, high: int, kind: type = int) -> Callable[[str], float]:
    def read(text: str) -> float:
        try:
            if low <= (value := kind(text.removesuffix("%"))) <= high:
                return value  # type: ignore[no-any-return]
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(_("expected a number from {low} to {high}").format(low=low, high=high))

    return read


def read_amount(most: float) -> Callable[[str], float]:
    def read(text: str) -> float:
        with suppress(ValueError):
            if 0 < (value := float(text.removeprefix("$").removesuffix("%"))) <= most:
                return value
        raise argparse.ArgumentTypeError(_("expected a number above 0, up to {high}").format(high=f"{most:,.0f}"))

    return read


def read_threshold(text: str) -> tuple[str, float]:
    """Reads `95` or `Weekly=70`, and returns the label, which may be empty, and the percentage."""
    label, equals, percent = text.rpartition("=")
    if equals and not label.strip():
        raise argparse.ArgumentTypeError(_("expected a window before =, as in Weekly=70"))
    return label.strip(), read_number(0, 100, float)(percent.strip())


def read_seconds(text: str) -> int:
    unit = {"s": 1, "m": 60, "h": 3600, "d": 86_400}.get(text[-1:].lower())
    with suppress(ValueError):
        if 0 <= (seconds := float(text[:-1] if unit else text) * (unit or 1)) <= 10**9:
            return round(seconds)
    raise argparse.ArgumentTypeError(_("expected a time such as 90, 90s, 30m or 2h"))


def read_day(text: str) -> date:
    try:
        if 1971 <= (day := date.fromisoformat(text)).year <= 2999:
            return day
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(_("expected a date such as 2026-12-01"))


def read_service(typed: str) -> str:
    """Reads a service's or a tool's id. The tool's full name will do too."""
    names = {vendor.product.lower(): name for name, vendor in VENDORS.items()}
    return typed.lower() if typed.lower() in VENDORS else names.get(typed.lower().replace("-", " "), typed.lower())


def read_month(text: str) -> date:
    try:
        if 1971 <= (first := datetime.strptime(text, "%Y-%m").date()).year <= 2999:
            return first
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(_("expected a month such as 2026-11"))


def read_groupings(text: str) -> list[str]:
    names = list(dict.fromkeys(name.strip().lower() for name in text.split(",")))
    if not set(names) <= set(GROUPINGS):
        raise argparse.ArgumentTypeError(_("expected one or more of {names}").format(names=", ".join(GROUPINGS)))
    if "block" in names and len(names) > 1:
        raise argparse.ArgumentTypeError(_("block cannot be joined with another grouping"))
    return names


def read_advice_id(text: str) -> str:
    from aiusagebar.model.advice import ADVICE_ID, Rule

    if re.match(ADVICE_ID, key := text.strip().lower()):
        return key
    words = _("expected an id as advise shows it, or one of {names}")
    raise argparse.ArgumentTypeError(words.format(names=", ".join(Rule)))
