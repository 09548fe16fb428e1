"""The backup and restore commands."""

import os

from aiusagebar.cli.context import Context
from aiusagebar.monitor import backups
from aiusagebar.text.language import _, ngettext
from aiusagebar.text.safe import plain


def _file(context: Context) -> str:
    typed = str(context.options.file)
    return os.path.abspath(os.path.expanduser(typed)) + os.sep * typed.endswith(("/", os.sep))


def _shown(context: Context, path: str) -> str:
    return "…" if context.options.redact else plain(context.host.shorten(path))


def _exact(context: Context, path: str) -> str | None:
    return None if context.options.redact else path


def backup(context: Context) -> None:
    if context.monitor.settings_problem is None:
        context.scan()
    path = backups.back_up(context.monitor, _file(context))
    if context.options.json:
        context.print_json({"path": _exact(context, path), "bytes": os.path.getsize(path)})
    else:
        print(_("The history is backed up in {path}.").format(path=_shown(context, path)))


def restore(context: Context) -> None:
    kept = backups.restore(context.monitor, _file(context))
    lost = backups.lost_corrections(context.monitor, kept)
    if context.monitor.settings_problem is None:
        context.scan()
    if context.options.json:
        paths = {"path": _exact(context, _file(context)), "replaced": _exact(context, kept)}
        context.print_json(paths | {"lost_corrections": lost})
    else:
        words = _("The history was restored, and topped up from the logs. The one that it replaced is kept as {path}.")
        print(words.format(path=_shown(context, kept)))
    if lost:
        words = ngettext(
            "{count} payer correction made since the backup is gone. usagectl payers shows what is left.",
            "{count} payer corrections made since the backup are gone. usagectl payers shows what is left.",
            lost,
        )
        context.warn(words.format(count=lost))
