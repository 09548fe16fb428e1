"""A command's parser, which can add the flags that several commands share."""

import argparse
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NoReturn

from aiusagebar.cli import values
from aiusagebar.cli.errors import warn
from aiusagebar.model.payers import PAYER_KEYS
from aiusagebar.services.registry import SERVICES
from aiusagebar.text.language import N_, _
from aiusagebar.text.safe import plain
from aiusagebar.tools.registry import TOOLS
from aiusagebar.tools.vendors import VENDORS

# The flags that narrow a question, besides --tool and --account: each with its value's name and its help.
FILTERS = {
    "repo": ("REPO", N_("only this repo: its key, the key's last part, or a path")),
    "project": ("FOLDER", N_("only this working folder")),
    "branch": ("NAME", N_("only this git branch")),
    "model": ("MODEL", N_("only this model")),
    "agent": ("TYPE", N_("only children of this type; main for the parents")),
    "payer": ("PAYER", N_("only what this payer paid for: a service, api or unknown")),
    "machine": ("NAME", N_("only this machine")),
    "search": ("TEXT", N_("only sessions with this in a title, name, folder, branch or id")),
}

# argparse's own words, which it looks up through its `_`.
N_("usage: ")
N_("options")
N_("positional arguments")
N_("show this help message and exit")
N_("the following arguments are required: %s")
N_("expected one argument")
N_("not allowed with argument %s")
N_("invalid choice: %(value)r (choose from %(choices)s)")


class Once(argparse.Action):
    """Refuses a second value, which would silently replace the first."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, given: Any, option_string: Any = None) -> None:
        if getattr(namespace, self.dest, None) not in (None, given):
            parser.error(_("{flag} can be given only once").format(flag=option_string))
        setattr(namespace, self.dest, given)


def _formatter(prog: str) -> argparse.HelpFormatter:
    """Finds the width as argparse would, but without shutil: argparse makes a formatter for each flag that is added."""
    columns = os.environ.get("COLUMNS", "")
    width = int(columns) if columns.isdecimal() else 0
    with suppress(OSError):
        width = width or os.get_terminal_size(1).columns
    return argparse.HelpFormatter(prog, width=(width or 80) - 2)


class Parser(argparse.ArgumentParser):
    def __init__(self, for_completion: bool = False, **options: Any) -> None:
        # With abbreviations, a new flag could break a script that shortens an old one.
        super().__init__(**options, allow_abbrev=False, formatter_class=_formatter)
        self._for_completion = for_completion

    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        if message:
            warn(message.rstrip("\n"))
        raise SystemExit(status)

    def error(self, message: str) -> NoReturn:
        """Says what is wrong and where to look. A list of every flag would bury the mistake."""
        mistake = _("%(prog)s: error: %(message)s\n") % {"prog": self.prog, "message": message}
        self.exit(2, mistake + _("See {command}.").format(command=f"{self.prog} --help"))

    def refuse(self, message: str, typed: str, known: Iterable[str]) -> NoReturn:
        """Refuses a word, and names the known one that was probably meant."""
        import difflib

        if close := difflib.get_close_matches(typed.lower(), list(known), 1, 0.7):
            message += " " + _("Did you mean {word}?").format(word=close[0])
        self.error(message)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Parses the arguments and rejects unknown ones here, so that the error names the command."""
        options, unknown = super().parse_known_args(args, namespace)
        if unknown:
            flags = (flag for flag, action in self._option_string_actions.items() if action.help != argparse.SUPPRESS)
            typed = unknown[0].partition("=")[0]
            self.refuse(_("“{word}” is not understood here.").format(word=plain(typed)), typed, flags)
        return options, unknown

    def offered(self, choices: Iterable[str]) -> list[str] | None:
        """Returns values for a shell to offer. The parser itself accepts more, and checks them later."""
        return list(choices) if self._for_completion else None

    def add_json(self, or_csv: bool = False) -> None:
        output = self.add_mutually_exclusive_group()
        output.add_argument("--json", action="store_true", help=_("print JSON, the same in every language"))
        if or_csv:
            output.add_argument("--csv", action="store_true", help=_("print CSV"))

    def add_redact(self) -> None:
        self.add_argument("--redact", action="store_true", help=_("hide folders, titles, names and commands"))

    def add_accounts(self, services: Iterable[str] = SERVICES) -> None:
        about = _("only this service")
        self.add_argument("--service", choices=list(services), type=values.read_service, metavar="SERVICE", help=about)
        self.add_argument("--account", metavar="NAME", help=_("only this account"))
        self.add_redact()

    def add_period(self) -> None:
        start = self.add_mutually_exclusive_group()
        about = _("the last N days (default: 30)")
        start.add_argument("--days", type=values.read_number(1, 18_000), metavar="N", help=about)
        start.add_argument("--since", type=values.read_day, metavar="DATE", help=_("from this day"))
        about = _("this calendar month")
        start.add_argument("--month", action=Once, type=values.read_month, metavar="YYYY-MM", help=about)
        start.add_argument("--all", action="store_true", help=_("the whole history"))
        self.add_argument("--until", type=values.read_day, metavar="DATE", help=_("up to and including this day"))

    def add_filters(self, filters: Iterable[str] = FILTERS) -> Any:
        narrow, about = self.add_argument_group(_("filters")), _("only this tool")
        narrow.add_argument("--tool", action=Once, type=values.read_service, choices=self.offered(TOOLS), help=about)
        for flag in filters:
            choices = self.offered([*SERVICES, *PAYER_KEYS.values()]) if flag == "payer" else None
            value, about = FILTERS[flag]
            narrow.add_argument(f"--{flag}", action=Once, choices=choices, metavar=value, help=_(about))
        return narrow

    def add_scope(self, filters: Iterable[str] = FILTERS) -> None:
        """Adds all that narrows a question about the history. There, --service can also stand for --tool."""
        self.add_accounts(VENDORS)
        self.add_period()
        self.add_filters(filters)

    def add_file(self) -> None:
        self.add_redact()
        argument = self.add_argument("file", metavar="FILE")
        if self._for_completion:
            import shtab

            argument.complete = shtab.FILE  # type: ignore[attr-defined]
