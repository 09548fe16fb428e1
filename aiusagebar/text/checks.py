"""The doctor's findings in words."""

from collections.abc import Sequence

from aiusagebar.model.checks import Area, Check, Health
from aiusagebar.model.problems import Code
from aiusagebar.text.language import _, ngettext

MARKS = {Health.OK: "✓", Health.NOTE: "–", Health.PROBLEM: "✗"}


def check_name(check: Check) -> str:
    area = {
        Area.SETTINGS: _("Settings"), Area.FOLDER: _("Folder"), Area.SIGN_IN: _("Sign-in"), Area.NETWORK: _("Network"),
        Area.CLOCK: _("Clock"), Area.STORE: _("History"), Area.TRAY: _("Tray"), Area.LOGIN: _("Start at login"),
        Area.CONNECTION: _("Connection"), Area.MACHINE: _("Machine"),
        Area.BUDGETS: _("Budgets and holds"),
    }[check.area]  # fmt: skip
    return f"{area} · {check.subject}" if check.subject else area


def summary(checks: Sequence[Check]) -> str:
    count = sum(check.health is Health.PROBLEM for check in checks)
    if not count and any(check.code == Code.BAD_TOOL_SETTINGS for check in checks):
        return _("A tool's settings could not be read; see above. All else is well.")
    if not count:
        return _("Nothing is wrong.")
    return ngettext("{count} problem was found.", "{count} problems were found.", count).format(count=count)
