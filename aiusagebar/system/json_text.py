"""Edits someone else's JSON text in place, so that all but the edited value stays as they wrote it."""

import json
import re
from collections import Counter
from typing import Any, NamedTuple, NoReturn

KeyPath = tuple[str | int, ...]

_DECODER = json.JSONDecoder()
_BETWEEN_VALUES = re.compile(r"[\ufeff \t\r\n,:]*")
_INDENT = re.compile(r"\n([ \t]*)\S")
_SURROGATE = re.compile("[\ud800-\udfff]")


class _Member(NamedTuple):
    key: str | int
    start: int  # of its key, or of its value in an array
    value_start: int
    end: int


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"{json.dumps(key)} is there twice")
    return dict(pairs)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


class JsonText:
    """Raises ValueError for text that is not JSON, or in which an object repeats a key."""

    def __init__(self, text: str) -> None:
        self._load(text)
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._escapes = text.isascii() and "\\u" in text
        indent = _INDENT.search(text)
        self._indent = "  " if not self.value else indent and indent[1]  # None where it is all on one line

    def _load(self, text: str) -> None:
        self.text = text
        self.value = json.loads(
            text.removeprefix("\ufeff"), object_pairs_hook=_without_repeats, parse_constant=_refuse_constant
        )

    def get(self, path: KeyPath) -> Any:
        """Returns the value at a path, or None if there is none."""
        value = self.value
        try:
            for key in path:
                value = value[key]
        except (LookupError, TypeError):
            return None
        return value

    def set(self, path: KeyPath, value: Any) -> None:
        """Replaces a value, or adds it at the end of its object or array. Missing parents are made."""
        parent, key = path[:-1], path[-1]
        if self.get(parent) is None:
            self.set(parent, {key: value} if isinstance(key, str) else [value])
            return
        start, end = self._span(parent)
        members = self._members(start)
        if old := next((member for member in members if member.key == key), None):
            self._splice(old.value_start, old.end, self._dump(value, self._margin(old.start)))
        elif members:
            gap = self.text[start + 1 : members[0].start]
            dumped = self._dump(value, self._margin(members[0].start) if "\n" in gap else None)
            name = f"{json.dumps(key)}: " if isinstance(key, str) else ""
            self._splice(members[-1].end, members[-1].end, f",{gap or ' '}{name}{dumped}")
        else:
            self._splice(start, end, self._dump({key: value} if isinstance(key, str) else [value], self._margin(start)))

    def remove(self, path: KeyPath) -> None:
        start, end = self._span(path[:-1])
        members = self._members(start)
        index = [member.key for member in members].index(path[-1])
        if index:
            self._splice(members[index - 1].end, members[index].end, "")
        elif len(members) > 1:
            self._splice(members[0].start, members[1].start, "")
        else:
            self._splice(start + 1, end - 1, "")

    def _splice(self, start: int, end: int, text: str) -> None:
        self._load(self.text[:start] + text + self.text[end:])

    def _dump(self, value: Any, margin: str | None) -> str:
        """Writes a value for a line that starts with `margin`; with None, on one line."""
        text = json.dumps(value, indent=None if margin is None else self._indent, ensure_ascii=self._escapes)
        text = _SURROGATE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)  # UTF-8 cannot hold one
        return text.replace("\n", self._newline + (margin or ""))

    def _margin(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _skip(self, position: int) -> int:
        between = _BETWEEN_VALUES.match(self.text, position)
        return between.end() if between else position

    def _span(self, path: KeyPath) -> tuple[int, int]:
        start = self._skip(0)
        for key in path:
            start = next(member.value_start for member in self._members(start) if member.key == key)
        return start, _DECODER.raw_decode(self.text, start)[1]

    def _members(self, opening: int) -> list[_Member]:
        members: list[_Member] = []
        end = opening + 1
        while self.text[start := self._skip(end)] not in "]}":
            key, end = _DECODER.raw_decode(self.text, start) if self.text[opening] == "{" else (len(members), start)
            value_start = self._skip(end)
            end = _DECODER.raw_decode(self.text, value_start)[1]
            members.append(_Member(key, start, value_start, end))
        return members
