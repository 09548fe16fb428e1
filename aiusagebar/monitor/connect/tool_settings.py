"""Adds our status line and hooks to the text of a tool's settings, and takes them out again."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from aiusagebar.model.accounts import DEFAULT_ACCOUNT
from aiusagebar.model.connections import Edit, Target
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.monitor.connect import commands
from aiusagebar.system.files import open_regular
from aiusagebar.system.host import Host
from aiusagebar.system.json_text import JsonText, KeyPath
from aiusagebar.text.connections import held_message
from aiusagebar.text.language import _
from aiusagebar.tools.registry import TOOLS
from aiusagebar.tools.wiring import Hook, InstalledHook

_LARGEST_FILE = 1 << 20
_LINE, _COMMAND = ("statusLine",), ("statusLine", "command")


def _dotted(path: KeyPath) -> str:
    return ".".join(key for key in path if isinstance(key, str))


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


class ToolSettings:
    """A copy of the file in memory. Raises ProblemError if the file cannot be read as the tool's settings."""

    def __init__(self, target: Target) -> None:
        self._target, self._tool = target, TOOLS[target.tool.id]
        self.wiring = self._tool.wiring()
        self.edits: list[Edit] = []
        try:
            self.json = JsonText(self._read())
        except OSError as error:
            raise self._refusal(error.strerror or "") from None
        except UnicodeError:
            raise self._refusal(_("it is not saved as UTF-8")) from None
        except (ValueError, RecursionError) as error:
            raise self._refusal(str(error)) from None
        if not isinstance(self.json.value, dict):
            raise self._refusal(_("it is not a JSON object"))

    def _read(self) -> str:
        if not os.path.exists(self._target.path):
            return "{}\n"
        with open_regular(self._target.path, _LARGEST_FILE) as file:
            text = file.read().decode()
        return text if text.strip("\ufeff \t\r\n") else "{}\n"

    def _refusal(self, reason: str) -> ProblemError:
        return ProblemError(Code.BAD_TOOL_SETTINGS, reason, self._target.path)

    def _expect(self, path: KeyPath, kind: type) -> None:
        if not isinstance(self.json.get(path), kind | None):
            raise self._refusal(_("{key} has the wrong kind of value").format(key=_dotted(path)))

    def _set(self, path: KeyPath, value: Any) -> None:
        if (before := self.json.get(path)) != value:
            self.edits.append(Edit(_dotted(path), before, value))
            self.json.set(path, value)

    def _remove(self, path: KeyPath) -> None:
        self.edits.append(Edit(_dotted(path), self.json.get(path), None))
        self.json.remove(path)

    # What is there

    def installed_hooks(self) -> Iterator[InstalledHook]:
        events = self.json.get(("hooks",))
        for event, groups in events.items() if isinstance(events, dict) else ():
            for group in range(len(_items(groups))):
                for position, handler in enumerate(_items(self.json.get(("hooks", event, group, "hooks")))):
                    if isinstance(handler, dict) and commands.program_of_hook(handler.get("command")):
                        yield InstalledHook(event, group, position, handler)

    def programs(self) -> list[Sequence[str]]:
        """Returns what each of our commands starts."""
        found = [commands.program_of_hook(hook.handler["command"]) for hook in self.installed_hooks()]
        line = commands.read_status_line(self.json.get(_COMMAND))
        return [program for program in (*found, line and line.program) if program]

    @property
    def has_handwritten_line(self) -> bool:
        return commands.is_handwritten_status_line(self.json.get(_COMMAND))

    def shared_keys(self) -> list[str]:
        """Returns the keys in the file that either we or the user could have added."""
        paths: list[KeyPath] = [("hooks",), *(("hooks", hook.event) for hook in self.wiring.hooks)]
        paths += [(*_LINE, name) for name in self.wiring.status_line_options]
        return [_dotted(path) for path in paths if self.json.get(path) is not None]

    # Connecting

    def connect(self, program: Sequence[str], host: Host) -> None:
        if self.wiring.has_status_line and not self.has_handwritten_line:
            self._add_status_line(program)
        for hook in self.wiring.hooks:
            self._add_hook(hook, commands.hook_command(program, self._target.tool.id, hook, host))

    def _add_status_line(self, program: Sequence[str]) -> None:
        self._expect(_LINE, dict)
        self._expect(_COMMAND, str)
        if ours := commands.read_status_line(command := self.json.get(_COMMAND)):
            self._set(_COMMAND, commands.status_line_command(ours._replace(program=program)))
            return
        # Where the tool has a variable for its folder, that tells the status line its account.
        needs_name = self._tool.folder_variable is None and self._target.account != DEFAULT_ACCOUNT
        flags = [f"--account={self._target.account}"] if needs_name else []
        wrapped = commands.status_line_command(commands.StatusLine(program, flags, command or ""))
        if self.json.get(_LINE) is None:
            self._set(_LINE, {"type": "command", "command": wrapped, **self._options_of_new_line()})
            return
        if self.json.get((*_LINE, "type")) != "command" or not command:
            raise self._refusal(_("statusLine is not a command"))
        self._set(_COMMAND, wrapped)
        for name, value in self.wiring.status_line_options.items():
            if name not in self.json.get(_LINE):
                self._set((*_LINE, name), value)

    def _options_of_new_line(self) -> Mapping[str, object]:
        return {**self.wiring.status_line_options, **self.wiring.new_status_line_options}

    def _add_hook(self, hook: Hook, command: str) -> None:
        groups = ("hooks", hook.event)
        self._expect(groups[:1], dict)
        self._expect(groups, list)
        handler = {"type": "command", "command": command, "timeout": hook.timeout_seconds}
        if ours := [each for each in self.installed_hooks() if each.event == hook.event]:
            for each in ours:
                for name, value in handler.items():
                    self._set((*groups, each.group, "hooks", each.position, name), value)
            return
        if hook.holds:
            handler["statusMessage"] = held_message()
        group = ({"matcher": hook.matcher} if hook.matcher else {}) | {"hooks": [handler]}
        self._set((*groups, len(self.json.get(groups) or ())), group)

    # Disconnecting

    def disconnect(self, users_keys: Collection[str]) -> None:
        """Takes out what is ours. `users_keys` are the `shared_keys` that were there before."""
        if line := commands.read_status_line(self.json.get(_COMMAND)):
            self._remove_status_line(line.own, users_keys)
        for hook in reversed(list(self.installed_hooks())):
            self._remove_hook(hook)
            for path in (("hooks", hook.event), ("hooks",)):
                if not self.json.get(path) and _dotted(path) not in users_keys:
                    self.json.remove(path)

    def _remove_status_line(self, own: str, users_keys: Collection[str]) -> None:
        if not own:
            self._remove(_LINE)
            return
        self._set(_COMMAND, own)
        for name, value in self.wiring.status_line_options.items():
            if self.json.get(path := (*_LINE, name)) == value and _dotted(path) not in users_keys:
                self._remove(path)

    def _remove_hook(self, hook: InstalledHook) -> None:
        group = ("hooks", hook.event, hook.group)
        is_alone = len(self.json.get((*group, "hooks"))) == 1
        # Some tools trust hooks by position, so an empty group is left to keep the later ones in place.
        keeps_place = self.wiring.trusts_by_position and hook.group + 1 < len(self.json.get(group[:-1]))
        self._remove(group if is_alone and not keeps_place else (*group, "hooks", hook.position))
