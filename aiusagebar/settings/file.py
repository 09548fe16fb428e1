"""Reads the settings file, and changes it without losing the user's comments."""

import re
import tomllib
from collections.abc import Callable, Mapping, MutableMapping
from contextlib import suppress
from typing import Any

import msgspec

from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.settings.schema import KeyPath, Settings
from aiusagebar.system.files import read_small, replace_text


class SettingsFile:
    def __init__(self, path: str, services: tuple[str, ...]) -> None:
        self.path, self._services = path, services

    def load(self) -> Settings:
        return self._validate(self._parse(read_text(self.path)), Code.BAD_SETTINGS)

    def change(self, changes: Mapping[KeyPath, object]) -> None:
        """Set each key, or remove it for None. Nothing is written unless the result is valid."""
        import tomlkit

        text = read_text(self.path)
        wanted = self._parse(text)
        _apply(changes, wanted, lambda _parent, _is_last: {})
        self._validate(wanted, Code.BAD_SETTING)
        # Among dotted keys, tomlkit can put a new table's header where it captures the keys that follow.
        for new_table in (_headed_table, lambda _parent, _is_last: tomlkit.inline_table()):
            with suppress(ValueError, tomlkit.exceptions.TOMLKitError):
                document = tomlkit.parse(text)
                _apply(changes, document, new_table)
                changed = tomlkit.dumps(document)
                if "\r\n" in text:
                    changed = re.sub(r"\r?\n", "\r\n", changed)
                if _normalized(tomllib.loads(changed.encode().decode())) == _normalized(wanted):
                    replace_text(self.path, changed)
                    return
        keys = ", ".join(".".join(path) for path in changes)
        raise ProblemError(Code.BAD_SETTING, f"{keys}: cannot be written this way; edit the file", self.path)

    def _parse(self, text: str) -> dict[str, Any]:
        try:
            return tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise ProblemError(Code.BAD_SETTINGS, str(error), self.path) from None

    def _validate(self, tables: dict[str, Any], code: Code) -> Settings:
        try:
            settings = msgspec.convert(tables, Settings)
        except msgspec.ValidationError:
            from aiusagebar.settings.mistakes import first_mistake

            raise ProblemError(code, first_mistake(tables, Settings), self.path) from None
        for service, table in settings.services.items():
            if service not in self._services:
                raise ProblemError(code, f"services.{service}: expected one of {', '.join(self._services)}", self.path)
            if reserved := {"", "default"} & table.accounts.keys():
                raise ProblemError(code, f"services.{service}.accounts.{min(reserved)}: choose another name", self.path)
        for chosen in settings.bar.accounts:
            if chosen.partition("/")[0] not in self._services:
                expected = f"expected SERVICE or SERVICE/ACCOUNT, with one of {', '.join(self._services)}"
                raise ProblemError(code, f"bar.accounts: {chosen!r}: {expected}", self.path)
        return settings


def read_text(path: str) -> str:
    """Returns a TOML file's text, which is empty if there is no file."""
    try:
        return read_small(path).decode()
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise ProblemError(Code.BAD_SETTINGS, error.strerror or "", path) from None
    except UnicodeDecodeError:
        raise ProblemError(Code.BAD_SETTINGS, "not UTF-8; save it with that encoding", path) from None


def _apply(changes: Mapping[KeyPath, object], root: Any, new_table: Callable[[Any, bool], Any]) -> None:
    for path, value in changes.items():
        table = root
        for depth, part in enumerate(path[:-1], 2):
            if part not in table:
                if value is None:
                    break
                table[part] = new_table(table, depth == len(path))
            table = table[part]
            if not isinstance(table, MutableMapping):
                raise ProblemError(Code.BAD_SETTING, f"{'.'.join(path)}: unknown setting")
        else:
            if value is None:
                table.pop(path[-1], None)
            else:
                table[path[-1]] = value


def _headed_table(parent: Any, is_last: bool) -> Any:
    import tomlkit

    return tomlkit.inline_table() if isinstance(parent, tomlkit.items.InlineTable) else tomlkit.table(not is_last)


def _normalized(value: Any) -> Any:
    """Without empty tables, which may or may not be written, and with lists as TOML gives them back."""
    if isinstance(value, dict):
        return {key: inner for key, each in value.items() if (inner := _normalized(each)) != {}}
    return list(value) if isinstance(value, tuple) else value
