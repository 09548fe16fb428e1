"""Reads a session's name from workspace.yaml, which is a flat list of keys."""

import re

from aiusagebar.model.logs import CHOSEN, GIVEN
from aiusagebar.services.replies import try_decode
from aiusagebar.system.files import read_small
from aiusagebar.tools.reader import title_from

# A long value follows on the next line, after a mark such as "|-". Old releases call the name a summary.
_VALUE = r"^{}: +(?:[|>][-+0-9]*\r?\n +)?(\S.*?)\s*$"
_NAMES = [re.compile(_VALUE.format(key), re.M) for key in ("name", "summary")]
_BY_USER = re.compile(r"^user_named: true\b", re.M)


def workspace_title(path: str) -> tuple[str, int] | None:
    """Returns the name and how far it is trusted."""
    try:
        text = read_small(path).decode(errors="replace")
    except OSError:
        return None
    name = next((found[1] for pattern in _NAMES if (found := pattern.search(text))), "")
    if name.startswith('"'):
        name = try_decode(name, str) or name.strip('"')
    elif name.startswith("'"):
        name = name[1:].removesuffix("'").replace("''", "'")
    elif name in ("null", "~"):
        return None
    title = title_from(name)
    return (title, CHOSEN if _BY_USER.search(text) else GIVEN) if title else None
