"""Finds the folders to which the user has moved pi's sessions."""

import os

from msgspec import Struct

from aiusagebar.services.replies import read_json
from aiusagebar.system.host import Host


class _Settings(Struct, rename="camel"):
    session_dir: str | None = None


def session_folders(folder: str, from_variable: str | None, host: Host) -> list[str]:
    """A relative path is left out: it means another folder in each project."""
    named = (from_variable, read_json(os.path.join(folder, "settings.json"), _Settings).session_dir)
    possible = (path for path in named if path and "\0" not in path)
    return [host.expand(path) for path in possible if os.path.isabs(path) or path.startswith("~")]
