"""Parses the key and the value of a setting as they are typed on the command line."""

import re
import tomllib
from typing import Any

from msgspec import inspect

from aiusagebar.settings.mistakes import field_types
from aiusagebar.settings.schema import KeyPath, Settings


def key_path(key: str) -> KeyPath:
    parts = [part.strip('"') for part in re.split(r'\.(?=(?:[^"]*"[^"]*")*[^"]*$)', key)]  # dots outside quotes
    if parts[0] == "prices" and len(parts) > 2:  # a model's id has dots of its own
        has_field = parts[-1] in ("input", "output", "cache_write", "cache_read")
        return ("prices", ".".join(parts[1:-1]), parts[-1]) if has_field else ("prices", ".".join(parts[1:]))
    return tuple(parts)


def typed_value(path: KeyPath, text: str) -> object:
    """A command line's word, as the type that its key takes."""
    expected: Any = Settings
    for part in path:
        expected = (field_types(expected, [part]) or {}).get(part, Any)
    kind = inspect.type_info(expected)
    if isinstance(kind, inspect.StrType | inspect.LiteralType):
        return text
    if isinstance(kind, inspect.VarTupleType) and not text.startswith("["):
        if isinstance(kind.item_type, inspect.StrType):
            return [text] if text else []
        text = f"[{text}]"
    words = {"on": True, "yes": True, "true": True, "off": False, "no": False, "false": False}
    try:
        [value] = [words[text.lower()]] if text.lower() in words else tomllib.loads(f"value = {text}").values()
    except ValueError:  # not one TOML value
        return text
    return value
