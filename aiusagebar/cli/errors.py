"""Writes warnings and errors to stderr."""

import os
import re
import sys

# A command up to the end of its clause, or a program after the variable that is set for it.
_COMMAND = r"usagectl \w+(?!\w*:).*?(?=[.,;] |。|$)|\b[A-Z_]+=(?:'[^']*'|\S+) \S+"


def warn(message: str, path: str = "") -> None:
    """Prints a message. On a terminal, it is wrapped at words, though not in a command or in this path."""
    if sys.stderr.isatty() and (width := os.get_terminal_size(sys.stderr.fileno()).columns):
        message = "\n".join(wrapped(line, width, path) for line in message.splitlines())
    print(message, file=sys.stderr)


def wrapped(line: str, width: int, path: str = "") -> str:
    from rich.cells import cell_len

    whole = f"{re.escape(path)}|{_COMMAND}" if path else _COMMAND
    lines: list[str] = []
    for word in re.findall(rf"(?:{whole}|[^ ])+", line):
        if lines and cell_len(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return "\n".join(lines)
