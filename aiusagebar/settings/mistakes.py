"""Keys and values as users type them, and which one is wrong."""

import difflib
import re
from typing import Any

import msgspec
from msgspec import inspect

from aiusagebar.settings.schema import KeyPath

_TYPE_NAMES = {
    "int": "a whole number", "float": "a number", "str": "text", "bool": "true or false",
    "array": "a list", "object": "a table",
}  # fmt: skip


def first_mistake(value: object, expected: Any, path: KeyPath = ()) -> str:
    """Name the key that does not fit. msgspec's own message leaves out the keys of open tables."""
    try:
        msgspec.convert(value, expected)
    except msgspec.ValidationError as error:
        reason = str(error)
    else:
        return ""
    if isinstance(value, dict) and (inner := field_types(expected, value)) is not None:
        for key, item in value.items():
            if key not in inner:
                close = difflib.get_close_matches(key, inner, 1)
                return f"{'.'.join((*path, key))}: unknown setting" + (f" ({close[0]}?)" if close else "")
            if mistake := first_mistake(item, inner[key], (*path, key)):
                return mistake
        return f"{'.'.join(path)}: {_in_words(reason)}"
    if choices := _choices(inspect.type_info(expected), value):
        reason = "expected one of " + ", ".join(map(str, choices))
    return f"{'.'.join(path)} = {value!r}: {_in_words(reason)}"


def _choices(kind: inspect.Type, value: object) -> list[object]:
    """Returns the values of a setting, or of its items, that takes one of a fixed few."""
    if isinstance(kind, inspect.UnionType):
        return [choice for each in kind.types for choice in _choices(each, value)]
    if isinstance(kind, inspect.VarTupleType) and isinstance(value, list):
        return _choices(kind.item_type, None)
    if isinstance(kind, inspect.EnumType):
        return [each.value for each in kind.cls]
    return list(kind.values) if isinstance(kind, inspect.LiteralType) else []


def _in_words(reason: str) -> str:
    reason = (
        reason.replace(" | null", "").replace("Expected", "expected").replace("Object missing required field", "needs")
    )
    reason = re.sub("matching regex .*", "without such characters", reason)
    return re.sub(r"`(\w+)`", lambda match: _TYPE_NAMES.get(match[1], match[1]), reason)


def field_types(expected: Any, keys: Any) -> dict[str, Any] | None:
    """Returns the type of each key in a table, or None if `expected` is not a table."""
    if isinstance(expected, type) and issubclass(expected, msgspec.Struct):
        return {field.name: field.type for field in msgspec.structs.fields(expected)}
    if getattr(expected, "__origin__", None) is dict:
        return dict.fromkeys(keys, expected.__args__[1])
    return None
