"""Where Gemini CLI keeps sessions: tmp/PROJECT/chats, with a folder in it for each session that has children."""

import os
from contextlib import suppress
from pathlib import PurePath

from msgspec import Struct

from aiusagebar.model.hashes import sha256
from aiusagebar.services.replies import read_json
from aiusagebar.system.files import read_small
from aiusagebar.tools.gemini_cli import CHATS, PROJECT_ROOT


class _Registry(Struct):
    projects: dict[str, str] = {}  # each path with the name of its folder


def parent_of(log: str) -> str | None:
    folder = PurePath(log).parent
    return folder.name if folder.parent.name == CHATS and folder.name != CHATS else None


def is_session(path: str) -> bool:
    """Tells a session from the other JSON files, such as the sign-in, in a synced copy of the whole folder."""
    return os.path.basename(path).startswith("session-") or parent_of(path) is not None


def project_of(log: str) -> str | None:
    """Returns the working folder, of which a session itself has only a hash."""
    chats = PurePath(log).parent.parent if parent_of(log) else PurePath(log).parent
    folder = chats.parent
    with suppress(OSError):
        if path := read_small(str(folder / PROJECT_ROOT), 4096).decode(errors="replace").strip():
            return path
    for path, name in read_json(str(folder.parent.parent / "projects.json"), _Registry).projects.items():
        if folder.name in (name, sha256(path.encode()).hexdigest()):  # old releases name the folder by that hash
            return path[:4096]
    return None
