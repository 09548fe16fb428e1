"""The commands, grouped by task as --help lists them. Scripts depend on these names: add freely, rename nothing."""

import keyword
from collections.abc import Sequence

from aiusagebar.text.language import N_

# Under each heading, a command's name, the module that has a function of that name, and what the command does.
GROUPS = {
    N_("Start here"): (
        ("status", "limits", N_("show the limits (the default command)")),
        ("why", "why", N_("show where a window's percentage went")),
        ("report", "report", N_("show tokens and list-price cost")),
        ("agents", "agents", N_("show what parents and children are doing")),
        ("connect", "connect", N_("add the status line and hooks to a tool's settings")),
        ("doctor", "doctor", N_("check the set-up, and say what to do")),
    ),
    N_("Spend less"): (
        ("advise", "advise", N_("show what to change, and what it would save")),
        ("plan", "plan", N_("show whether each account is on the right plan")),
        ("history", "agents", N_("show where the hours went")),
        ("budget", "control", N_("warn, hold or stop agents that spend too much")),
    ),
    N_("Steer a session"): (
        ("focus", "go_to", N_("go to the terminal in which a session runs")),
        ("resume", "go_to", N_("resume a session here, in its own folder and account")),
        ("hold", "control", N_("pause a session or one child at its next tool call")),
        ("release", "control", N_("let a held session or child go on")),
        ("stop", "control", N_("end the turn of a session or one child at its next tool call")),
    ),
    N_("For scripts and agents"): (
        ("gate", "gate", N_("exit 0 if there is room to start, 1 if not, 3 if unknown")),
        ("refresh", "limits", N_("read the logs and ask for the limits now")),
        ("statusline", "statusline", N_("be the status line of a coding agent")),
        ("mcp", "mcp", N_("be an MCP server that tells an agent its limits and use")),
    ),
    N_("Other machines"): (
        ("machines", "machines", N_("see the use and the agents of your other machines here")),
        ("export", "exchange", N_("write this machine's history for another to import")),
        ("import", "exchange", N_("merge another machine's export; - reads standard input")),
    ),
    N_("Change the set-up"): (
        ("config", "config", N_("show or change the settings")),
        ("autostart", "autostart", N_("start the app at login")),
        ("completion", "completion", N_("print a shell's completion script")),
        ("disconnect", "connect", N_("take the status line and hooks out of a tool's settings")),
        ("payers", "payers", N_("show who is taken to pay for what, or correct it")),
        ("prices", "prices", N_("show which price list is in force, or fetch the newest")),
        ("calibrate", "upkeep", N_("set the estimate's baselines from past peaks")),
    ),
    N_("Back up and repair"): (
        ("backup", "backups", N_("copy the history into a file; safe while the app runs")),
        ("restore", "backups", N_("check a backup, and put it in the history's place")),
        ("reset", "upkeep", N_("stop showing the last limit figures, and read all logs again")),
        ("debug", "upkeep", N_("show folders, scan figures and polls; never a token")),
    ),
}
MODULES = {name: module for group in GROUPS.values() for name, module, _about in group}
ABOUT = {name: about for group in GROUPS.values() for name, _module, about in group}

ABOUT_THE_PROGRAM = ("-h", "--help", "--version")
_SHARED_FLAGS = ("--json", "--redact", "--service", "--account")


def function_name(command: str) -> str:
    return f"{command}_" if keyword.iskeyword(command) else command


def command_first(arguments: Sequence[str]) -> list[str]:
    """Moves the command to the front. It may be left out, or come after the flags that all commands share."""
    if arguments and arguments[0] in ("help", "version"):  # accepted as commands too, as in git
        return [*arguments[1:2], "--help"] if arguments[0] == "help" else ["--version"]
    shared = 0
    while shared < len(arguments) and arguments[shared].partition("=")[0] in _SHARED_FLAGS:
        shared += 2 if arguments[shared] in ("--service", "--account") else 1
    flags, rest = arguments[:shared], arguments[shared:]
    if rest and (not rest[0].startswith("-") or rest[0] in ABOUT_THE_PROGRAM):
        return [rest[0], *flags, *rest[1:]]
    return ["status", *arguments]
