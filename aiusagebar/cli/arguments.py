"""The commands and their flags. Scripts depend on these names: add freely, rename nothing."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn, cast

from aiusagebar import __version__
from aiusagebar.cli import values
from aiusagebar.cli.errors import warn
from aiusagebar.model.payers import PAYER_KEYS
from aiusagebar.model.problems import ProblemError
from aiusagebar.services.registry import SERVICES
from aiusagebar.settings.file import SettingsFile
from aiusagebar.system.host import Host
from aiusagebar.text.language import N_, _, terminal_languages, use_language
from aiusagebar.tools.registry import TOOLS
from aiusagebar.tools.vendors import PAIRED, VENDORS

# Each command, and the module that has a function of its name.
COMMANDS = {
    "status": "limits", "refresh": "limits", "report": "report", "agents": "agents", "history": "agents", "why": "why",
    "gate": "gate", "statusline": "statusline", "calibrate": "upkeep", "config": "config", "debug": "upkeep",
    "reset": "upkeep", "autostart": "autostart", "payers": "payers", "prices": "prices", "doctor": "doctor",
    "backup": "backups", "restore": "backups", "connect": "connect", "disconnect": "connect",
    "hold": "control", "release": "control", "stop": "control", "budget": "control",
    "machines": "machines", "focus": "go_to", "resume": "go_to", "export": "exchange", "import": "exchange",
    "plan": "plan", "mcp": "mcp", "advise": "advise",
}  # fmt: skip
_SHARED_FLAGS = ("--json", "--redact", "--service", "--account")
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
N_("%(prog)s: error: %(message)s\n")
N_("unrecognized arguments: %s")
N_("the following arguments are required: %s")
N_("expected one argument")
N_("not allowed with argument %s")
N_("invalid choice: %(value)r (choose from %(choices)s)")


class _Parser(argparse.ArgumentParser):
    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        if message:
            warn(message.rstrip("\n"))
        raise SystemExit(status)


class _Once(argparse.Action):
    """Refuses a second value, which would silently replace the first."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, given: Any, option_string: Any = None) -> None:
        if getattr(namespace, self.dest, None) not in (None, given):
            parser.error(_("{flag} can be given only once").format(flag=option_string))
        setattr(namespace, self.dest, given)


class _Skipped:
    """Stands in for the parser of a command that was not called, and ignores what is added to it."""

    def __getattr__(self, name: str) -> Callable[..., "_Skipped"]:
        return lambda *arguments, **options: self


def make_parser(for_completion: bool = False, only: str | None = None) -> argparse.ArgumentParser:
    """With `only`, it leaves out the other commands, which take a tenth of a short command's time to set up."""
    parser = _Parser(
        prog="usagectl",
        description=_("Limits, tokens and activity of your coding agents."),
        allow_abbrev=False,  # or a new flag could break a script that shortens an old one
    )
    parser.add_argument(
        "--version", action="version", version=f"usagectl {__version__}", help=_("show the version and exit")
    )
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
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(
        name: str,
        about: str,
        *,
        accounts: bool = True,
        period: bool = False,
        json: bool = True,
        csv: bool = False,
        filters: Iterable[str] | None = FILTERS,
    ) -> argparse.ArgumentParser:
        if only not in (None, name):
            return cast(argparse.ArgumentParser, _Skipped())
        sub = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        if json:
            output = sub.add_mutually_exclusive_group()
            output.add_argument("--json", action="store_true", help=_("print JSON, the same in every language"))
            if csv:
                output.add_argument("--csv", action="store_true", help=_("print CSV"))
        if accounts:
            known = list(VENDORS if period and filters is not None else SERVICES)  # in a report it can stand for --tool
            about = _("only this service")
            sub.add_argument("--service", choices=known, type=values.read_service, metavar="SERVICE", help=about)
            sub.add_argument("--account", metavar="NAME", help=_("only this account"))
            sub.add_argument("--redact", action="store_true", help=_("hide folders, titles, names and commands"))
        if period:
            start = sub.add_mutually_exclusive_group()
            start.add_argument(
                "--days", type=values.read_number(1, 18_000), metavar="N", help=_("the last N days (default: 30)")
            )
            start.add_argument("--since", type=values.read_day, metavar="DATE", help=_("from this day"))
            start.add_argument(
                "--month", action=_Once, type=values.read_month, metavar="YYYY-MM", help=_("this calendar month")
            )
            start.add_argument("--all", action="store_true", help=_("the whole history"))
            sub.add_argument("--until", type=values.read_day, metavar="DATE", help=_("up to and including this day"))
        if period and filters is not None:
            add_filters(sub, filters)
        return sub

    def offered(choices: Iterable[str]) -> list[str] | None:
        """Values for a shell to offer. The parser itself accepts more, and checks them later."""
        return list(choices) if for_completion else None

    def add_filters(sub: argparse.ArgumentParser, filters: Iterable[str]) -> Any:
        narrow = sub.add_argument_group(_("filters"))
        narrow.add_argument(
            "--tool", action=_Once, type=values.read_service, choices=offered(TOOLS), help=_("only this tool")
        )
        for flag in filters:
            choices = offered([*SERVICES, *PAYER_KEYS.values()]) if flag == "payer" else None
            narrow.add_argument(
                f"--{flag}", action=_Once, choices=choices, metavar=FILTERS[flag][0], help=_(FILTERS[flag][1])
            )
        return narrow

    def add_file(sub: argparse.ArgumentParser) -> None:
        sub.add_argument("--redact", action="store_true", help=_("hide folders, titles, names and commands"))
        argument = sub.add_argument("file", metavar="FILE")
        if for_completion:
            import shtab

            argument.complete = shtab.FILE  # type: ignore[attr-defined]

    offline = _("send no request")
    command("status", _("show the limits (the default command)")).add_argument(
        "--offline", action="store_true", help=offline
    )

    sub = command("refresh", _("read the logs and ask for the limits now"))
    sub.add_argument("--due", action="store_true", help=_("ask only where a poll is due"))
    # The app's: progress as lines on stderr, every log read again, and a second look at sign-ins that were no good.
    sub.add_argument("--rescan", action="store_true", help=argparse.SUPPRESS)
    sub.add_argument("--progress-lines", action="store_true", help=argparse.SUPPRESS)
    sub.add_argument("--looking", action="store_true", help=argparse.SUPPRESS)
    sub.add_argument("--logs-only", action="store_true", help=argparse.SUPPRESS)  # until the welcome page is answered

    sub = command("report", _("show tokens and list-price cost"), period=True, csv=True)
    about = _("what a row is (default: day): {names}; or several, as in repo,model").format(
        names=", ".join(values.GROUPINGS)
    )
    sub.add_argument(
        "--by", type=values.read_groupings, choices=offered(values.GROUPINGS), default="day", metavar="ROW", help=about
    )

    sub = command("agents", _("show what parents and children are doing"), period=True)
    sub.add_argument("session", nargs="?", metavar="SESSION", help=_("a session's id, or the start of it"))
    sub.add_argument("--watch", action="store_true", help=_("keep the list live, until Ctrl-C"))

    sub = command("history", _("show where the hours went"), period=True, csv=True)
    sub.add_argument("--table", choices=["sessions", "by_parent", "by_child", "totals"], help=_("only this table"))
    sub.add_argument("--no-input-wait", action="store_true", help=_("leave input wait out of the shares"))
    sub.add_argument(
        "--min-sessions",
        type=values.read_number(1, 10**6),
        default=2,
        metavar="N",
        help=_("fewest sessions in a row by parent (default: 2)"),
    )
    sub.add_argument(
        "--min-children",
        type=values.read_number(1, 10**6),
        default=5,
        metavar="N",
        help=_("fewest children in a row by child (default: 5)"),
    )

    sub = command("why", _("show where a window's percentage went"))
    sub.add_argument("--window", metavar="LABEL", help=_("such as 5h or Weekly (default: the fullest in the bar)"))
    sub.add_argument(
        "--back", type=values.read_number(0, 10**6), default=0, metavar="N", help=_("the Nth window before the latest")
    )
    sub.add_argument("--offline", action="store_true", help=offline)

    command("plan", _("show whether each account is on the right plan"), period=True, filters=None)

    sub = command("advise", _("show what to change, and what it would save"), period=True)
    which = sub.add_mutually_exclusive_group()
    about = _("hide this piece of advice, or all of one rule")
    which.add_argument("--dismiss", action=_Once, type=values.read_advice_id, metavar="ID", help=about)
    which.add_argument("--restore", action=_Once, type=values.read_advice_id, metavar="ID", help=_("show it again"))

    sub = command("payers", _("show who is taken to pay for what, or correct it"), period=True, filters=["machine"])
    sub.add_argument(
        "action", nargs="?", choices=["set", "unset"], help=_("with none, list them for the whole history")
    )
    about = _("for set: api, unknown, SERVICE or SERVICE/ACCOUNT; for unset: the correction's number")
    sub.add_argument("value", nargs="?", metavar="PAYER", help=about)
    sub.add_argument(
        "--provider", metavar="NAME", help=_("for set: the calls through this provider, not the tool's own")
    )

    sub = command("gate", _("exit 0 if there is room to start, 1 if not, 3 if unknown"))
    sub.add_argument(
        "--max",
        type=values.read_threshold,
        action="append",
        default=[],
        metavar="[LABEL=]PERCENT",
        help=_("no room at or over this (default: 95); with a label, in that window"),
    )
    sub.add_argument("--window", action="append", default=[], metavar="LABEL", help=_("also look at this window"))
    sub.add_argument("--wait", action="store_true", help=_("wait until there is room"))
    sub.add_argument(
        "--timeout", type=values.read_seconds, metavar="TIME", help=_("wait at most this long: 90, 90s, 30m or 2h")
    )
    sub.add_argument("--mine", action="store_true", help=_("only the account of the tool that runs this command"))
    sub.add_argument("--pick", action="store_true", help=_("print the service with most room"))
    about = _("with --pick: expiring first spends what a reset would take away")
    sub.add_argument("--prefer", choices=["room", "expiring"], help=about)

    sub = command("statusline", _("be the status line of a coding agent"), accounts=False, json=False)
    about = _("add the binding window, the reset, this session's cost and how many others need you")
    sub.add_argument("--full", action="store_true", help=about)
    sub.add_argument("--then", metavar="COMMAND", help=_("also run this status line command"))
    sub.add_argument("--account", metavar="NAME", help=_("the account that the figures belong to"))

    sub = command("mcp", _("be an MCP server that tells an agent its limits and use"), accounts=False, json=False)
    sub.add_argument("--redact", action="store_true", help=_("hide folders, titles, names and commands"))

    for name, about in (
        ("connect", _("add the status line and hooks to a tool's settings")),
        ("disconnect", _("take the status line and hooks out of a tool's settings")),
    ):
        sub = command(name, about, accounts=False)
        which = sub.add_mutually_exclusive_group()
        about = _("with none, show what is connected")
        which.add_argument("tool", nargs="?", choices=PAIRED, type=values.read_service, help=about)
        if name == "disconnect":
            which.add_argument("--all", action="store_true", help=_("every tool"))
        sub.add_argument("--account", metavar="NAME", help=_("only this account"))
        sub.add_argument("--mcp", action="store_true", help=_("the MCP server, in place of the status line and hooks"))
        sub.add_argument("--dry-run", action="store_true", help=_("only show the change"))
        sub.add_argument("--yes", action="store_true", help=_("do not ask first"))
        sub.add_argument("--redact", action="store_true", help=_("hide folders, titles, names and commands"))

    for name, about in (
        ("hold", _("pause a session or one child at its next tool call")),
        ("release", _("let a held session or child go on")),
        ("stop", _("end the turn of a session or one child at its next tool call")),
    ):
        sub = command(name, about, accounts=False)
        sub.add_argument("id", metavar="ID", help=_("a session's or a child's id, or the start of it"))
        sub.add_argument("--here", action="store_true", help=argparse.SUPPRESS)  # another machine's: never pass it on

    for name, about in (
        ("focus", _("go to the terminal in which a session runs")),
        ("resume", _("resume a session here, in its own folder and account")),
    ):
        sub = command(name, about, accounts=False)
        sub.add_argument("id", metavar="ID", help=_("a session's or a child's id, or the start of it"))
        sub.add_argument("--redact", action="store_true", help=_("hide folders, titles, names and commands"))
        if name == "focus":
            sub.add_argument("--attach", action="store_true", help=_("show its tmux pane in this terminal"))
    sub.add_argument("--print", action="store_true", help=_("only print the command"))

    sub = command("budget", _("warn, hold or stop agents that spend too much"), accounts=False)
    sub.add_argument("action", nargs="?", choices=["set", "list", "remove"], default="list")
    sub.add_argument("name", nargs="?", metavar="NAME")
    sub.add_argument("--redact", action="store_true", help=_("hide folders, titles, names and commands"))
    sub.add_argument("--each", choices=["child", "session", "day", "window"], help=_("what the amount is for"))
    amount = sub.add_mutually_exclusive_group()
    amount.add_argument(
        "--usd", type=values.read_amount(1e9), metavar="N", help=_("dollars at list prices, whoever pays")
    )
    amount.add_argument(
        "--points", type=values.read_amount(1e6), metavar="N", help=_("points of the plan's shortest window")
    )
    amount.add_argument(
        "--percent", type=values.read_amount(100), metavar="N", help=_("a level of any account-wide window")
    )
    about = _("what to do on reaching it (default: warn)")
    sub.add_argument("--action", dest="on_reaching", choices=["warn", "hold", "stop"], default="warn", help=about)
    narrow = add_filters(sub, FILTERS)
    narrow.add_argument("--account", metavar="NAME", help=_("only this account"))
    narrow.add_argument("--except-repo", action="append", default=[], metavar="REPO", help=_("all but this repo"))

    sub = command("machines", _("see the use and the agents of your other machines here"), accounts=False)
    sub.add_argument("action", nargs="?", choices=["add", "list", "sync", "remove"], default="list")
    sub.add_argument("name", nargs="?", metavar="NAME")
    sub.add_argument("--redact", action="store_true", help=_("hide folders, titles, names and commands"))
    way = sub.add_mutually_exclusive_group()
    way.add_argument("--ssh", action=_Once, metavar="HOST", help=_("for add: reach it with your own ssh"))
    about = _("for add: reach it with a command that starts its usagectl")
    way.add_argument("--command", action=_Once, dest="their_command", metavar="COMMAND", help=about)
    way.add_argument("--folder", action=_Once, metavar="DIR", help=_("for add: meet in a folder that is kept in step"))
    sub.add_argument("--titles", action="store_true", help=_("with --folder: also write sessions' titles to it"))
    sub.add_argument("--due", action="store_true", help=_("for sync: only where one is due, and print nothing"))
    fate = sub.add_mutually_exclusive_group()
    fate.add_argument("--keep-history", action="store_const", const=True, help=_("for remove: keep its history"))
    about = _("for remove: erase its history")
    fate.add_argument("--erase-history", action="store_const", const=False, dest="keep_history", help=about)

    sub = command("calibrate", _("set the estimate's baselines from past peaks"))
    sub.add_argument(
        "--days", type=values.read_number(1, 18_000), default=30, metavar="N", help=_("the last N days (default: 30)")
    )

    sub = command("config", _("show or change the settings"), accounts=False)
    sub.add_argument("action", nargs="?", choices=["get", "set", "unset"], help=_("with none, show all the settings"))
    sub.add_argument("key", nargs="?", metavar="KEY", help=_("such as alerts.thresholds"))
    sub.add_argument("value", nargs="?", metavar="VALUE")

    sub = command("debug", _("show folders, scan figures and polls; never a token"))
    sub.add_argument("--dedup", action="store_true", help=_("also count records before and after de-duplication"))

    sub = command("prices", _("show which price list is in force, or fetch the newest"), accounts=False)
    sub.add_argument("action", nargs="?", choices=["update"], help=_("fetch the newest list from genai-prices"))

    sub = command(
        "doctor", _("check folders, sign-ins, network, clock and history, and say what to do"), accounts=False
    )
    sub.add_argument("--redact", action="store_true", help=_("hide folders, titles, names and commands"))
    sub.add_argument("--offline", action="store_true", help=offline)
    sub.add_argument("--translated", action="store_true", help=argparse.SUPPRESS)  # the app's: JSON in its language

    sub = command("backup", _("copy the history into a file; safe while the app runs"), accounts=False)
    add_file(sub)

    sub = command("restore", _("check a backup, and put it in the history's place"), accounts=False)
    add_file(sub)

    sub = command("export", _("write this machine's history as JSON Lines, for another to import"), accounts=False)
    sub.add_argument("--cursor", help=_("only what is new since the export that ended with this"))
    sub.add_argument("--no-titles", action="store_true", help=_("leave out the sessions' titles"))
    sub.add_argument("--redact", action="store_true", help=_("leave out titles, folders, repos, branches and names"))

    sub = command("import", _("merge another machine's export; - reads standard input"), accounts=False)
    add_file(sub)

    sub = command("reset", _("stop showing the last limit figures, and read all logs again"), accounts=False)
    sub.add_argument("--erase", action="store_true", help=_("also erase the history"))
    sub.add_argument("--yes", action="store_true", help=_("do not ask first"))

    sub = command("autostart", _("start the app at login"), accounts=False)
    sub.add_argument("action", choices=["on", "off", "status"])

    sub = command("completion", _("print a shell's completion script"), accounts=False)
    sub.add_argument("shell", choices=["bash", "zsh", "fish"])
    return parser


def command_first(arguments: Sequence[str]) -> list[str]:
    """The command may be left out, or come after the flags that all commands share."""
    shared = 0
    while shared < len(arguments) and arguments[shared].partition("=")[0] in _SHARED_FLAGS:
        shared += 2 if arguments[shared] in ("--service", "--account") else 1
    flags, rest = arguments[:shared], arguments[shared:]
    if rest and (not rest[0].startswith("-") or rest[0] in ("-h", "--help", "--version")):
        return [rest[0], *flags, *rest[1:]]
    return ["status", *arguments]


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


def _language(host: Host) -> str:
    try:
        return SettingsFile(host.settings_path, tuple(VENDORS)).load().language
    except ProblemError:  # the command will tell of it
        return "system"


def parse(arguments: Sequence[str], host: Host) -> argparse.Namespace:
    """Also sets the language, in which help and mistakes are worded too."""
    use_language(_language(host), terminal_languages(host.environ))
    argparse._ = _  # type: ignore[attr-defined]
    arguments = command_first(arguments)
    parser = make_parser(only=arguments[0] if arguments[0] in COMMANDS else None)
    options = parser.parse_args(arguments)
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
