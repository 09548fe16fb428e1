"""The hooks that Codex is given, and whether the user has trusted them. Trust is only ever read here.

Codex 0.177 keeps trust in config.toml, as `hooks.state."FILE:EVENT:GROUP:POSITION".trusted_hash`.
"""

import json
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import msgspec
from msgspec import Struct

from aiusagebar.model.connections import ConnectionState
from aiusagebar.model.hashes import sha256
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.sources import Source
from aiusagebar.system.files import read_small
from aiusagebar.system.host import Host
from aiusagebar.tools.wiring import Hook, InstalledHook, Wiring


class _HookState(Struct):
    enabled: bool = True
    trusted_hash: str = ""


class _Hooks(Struct):
    state: dict[str, _HookState] = {}


class _Features(Struct):
    hooks: bool = True


class _Config(Struct):
    hooks: _Hooks = msgspec.field(default_factory=_Hooks)
    features: _Features = msgspec.field(default_factory=_Features)


class CodexWiring(Wiring):
    file_name = "hooks.json"
    hooks = (
        Hook("PreToolUse", holds=True),
        Hook("Stop", holds=True),
        Hook("SubagentStop", holds=True),
        Hook("UserPromptSubmit"),
        Hook("PermissionRequest", always_runs=True),
    )
    trusts_by_position = True
    mcp_table, mcp_thread_key = "mcp_servers", "threadId"
    # Codex gives a server next to none of its variables. These say where the logs and our own folders are.
    mcp_options: ClassVar[Mapping[str, object]] = {
        "env_vars": ["CODEX_HOME", "CLAUDE_CONFIG_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"]
    }

    def mcp_file(self, source: Source, host: Host) -> str:
        return os.path.join(source.folder, "config.toml")

    def obstacle(
        self, folder: str, settings: Mapping[str, Any], installed: Sequence[InstalledHook]
    ) -> ConnectionState | None:
        config = _read_config(os.path.join(folder, "config.toml"))
        states = [self._state_of(hook, folder, config) for hook in installed]
        if not config.features.hooks or not all(state.enabled for state in states):
            return ConnectionState.SWITCHED_OFF
        is_trusted = all(state.trusted_hash == _hash(hook) for hook, state in zip(installed, states, strict=True))
        return None if is_trusted else ConnectionState.UNTRUSTED

    def _state_of(self, hook: InstalledHook, folder: str, config: _Config) -> _HookState:
        ending = f"{self.file_name}:{_event_name(hook)}:{hook.group}:{hook.position}"
        for key, state in config.hooks.state.items():
            if key.endswith(ending) and os.path.realpath(key.removesuffix(ending)) == folder:  # it may be a link
                return state
        return _HookState()


def _read_config(path: str) -> _Config:
    try:
        return msgspec.convert(tomllib.loads(read_small(path).decode()), _Config)
    except FileNotFoundError:
        return _Config()
    except OSError as error:
        raise ProblemError(Code.BAD_TOOL_SETTINGS, error.strerror or "", path) from None
    except (ValueError, RecursionError) as error:
        raise ProblemError(Code.BAD_TOOL_SETTINGS, str(error), path) from None


def _event_name(hook: InstalledHook) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", hook.event).lower()


def _hash(hook: InstalledHook) -> str:
    """Returns the checksum by which Codex knows a hook that has no matcher."""
    identity = {"event_name": _event_name(hook), "hooks": [{"async": False} | hook.handler]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + sha256(text.encode(errors="replace")).hexdigest()
