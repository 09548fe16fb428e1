"""The export and import commands."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from aiusagebar.cli.context import Context
from aiusagebar.model.export import Detail, Imported
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.monitor import exchange
from aiusagebar.monitor.machines.report import live_report
from aiusagebar.text.language import _, ngettext
from aiusagebar.text.safe import plain


def export(context: Context) -> None:
    options = context.options
    detail = Detail.REDACTED if options.redact else Detail.NO_TITLES if options.no_titles else Detail.FULL
    context.refresh(None)
    live = live_report(context.monitor, redact=detail is not Detail.FULL)
    exchange.write_export(context.monitor, sys.stdout.buffer, options.cursor, detail, live)


def import_(context: Context) -> int:
    with _opened(context.options.file) as stream:
        result = exchange.merge_export(context.monitor, stream)
        has_more = result.is_complete and bool(stream.read(100).strip())
    name = context.names().key("machine", result.machine.name) if result.machine else None
    if context.options.json:
        context.print_json(_as_json(context, result, name))
    elif name:
        words = _("Merged from {machine}: threads {threads:,}, calls {calls:,}, readings {readings:,}.")
        print(words.format(machine=plain(name), threads=result.threads, calls=result.calls, readings=result.readings))
    if result.problem:
        context.warn_of(result.problem)
    if result.has_gap:
        context.warn(_("This export continues one that has not been imported. Import that too, or a whole export."))
    if result.skipped:
        words = ngettext(
            "{count} record is of a kind that this version does not know. Update AIUsageBar, and import it again.",
            "{count} records are of kinds that this version does not know. Update AIUsageBar, and import them again.",
            result.skipped,
        )
        context.warn(words.format(count=result.skipped))
    if has_more:
        context.warn(_("What follows the end of the export was not read. Import one export at a time."))
    return 1 if result.problem or has_more else 0


@contextmanager
def _opened(typed: str) -> Iterator[IO[bytes]]:
    if typed == "-":
        yield sys.stdin.buffer
        return
    path = os.path.abspath(os.path.expanduser(typed))
    try:
        file = open(path, "rb")  # noqa: SIM115
    except OSError as error:
        raise ProblemError(Code.EXPORT_UNREADABLE, error.strerror or "", path) from None
    with file:
        yield file


def _as_json(context: Context, result: Imported, name: str | None) -> dict[str, object]:
    machine, problem = result.machine, result.problem
    return {
        "machine": name, "machine_id": machine and machine.id, "next_cursor": machine and machine.cursor,
        "complete": result.is_complete, "whole": result.is_whole, "gap": result.has_gap,
        "threads": result.threads, "calls": result.calls, "readings": result.readings, "skipped": result.skipped,
        "problem": problem and {"code": problem.code, "message": context.explain(problem)},
    }  # fmt: skip
