"""Other machines in words."""

from aiusagebar.text import formats
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain


def way_name(way: str) -> str:
    return {"ssh": "ssh", "command": _("Command"), "folder": _("Folder")}[way]


def way_line(way: str | None, target: str) -> str:
    return f"{way_name(way)} · {plain(target)}" if way else _("Not synced; only its history is here")


def seen_line(seen_at: int | None, is_answering: bool, now: int) -> str:
    if seen_at is None:
        return _("has not answered yet")
    words = _("synced {duration} ago") if is_answering else _("last seen {duration} ago")
    return words.format(duration=formats.age(max(0, now - seen_at)))


def clock_line(ahead: int) -> str:
    words = _("its clock is {duration} ahead") if ahead > 0 else _("its clock is {duration} behind")
    return words.format(duration=formats.age(abs(ahead)))


def shares_name(name: str) -> str:
    words = _("Another machine is also named {machine}, so they show as one. Rename it there: {command}")
    return words.format(machine=plain(name), command="usagectl config set machine_name NAME")


def may_be_missing(name: str, seen_at: int | None, now: int) -> str:
    if seen_at is None:
        return _("{machine} has not answered yet, so its part may be missing.").format(machine=plain(name))
    return _("{machine} was last seen {duration} ago, so its part may be missing.").format(
        machine=plain(name), duration=formats.age(max(0, now - seen_at))
    )


def nobody_in_folder() -> str:
    return _("No other machine has written to this folder yet. Add the same folder on each of them.")


def attach_line(session: str, machine: str, command: str, is_typed_there: bool) -> str:
    if is_typed_there:
        words = _("{id} is on {machine}. To get to it, run this there: {command}")
    else:
        words = _("{id} is on {machine}. To get to it: {command}")
    return words.format(id=session, machine=plain(machine), command=command)
