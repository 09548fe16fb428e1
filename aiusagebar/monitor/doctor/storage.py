"""Checks the product's own files: the store and the settings."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from aiusagebar.model.checks import Area, Check, Health
from aiusagebar.model.problems import Code, Problem
from aiusagebar.model.query import Query
from aiusagebar.model.time import SECOND
from aiusagebar.monitor.doctor.context import CheckContext
from aiusagebar.store import backups, usage
from aiusagebar.store.database import SCAN_PATIENCE_SECONDS
from aiusagebar.store.sql import get_meta
from aiusagebar.text import formats
from aiusagebar.text.language import _

_LEAST_FREE_BYTES = 1 << 20


def check_store(context: CheckContext) -> Iterator[Check]:
    store, path = context.monitor.store, context.host.store_path
    problems = list({each.code: each for each in (*store.examine(), *_unwritable(path))}.values())
    if pid := context.stuck_holder("scan", SCAN_PATIENCE_SECONDS - 1):
        problems.append(Problem(Code.SCAN_STUCK, str(pid)))
    yield from (context.problem(Area.STORE, problem) for problem in problems)
    if problems:
        return
    if not os.path.exists(path):
        yield Check(Area.STORE, Health.OK, _("There is none yet; the first scan makes it."))
        return
    total, copies = usage.total(store.db, Query()), backups.daily_backups(path)
    words = _("{path} is whole (calls: {calls}).").format(
        path=context.path(path, _("The file")), calls=formats.number(total.calls if total else 0)
    )
    if copies:
        time = formats.date_and_time(round(copies[0].stat().st_mtime * SECOND), context.host.zone)
        words += " " + _("It was last backed up on {time}.").format(time=time)
    yield Check(Area.STORE, Health.OK, words if copies else words + " " + _("It has no backup yet."))
    if (kept := get_meta(store.db, "set_aside")) and os.path.exists(kept):
        yield context.problem(Area.STORE, Problem(Code.STORE_SET_ASIDE, path=kept), health=Health.NOTE)


def _unwritable(store: str) -> list[Problem]:
    folder = next(each for each in Path(store).parents if each.exists())
    if shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
        return [Problem(Code.DISK_FULL, path=str(folder))]
    locked = [each for each in (str(folder), store) if os.path.exists(each) and not os.access(each, os.W_OK)]
    return [Problem(Code.CANNOT_WRITE, "read-only", each) for each in locked[:1]]


def check_settings(context: CheckContext) -> Iterator[Check]:
    path = context.host.settings_path
    if mistake := context.monitor.settings_problem:
        yield context.problem(Area.SETTINGS, mistake)
    elif os.path.exists(path):
        yield Check(Area.SETTINGS, Health.OK, _("{path} is understood.").format(path=context.path(path, _("The file"))))
    else:
        yield Check(Area.SETTINGS, Health.OK, _("There is no settings file, so the defaults apply."))
