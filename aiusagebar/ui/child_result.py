"""Reads how a `usagectl` child ended, and what it told the user."""

from collections.abc import Iterable

from PySide6.QtCore import QProcess

from aiusagebar.text.language import _
from aiusagebar.text.safe import plain

_MESSAGE_PREFIX = "usagectl: "


def has_failed(process: QProcess) -> bool:
    return process.error() is not QProcess.ProcessError.UnknownError or bool(process.exitCode())


def error_lines(process: QProcess) -> list[str]:
    return bytes(process.readAllStandardError().data()).decode(errors="replace").splitlines()


def messages(lines: Iterable[str]) -> list[str]:
    """Returns the lines that are meant for the user, which leaves out a traceback or a library's warning."""
    return [plain(line.removeprefix(_MESSAGE_PREFIX)) for line in lines if line.startswith(_MESSAGE_PREFIX)]


def unexplained_failure() -> str:
    return _("That did not work. Try it in a terminal, with usagectl.")
