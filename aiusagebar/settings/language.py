"""Reads the language alone, which is needed before the other settings: for help, and to word a mistake in them."""

import os

_LARGEST_FILE = 1 << 20


def chosen_language(path: str) -> str:
    """Returns the settings file's `language`, or "system" if it has none or cannot be parsed."""
    if not os.path.isfile(path):
        return "system"
    try:
        with open(path, "rb") as file:
            text = file.read(_LARGEST_FILE).decode().removeprefix("\ufeff")
        if "language" not in text:
            return "system"
        import tomllib  # it takes as long to load as all the rest of --help

        chosen = tomllib.loads(text).get("language")
    except (OSError, ValueError, RecursionError):  # the command will tell of it
        return "system"
    return chosen if chosen in ("en", "ko", "ja") else "system"
