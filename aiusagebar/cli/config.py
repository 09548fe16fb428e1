"""The config command: shows, sets and unsets settings."""

import json
import os
from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any

import msgspec

from aiusagebar.cli.context import Context
from aiusagebar.model.problems import Code, Problem, ProblemError
from aiusagebar.monitor.core import PAIRED, VENDORS
from aiusagebar.monitor.limits import statuses
from aiusagebar.services.registry import SERVICES
from aiusagebar.settings.arguments import key_path, typed_value
from aiusagebar.settings.schema import KeyPath, Settings
from aiusagebar.text.language import _
from aiusagebar.text.limits import label_for
from aiusagebar.text.safe import plain


def _in_force(context: Context, path: KeyPath) -> dict[str, Any]:
    """Returns the settings as nested tables, with the defaults filled in for each service in use."""
    settings = context.monitor.settings
    tables: dict[str, Any] = msgspec.to_builtins(settings)
    listed = {*PAIRED, *settings.services, *path[1:2], *(each.tool.id for each in context.monitor.local_sources())}
    tables["services"] = {name: msgspec.to_builtins(settings.service(name)) for name in VENDORS if name in listed}
    for name, table in tables["services"].items():
        if table["live"] is None:
            table["live"] = not VENDORS[name].needs_consent if name in PAIRED else name not in SERVICES
    return tables


def _warn_of_doubts(context: Context, path: KeyPath, value: object) -> None:
    """Warns of a missing folder or an unknown key.

    Neither is an error: a disk may be mounted later, and a script may unset a key twice.
    """
    if path[-1] in ("folder", "log_folders"):
        for folder in [value] if isinstance(value, str) else value if isinstance(value, list) else []:
            if not os.path.isdir(context.host.expand(folder)):
                context.warn(_("There is no folder {path} at present.").format(path=plain(folder)))
    elif value is None and path[0] not in Settings.__struct_fields__:
        context.warn_of(Problem(Code.NO_SUCH_SETTING, path[0]))


def _flat(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flat(inner, (*path, key))
    elif value is not None:
        yield path, value


def _follow_start_at_login(context: Context, on: bool) -> bool:
    from aiusagebar.monitor.login import LoginError, set_start_at_login

    try:
        set_start_at_login(context.monitor, on)
    except LoginError as error:
        context.warn(f"usagectl: {error}")
        return False
    return True


def config(context: Context) -> int:
    options, monitor = context.options, context.monitor
    path = key_path(options.key) if options.key is not None else ()
    if options.action in ("set", "unset"):
        value = typed_value(path, options.value) if options.action == "set" else None
        if path == ("start_at_login",) and isinstance(value, bool) and not _follow_start_at_login(context, value):
            return 1
        if path[::2] == ("services", "pin") and isinstance(value, str):
            value = label_for(value, statuses(monitor, monitor.accounts(path[1]), forecasts=False))
        if path == ("bar", "accounts") and options.action == "set" and value == [options.value]:
            value = [name.strip() for name in options.value.split(",") if name.strip()]
        mends = value is None and monitor.settings_problem
        monitor.change_settings({path: value})
        if not mends:
            _warn_of_doubts(context, path, value)
    elif mistake := monitor.settings_problem:
        raise ProblemError(mistake.code, mistake.detail, mistake.path)
    tables = _in_force(context, path)
    found = [(key, value) for key, value in _flat(tables) if key[: len(path)] == path]
    if options.action == "get" and not found:
        raise ProblemError(Code.NO_SUCH_SETTING, options.key)
    if options.json:
        asked = {"value": reduce(getitem, path, tables)} if options.action == "get" else {}
        context.print_json({"path": context.host.settings_path, "settings": tables, **asked})
        return 0
    if not path:
        print(f"# {plain(context.host.settings_path)}")
    for key, value in found:
        dotted = ".".join(
            part if part.replace("-", "_").isidentifier() else json.dumps(part, ensure_ascii=False) for part in key
        )
        shown = json.dumps(value, ensure_ascii=False)
        print(plain(shown if options.action == "get" and key == path else f"{dotted} = {shown}"))
    return 0
