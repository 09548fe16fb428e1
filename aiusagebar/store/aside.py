"""Sets a damaged store's files aside, with a note that names them until their history is safe."""

import os
import time
from contextlib import suppress

from aiusagebar.system.files import read_small, replace_text


def _note(store: str) -> str:
    return f"{store}.to-rescue"


def has_note(store: str) -> bool:
    return os.path.exists(_note(store))


def remove_note(store: str) -> None:
    with suppress(FileNotFoundError):  # another process has done it
        os.unlink(_note(store))


def awaiting_rescue(store: str) -> str | None:
    with suppress(FileNotFoundError):
        if os.path.exists(kept := store + os.fsdecode(read_small(_note(store)))):
            return kept
    return None


def set_aside(store: str) -> None:
    ending = f".damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.stat(store).st_ino}"
    if not awaiting_rescue(store):  # or else this store is still empty
        replace_text(_note(store), ending)
    for suffix in ("-wal", "-shm", ""):
        if os.path.exists(store + suffix):
            os.rename(store + suffix, store + ending + suffix)
