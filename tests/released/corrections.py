"""Lists every way in which today's outputs are meant to differ from the release's, apart from added keys."""

from typing import NamedTuple

REMOVED = object()  # as a value: this item of a list is no longer there


class Correction(NamedTuple):
    case: str  # as a failing test prints it; `*` matches any text
    path: str  # likewise, such as "json.rows.0.points" or "csv.rows.2.calls"; `*` is every item of a list
    value: object  # a single value, or a whole object or list; an index just past a list's end adds an item
    reason: str


# They apply in this order, so an index after a REMOVED counts in the shortened list.
CORRECTIONS = [
    Correction("*: debug*--json", "json.store_version", 2, "It names the format that the store has now."),
]
