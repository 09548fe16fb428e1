"""Each command's flags, added by a function of its name. Scripts depend on them: add freely, rename nothing."""

import argparse

from aiusagebar.cli import values
from aiusagebar.cli.parser import Once, Parser
from aiusagebar.text.language import _
from aiusagebar.tools.vendors import PAIRED


def status(sub: Parser) -> None:
    sub.add_json()
    sub.add_accounts()
    sub.add_argument("--offline", action="store_true", help=_("send no request"))


def refresh(sub: Parser) -> None:
    sub.add_json()
    sub.add_accounts()
    sub.add_argument("--due", action="store_true", help=_("ask only where a poll is due"))
    # Hidden flags for the app: read every log again, print progress on stderr, and retry sign-ins that had failed.
    sub.add_argument("--rescan", action="store_true", help=argparse.SUPPRESS)
    sub.add_argument("--progress-lines", action="store_true", help=argparse.SUPPRESS)
    sub.add_argument("--looking", action="store_true", help=argparse.SUPPRESS)
    sub.add_argument("--logs-only", action="store_true", help=argparse.SUPPRESS)  # until the welcome page is answered
    sub.add_argument("--polls-only", action="store_true", help=argparse.SUPPRESS)  # the app has read the logs itself


def report(sub: Parser) -> None:
    sub.add_json(or_csv=True)
    sub.add_scope()
    about = _("what a row is (default: day): {names}; or several, as in repo,model").format(
        names=", ".join(values.GROUPINGS)
    )
    sub.add_argument(
        "--by",
        type=values.read_groupings,
        choices=sub.offered(values.GROUPINGS),
        default="day",
        metavar="ROW",
        help=about,
    )


def agents(sub: Parser) -> None:
    sub.add_json()
    sub.add_scope()
    sub.add_argument("session", nargs="?", metavar="SESSION", help=_("a session's id, or the start of it"))
    sub.add_argument("--watch", action="store_true", help=_("keep the list live, until Ctrl-C"))


def history(sub: Parser) -> None:
    sub.add_json(or_csv=True)
    sub.add_scope()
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


def why(sub: Parser) -> None:
    sub.add_json()
    sub.add_accounts()
    sub.add_argument("--window", metavar="LABEL", help=_("such as 5h or Weekly (default: the fullest in the bar)"))
    sub.add_argument(
        "--back", type=values.read_number(0, 10**6), default=0, metavar="N", help=_("the Nth window before the latest")
    )
    sub.add_argument("--by", choices=["repo", "machine"], help=_("how to group the sessions (default: repo)"))
    sub.add_argument("--machine", metavar="NAME", help=_("only this machine"))
    sub.add_argument("--offline", action="store_true", help=_("send no request"))


def plan(sub: Parser) -> None:
    sub.add_json()
    sub.add_accounts()
    sub.add_period()


def advise(sub: Parser) -> None:
    sub.add_json()
    sub.add_scope()
    which = sub.add_mutually_exclusive_group()
    about = _("hide this piece of advice, or all of one rule")
    which.add_argument("--dismiss", action=Once, type=values.read_advice_id, metavar="ID", help=about)
    which.add_argument("--restore", action=Once, type=values.read_advice_id, metavar="ID", help=_("show it again"))
    which.add_argument("--for-app", help=argparse.SUPPRESS)  # the window's dates and filters, as JSON


def payers(sub: Parser) -> None:
    sub.add_json()
    sub.add_scope(["machine"])
    sub.add_argument(
        "action", nargs="?", choices=["set", "unset"], help=_("with none, list them for the whole history")
    )
    about = _("for set: api, unknown, SERVICE or SERVICE/ACCOUNT; for unset: the correction's number")
    sub.add_argument("value", nargs="?", metavar="PAYER", help=about)
    sub.add_argument(
        "--provider", metavar="NAME", help=_("for set: the calls through this provider, not the tool's own")
    )


def gate(sub: Parser) -> None:
    sub.add_json()
    sub.add_accounts()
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


def statusline(sub: Parser) -> None:
    about = _("add the binding window, the reset, this session's cost and how many others need you")
    sub.add_argument("--full", action="store_true", help=about)
    sub.add_argument("--then", metavar="COMMAND", help=_("also run this status line command"))
    sub.add_argument("--account", metavar="NAME", help=_("the account that the figures belong to"))


def mcp(sub: Parser) -> None:
    sub.add_redact()


def connect(sub: Parser, takes_all: bool = False) -> None:
    sub.add_json()
    which = sub.add_mutually_exclusive_group()
    about = _("with none, show what is connected")
    which.add_argument("tool", nargs="?", choices=PAIRED, type=values.read_service, help=about)
    if takes_all:
        which.add_argument("--all", action="store_true", help=_("every tool"))
    sub.add_argument("--account", metavar="NAME", help=_("only this account"))
    sub.add_argument("--mcp", action="store_true", help=_("the MCP server, in place of the status line and hooks"))
    sub.add_argument("--dry-run", action="store_true", help=_("only show the change"))
    sub.add_argument("--yes", action="store_true", help=_("do not ask first"))
    sub.add_redact()


def disconnect(sub: Parser) -> None:
    connect(sub, takes_all=True)


def hold(sub: Parser) -> None:
    sub.add_json()
    sub.add_argument("id", metavar="ID", help=_("a session's or a child's id, or the start of it"))
    sub.add_argument(
        "--here", action="store_true", help=argparse.SUPPRESS
    )  # sent by another machine: do not forward it


release = stop = hold


def focus(sub: Parser) -> None:
    sub.add_json()
    sub.add_argument("id", metavar="ID", help=_("a session's or a child's id, or the start of it"))
    sub.add_redact()
    sub.add_argument("--attach", action="store_true", help=_("show its tmux pane in this terminal"))


def resume(sub: Parser) -> None:
    sub.add_json()
    sub.add_argument("id", metavar="ID", help=_("a session's or a child's id, or the start of it"))
    sub.add_redact()
    sub.add_argument("--print", action="store_true", help=_("only print the command"))


def budget(sub: Parser) -> None:
    sub.add_json()
    sub.add_argument("action", nargs="?", choices=["set", "list", "remove"], default="list")
    sub.add_argument("name", nargs="?", metavar="NAME")
    sub.add_redact()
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
    narrow = sub.add_filters()
    narrow.add_argument("--account", metavar="NAME", help=_("only this account"))
    narrow.add_argument("--except-repo", action="append", default=[], metavar="REPO", help=_("all but this repo"))


def machines(sub: Parser) -> None:
    sub.add_json()
    sub.add_argument("action", nargs="?", choices=["add", "list", "sync", "remove"], default="list")
    sub.add_argument("name", nargs="?", metavar="NAME")
    sub.add_redact()
    way = sub.add_mutually_exclusive_group()
    way.add_argument("--ssh", action=Once, metavar="HOST", help=_("for add: reach it with your own ssh"))
    about = _("for add: reach it with a command that starts its usagectl")
    way.add_argument("--command", action=Once, dest="their_command", metavar="COMMAND", help=about)
    way.add_argument("--folder", action=Once, metavar="DIR", help=_("for add: meet in a folder that is kept in step"))
    sub.add_argument("--titles", action="store_true", help=_("with --folder: also write sessions' titles to it"))
    sub.add_argument("--due", action="store_true", help=_("for sync: only where one is due, and print nothing"))
    fate = sub.add_mutually_exclusive_group()
    fate.add_argument("--keep-history", action="store_const", const=True, help=_("for remove: keep its history"))
    about = _("for remove: erase its history")
    fate.add_argument("--erase-history", action="store_const", const=False, dest="keep_history", help=about)


def calibrate(sub: Parser) -> None:
    sub.add_json()
    sub.add_accounts()
    sub.add_argument(
        "--days", type=values.read_number(1, 18_000), default=30, metavar="N", help=_("the last N days (default: 30)")
    )


def config(sub: Parser) -> None:
    sub.add_json()
    sub.add_argument("action", nargs="?", choices=["get", "set", "unset"], help=_("with none, show all the settings"))
    sub.add_argument("key", nargs="?", metavar="KEY", help=_("such as alerts.thresholds"))
    sub.add_argument("value", nargs="?", metavar="VALUE")


def debug(sub: Parser) -> None:
    sub.add_json()
    sub.add_accounts()
    sub.add_argument("--dedup", action="store_true", help=_("also count records before and after de-duplication"))


def prices(sub: Parser) -> None:
    sub.add_json()
    sub.add_argument("action", nargs="?", choices=["update"], help=_("fetch the newest list from genai-prices"))


def doctor(sub: Parser) -> None:
    sub.add_json()
    sub.add_redact()
    sub.add_argument("--offline", action="store_true", help=_("send no request"))
    sub.add_argument("--translated", action="store_true", help=argparse.SUPPRESS)  # for the app: translate the JSON


def backup(sub: Parser) -> None:
    sub.add_json()
    sub.add_file()


def restore(sub: Parser) -> None:
    sub.add_json()
    sub.add_file()


def export(sub: Parser) -> None:
    sub.add_json()
    sub.add_argument("--cursor", help=_("only what is new since the export that ended with this"))
    sub.add_argument("--no-titles", action="store_true", help=_("leave out the sessions' titles"))
    sub.add_argument("--redact", action="store_true", help=_("leave out titles, folders, repos, branches and names"))


def import_(sub: Parser) -> None:
    sub.add_json()
    sub.add_file()


def reset(sub: Parser) -> None:
    sub.add_json()
    sub.add_argument("--erase", action="store_true", help=_("also erase the history"))
    sub.add_argument("--yes", action="store_true", help=_("do not ask first"))


def autostart(sub: Parser) -> None:
    sub.add_json()
    sub.add_argument("action", choices=["on", "off", "status"])


def completion(sub: Parser) -> None:
    sub.add_json()
    sub.add_argument("shell", choices=["bash", "zsh", "fish"])
