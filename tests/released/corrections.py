"""Lists every way in which today's outputs are meant to differ from the release's, apart from added keys."""

from typing import NamedTuple

REMOVED = object()  # as a value: this item of a list is no longer there
KEY_ONLY = object()  # as a value: the key must stay, and other tests check what it holds


class Correction(NamedTuple):
    case: str  # as a failing test prints it; `*` matches any text
    path: str  # likewise, such as "json.rows.0.points" or "csv.rows.2.calls"; `*` is every item, `**` any depth
    value: object  # a single value, or a whole object or list; an index just past a list's end adds an item
    reason: str


def _fields(case, path, reason, **values):
    return [Correction(case, f"{path}.{name}", value, reason) for name, value in values.items()]


def _forecast(case, window):
    reason = "The forecast now follows the usual week and the last ten minutes' pace."
    return _fields(case, f"{window}.forecast", reason, runs_out_at=KEY_ONLY, percent_at_reset=KEY_ONLY)


_OTHER_VENDOR = "Two calls of glm-4.6, weighing 928,000, used no part of the subscription."
_FIRST_WHY = "upgraded, first sign-in again: why *"

# They apply in this order, so an index after a REMOVED counts in the shortened list.
CORRECTIONS = [
    Correction("*: debug*--json", "json.store_version", 2, "It names the format that the store has now."),
    Correction("*", "**.approximate_calls", 0, "The price list has gained the two models whose price was guessed."),
    *_fields(
        "upgraded: report --all --by block --csv", "csv.rows.7", _OTHER_VENDOR,
        input=30_000, cache_write=40_000, cache_read=60_000, output=6000, calls=2, weighted=116_000, unpriced_calls=0,
    ),
    Correction(_FIRST_WHY, "json.rows.0", REMOVED, _OTHER_VENDOR),
    Correction(_FIRST_WHY, "json.rows.0.points", 10.0, _OTHER_VENDOR),
    *_fields(
        "upgraded, first sign-in again: calibrate --json", "json.baselines.0", _OTHER_VENDOR,
        baseline_5h=232_000, block_start="2026-12-10T09:00:00Z", baseline_week=256_130, week_end="2026-12-17T00:00:00Z",
    ),
    *_forecast("upgraded: status *--account work --json", "json.services.0.windows.0"),
    *_forecast("rich store: status --offline --json", "json.services.0.windows.0"),
    *_forecast("rich store: status --offline --json", "json.services.0.windows.1"),
    *_forecast("rich store: status --offline --json", "json.services.1.windows.0"),
    *_forecast("rich store: status *--account default --json", "json.services.0.windows.0"),
    *_forecast("rich store: status *--account default --json", "json.services.0.windows.1"),
    Correction("signed_in: status --json", "json.services.1.plan", "Pro 200", "Codex has renamed its plans."),
    Correction("signed_in: refresh --due --service codex --json", "json.services.0.plan", "Pro 200", "Likewise."),
]  # fmt: skip
