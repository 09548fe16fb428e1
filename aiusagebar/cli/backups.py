"""The backup and restore commands."""

import os

from aiusagebar.cli.context import Context
from aiusagebar.monitor import backups
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain


def _file(context: Context) -> str:
    return os.path.abspath(os.path.expanduser(str(context.options.file)))


def backup(context: Context) -> None:
    if context.monitor.settings_problem is None:
        context.scan()
    path = backups.back_up(context.monitor, _file(context))
    if context.options.json:
        context.print_json({"path": path, "bytes": os.path.getsize(path)})
    else:
        print(_("The history is backed up in {path}.").format(path=plain(context.host.shorten(path))))


def restore(context: Context) -> None:
    kept = backups.restore(context.monitor, _file(context))
    if context.monitor.settings_problem is None:
        context.scan()
    if context.options.json:
        context.print_json({"path": _file(context), "replaced": kept})
    else:
        words = _("The history was restored, and topped up from the logs. The one that it replaced is kept as {path}.")
        print(words.format(path=plain(context.host.shorten(kept))))
