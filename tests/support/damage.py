"""Seeded damage to a file's content."""

import copy
import json
import os

ROUNDS = int(os.environ.get("AIUSAGEBAR_TEST_FUZZ_ROUNDS", "1"))
WILD = [
    None, True, -1, 0, 0.5, 1e308, -1e308, 2**31 - 1, 2**62, 2**63, 10**400, "", "NaN", "inf", "\ud800", "\0", "/\0",
    "~\0", "../..", "-x", "\x1b[2J\n", "é" * 5000, "https://[", "{file:/}", "${", "0001-01-01T00:00:00+23:59",
    "9999-12-31T23:59:59-23:59", [], {}, [[]], [None], {"a": {}},
]  # fmt: skip


def places(value):
    """Yields each container with each of its keys, at any depth."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def with_wild_value(value, chance):
    """Returns a copy in which one value, or sometimes one key, is replaced with one from WILD."""
    changed = copy.deepcopy(value)
    holder, key = chance.choice(list(places(changed)))
    wild = copy.deepcopy(chance.choice(WILD))
    if isinstance(holder, dict) and isinstance(wild, str) and chance.random() < 0.2:
        holder[wild] = holder.pop(key)
    else:
        holder[key] = wild
    return changed


def damaged(content, chance):
    """Returns a JSON value or bytes as bytes, with one random fault."""
    if not isinstance(content, bytes):
        if chance.random() < 0.8:
            return json.dumps(with_wild_value(content, chance)).encode()
        content = json.dumps(content).encode()
    start = chance.randrange(len(content))
    added = chance.choice([b"", b"\0", b"\n", b"\r", b'"', b"\x1b", b"\\", b"[" * 5000, chance.randbytes(3)])
    return content[:start] + added + content[start + chance.choice([0, 1, 9, len(content)]) :]
