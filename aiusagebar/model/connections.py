"""A tool's connection: our status line and hooks in its settings."""

from enum import StrEnum
from typing import Any

from msgspec import Struct

from aiusagebar.model.accounts import Vendor
from aiusagebar.model.problems import Problem


class ConnectionState(StrEnum):
    CONNECTED = "connected"
    NOT_CONNECTED = "not_connected"
    OUTDATED = "outdated"  # a part is missing, or is not as it would be written now
    PROGRAM_MISSING = "program_missing"
    UNTRUSTED = "untrusted"  # the user has yet to trust the hooks, in the tool
    SWITCHED_OFF = "switched_off"  # by a setting of the tool's
    UNKNOWN = "unknown"  # the settings cannot be read


class Target(Struct, frozen=True):
    """The settings file of one account of a tool."""

    tool: Vendor
    account: str
    path: str
    is_mcp: bool = False  # it is the file that lists MCP servers, and not the one for hooks


class Connection(Struct, frozen=True):
    target: Target
    state: ConnectionState
    program: str | None = None  # the usagectl that the settings name
    problem: Problem | None = None  # why the state is unknown


class Edit(Struct, frozen=True):
    """One value that changes. It never holds the rest of the file, where there can be an API key."""

    key: str  # such as hooks.PreToolUse
    before: Any  # None if it is added
    after: Any  # None if it is removed


class Change(Struct, frozen=True):
    """What connecting or disconnecting would do to one file."""

    target: Target
    connects: bool
    edits: tuple[Edit, ...] = ()
    problem: Problem | None = None  # why the file is left alone
    keeps_handwritten_line: bool = False  # the status line runs usagectl in words of the user's own
