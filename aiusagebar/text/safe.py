"""Sanitises text from logs, servers and users, for terminals, labels and CSV."""

import io
import re
from collections.abc import Iterable, Sequence

# Control characters, line separators, direction overrides and undecodable bytes of file names.
_UNSAFE = "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def plain(text: str) -> str:
    """Returns the text as one line, with control characters replaced so that it cannot control a terminal."""
    if text.isprintable():  # no unsafe character is printable, and this check is far quicker
        return text
    return re.sub(_UNSAFE, lambda found: " " if found[0] in "\t\n\r\u2028\u2029" else "\ufffd", text)


def plain_lines(text: str) -> str:
    return "\n".join(plain(line) for line in text.replace("\r\n", "\n").split("\n"))


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    import csv

    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows([_cell(value) for value in row] for row in rows)
    return output.getvalue()


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return round(value, 6) if isinstance(value, float) else value
    text = plain(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text  # or a spreadsheet would run it
