"""Adds our MCP server to the text of a tool's list of servers, in JSON or TOML, and takes it out again."""

import os
import tomllib
from collections.abc import Collection, Sequence
from typing import Any

from aiusagebar.model.connections import Edit, Target
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.system.files import open_regular
from aiusagebar.system.host import Host
from aiusagebar.system.json_text import JsonText
from aiusagebar.text.language import _
from aiusagebar.tools.registry import TOOLS

_NAME = "aiusagebar"
_LARGEST_FILE = 64 << 20  # a tool may keep its own state in the same file
_BYTE_ORDER_MARK = "\ufeff"


class _TomlText:
    """Edits TOML as `JsonText` edits JSON. A new table goes at the end, from where it is taken out without a trace."""

    def __init__(self, text: str) -> None:
        self._load(text)
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def _load(self, text: str) -> None:
        self.text, self.value = text, tomllib.loads(text.removeprefix(_BYTE_ORDER_MARK))

    def get(self, path: tuple[str, ...]) -> Any:
        value: Any = self.value
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def _table(self, path: tuple[str, ...], value: Any) -> str:
        import tomlkit

        return ("\n" + tomlkit.dumps({path[0]: {path[1]: value}})).replace("\n", self._newline)

    def set(self, path: tuple[str, ...], value: Any) -> None:
        if self.get(path) is not None:
            self.remove(path)
        self._load(self.text + self._table(path, value))

    def remove(self, path: tuple[str, ...]) -> None:
        import tomlkit

        if (table := self._table(path, self.get(path))) in self.text:
            before, _table, after = self.text.partition(table)
            is_joined = before and after and not before.endswith("\n")
            self._load(before + (self._newline if is_joined else "") + after)
            return
        document: Any = tomlkit.parse(self.text.removeprefix(_BYTE_ORDER_MARK))  # it has been edited since
        del document[path[0]][path[1]]
        self._load(_BYTE_ORDER_MARK * self.text.startswith(_BYTE_ORDER_MARK) + document.as_string())


class McpSettings:
    """A copy of the file in memory, with the methods of `ToolSettings`. Raises ProblemError if it cannot be read."""

    has_handwritten_line = False

    def __init__(self, target: Target) -> None:
        self._target, self._tool = target, TOOLS[target.tool.id]
        self.wiring = self._tool.wiring()
        self._path = (self.wiring.mcp_table, _NAME)
        self.edits: list[Edit] = []
        try:
            text = self._read()
            is_blank = not text.removeprefix(_BYTE_ORDER_MARK).strip()
            self.json = _TomlText(text) if target.path.endswith(".toml") else JsonText("{}\n" if is_blank else text)
        except OSError as error:
            raise self._refusal(error.strerror or "") from None
        except UnicodeError:
            raise self._refusal(_("it is not saved as UTF-8")) from None
        except (ValueError, RecursionError) as error:
            raise self._refusal(str(error)) from None

    def _read(self) -> str:
        if not os.path.exists(self._target.path):
            return ""
        with open_regular(self._target.path, _LARGEST_FILE) as file:
            return file.read().decode()

    def _refusal(self, reason: str) -> ProblemError:
        return ProblemError(Code.BAD_TOOL_SETTINGS, reason, self._target.path)

    def programs(self) -> list[Sequence[str]]:
        """Returns what our entry starts, if there is one."""
        command, arguments = (self.json.get((*self._path, key)) for key in ("command", "args"))
        if isinstance(command, str) and isinstance(arguments, list) and "mcp" in arguments:
            return [[command, *arguments[: arguments.index("mcp")]]]
        return []

    def shared_keys(self) -> list[str]:
        return [self.wiring.mcp_table] if self.json.get(self._path[:1]) is not None else []

    def connect(self, program: Sequence[str], host: Host) -> None:
        before, key = self.json.get(self._path), ".".join(self._path)
        is_table = isinstance(self.json.value, dict) and isinstance(self.json.get(self._path[:1]), dict | None)
        if not is_table or (before is not None and not self.programs()):
            raise self._refusal(_("{key} has the wrong kind of value").format(key=key))
        flags = before["args"][before["args"].index("mcp") + 1 :] if before else []  # the user's, such as --redact
        entry = {**self.wiring.mcp_options, **(before or {})}
        entry |= {"command": program[0], "args": [*program[1:], "mcp", *flags]}
        if entry != before:
            try:
                self.json.set(self._path, entry)
            except ValueError as error:  # TOML allows no additions to an inline table
                raise self._refusal(str(error)) from None
            self.edits.append(Edit(key, _shown(before), _shown(entry)))

    def disconnect(self, users_keys: Collection[str]) -> None:
        if self.programs():
            self.edits.append(Edit(".".join(self._path), _shown(self.json.get(self._path)), None))
            self.json.remove(self._path)
            is_empty = isinstance(self.json, JsonText) and self.json.get(self._path[:1]) == {}
            if is_empty and self.wiring.mcp_table not in users_keys:
                self.json.remove(self._path[:1])


def _shown(entry: dict[str, Any] | None) -> dict[str, Any] | None:
    """Returns an entry for the preview, without the user's variables, which can hold a key."""
    return entry and {key: value for key, value in entry.items() if key != "env"}
