"""Parses a call, and refuses flags that do not go together."""

import argparse
from collections.abc import Sequence

from aiusagebar.cli import flags
from aiusagebar.cli.commands import ABOUT, command_first, function_name
from aiusagebar.cli.parser import FILTERS, Parser
from aiusagebar.settings.language import chosen_language
from aiusagebar.system.host import Host
from aiusagebar.text.language import _, terminal_languages, use_language
from aiusagebar.text.safe import plain


def make_parser(for_completion: bool = False, only: str | None = None) -> Parser:
    """Builds the argument parser.

    With `only` it adds just that command, as the others would slow a short command by a tenth.
    """
    parser = Parser(prog="usagectl")
    parser.add_argument("--version", action="store_true", help=_("show the version and exit"))
    parser.set_defaults(
        json=False,
        redact=False,
        service=None,
        account=None,
        days=None,
        since=None,
        until=None,
        month=None,
        all=False,
        tool=None,
        **dict.fromkeys(FILTERS),
        progress_lines=False,
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog="usagectl")
    for name in [only] if only else ABOUT:
        about = _(ABOUT[name])
        sub = commands.add_parser(name, help=about, description=about, for_completion=for_completion)
        sub.set_defaults(parser=sub)
        getattr(flags, function_name(name))(sub)
    return parser


def _check_budget(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    if (options.action == "list") != (options.name is None):
        parser.error(_("expected: budget set NAME, budget remove NAME or budget list"))
    options.each = options.each or ("window" if options.percent else None)
    if options.action == "set" and not (options.each and (options.usd or options.points or options.percent)):
        parser.error(_("a budget needs --each, and one of --usd, --points and --percent"))
    if options.percent and options.each != "window":
        parser.error(_("--percent is a level of a window, so it goes with --each window"))


def _check_machines(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    action, has_way = options.action, [options.ssh, options.their_command, options.folder].count(None) < 3
    if action != "sync" and (action == "list") != (options.name is None):
        parser.error(_("expected: machines add NAME, machines remove NAME, machines sync or machines list"))
    if has_way != (action == "add"):
        parser.error(_("machines add needs one of --ssh, --command and --folder, and nothing else takes them"))
    for flag, is_misplaced, its_place in (
        ("--titles", options.titles and options.folder is None, "--folder"),
        ("--due", options.due and action != "sync", "machines sync"),
        ("--keep-history", options.keep_history is True and action != "remove", "machines remove"),
        ("--erase-history", options.keep_history is False and action != "remove", "machines remove"),
    ):
        if is_misplaced:
            parser.error(_("{flag} goes with {other}").format(flag=flag, other=its_place))


def parse(arguments: Sequence[str], host: Host) -> argparse.Namespace:
    """Sets the language for help and errors, then parses and checks the arguments."""
    use_language(chosen_language(host.settings_path), terminal_languages(host.environ))
    argparse._ = _  # type: ignore[attr-defined]
    arguments = command_first(arguments)
    if (command := arguments[0]) not in ABOUT:
        Parser(prog="usagectl").refuse(_("There is no command “{word}”.").format(word=plain(command)), command, ABOUT)
    options = make_parser(only=command).parse_args(arguments)
    parser = options.parser
    if options.since and options.until and options.since > options.until:
        parser.error(_("--since is after --until"))
    if options.month and options.until:
        parser.error(_("--month and --until cannot be used together"))
    if options.tool and options.service not in (None, options.tool) and getattr(options, "by", None) != ["block"]:
        parser.error(_("--service and --tool name different tools"))
    if options.command == "payers" and bool(options.action) != (options.value is not None):
        parser.error(_("expected: payers set PAYER or payers unset NUMBER"))
    if options.command == "gate" and options.prefer and not options.pick:
        parser.error(_("--prefer needs --pick"))
    if options.command == "gate" and options.mine and options.account:
        parser.error(_("--mine and --account cannot be used together"))
    if options.command == "budget":
        _check_budget(parser, options)
    if options.command == "machines":
        _check_machines(parser, options)
    if options.command == "config":
        given = [word is not None for word in (options.key, options.value)]
        if options.action and given != [True, options.action == "set"]:
            parser.error(_("expected: config set KEY VALUE, config get KEY or config unset KEY"))
    if options.json and not getattr(options, "translated", False):
        use_language("en")
    return options
