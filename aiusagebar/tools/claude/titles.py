"""Finds what the user typed in a Claude Code prompt, for a session's title."""

import re

from aiusagebar.model.logs import ThreadUpdate
from aiusagebar.tools.reader import title_from

_CONTEXT = re.compile(r"\s*<(ide_\w+|system-reminder)>")
_COMMAND_NAME = re.compile(r"<command-name>\s*/?([^<\s]+)")
_COMMAND_ARGUMENTS = re.compile(r"<command-args>(.*?)(?:</command-args>|$)", re.S)
# The commonest of those that only steer Claude Code. The others are known by the local output that follows them.
_BUILT_IN = frozenset({"clear", "compact", "config", "effort", "exit", "login", "model", "resume", "status", "usage"})


def offer_title(update: ThreadUpdate, text: str, rank: int) -> None:
    if rank >= update.title_rank and (title := title_from(text)):
        update.title, update.title_rank = title, rank


def typed_text(prompt: str) -> str:
    """Returns a prompt without the context that an editor put before it; nothing if a program wrote all of it."""
    start = 0
    while context := _CONTEXT.match(prompt, start):
        closing = f"</{context[1]}>"
        if (end := prompt.find(closing, context.end())) < 0:
            return ""
        start = end + len(closing)
    typed = prompt[start:].lstrip()
    return "" if typed.startswith("<") else typed


def typed_command(text: str) -> str | None:
    """Returns the slash command that a record tells of, with its arguments; None for a built-in one."""
    name = _COMMAND_NAME.search(text, 0, 2000) if text.startswith("<command-") else None
    if name is None or name[1] in _BUILT_IN:
        return None
    arguments = _COMMAND_ARGUMENTS.search(text, 0, 4000)
    return title_from(f"/{name[1]} {arguments[1].strip() if arguments else ''}")
