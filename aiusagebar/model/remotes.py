"""Turns a git remote's address into a repo's key."""

import re

_URL = re.compile(r"(?!file:)[a-z][a-z0-9+.-]*://(?:.*@)?(?P<host>\[[^]]+]|[^/:@]+)(?::\d*)?/(?P<path>[^@]+)", re.I)
_LIKE_SCP = re.compile(r"(?:.*@)?(?P<host>[^/\\:@]{2,}):(?!//)(?P<path>[^@]+)")
_LONGEST = 2048


def remote_key(address: str) -> str | None:
    """Returns host/owner/name, with no credentials, port or query; None for a local path or a wild address."""
    address = re.sub(r"[?#][^@]*$", "", address.strip()[: _LONGEST + 1])
    if len(address) > _LONGEST or not (found := _URL.fullmatch(address) or _LIKE_SCP.fullmatch(address)):
        return None
    path = found["path"].strip("/").removesuffix(".git").strip("/")
    return f"{found['host'].lower()}/{path}" if path else None
