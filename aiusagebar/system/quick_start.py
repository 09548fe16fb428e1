"""Shortens the start of a process that runs on every message or tool call."""

import sys


def load_msgspec() -> None:
    """Imports msgspec as if typing_extensions were not installed, which saves nearly a bare Python's start.

    msgspec takes a few names from it if it can, and otherwise from typing, which has them all since Python 3.11.
    """
    if "typing_extensions" in sys.modules:
        return
    sys.modules["typing_extensions"] = None  # type: ignore[assignment]
    try:
        import msgspec  # noqa: F401
    finally:
        del sys.modules["typing_extensions"]
