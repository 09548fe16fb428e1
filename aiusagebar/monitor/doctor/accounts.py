"""Checks each account's folders and sign-in."""

import os
import shlex
from collections.abc import Iterator

from aiusagebar.collect.sign_ins import read_sign_in, sign_in_file
from aiusagebar.collect.walk import Walk
from aiusagebar.model.accounts import Account
from aiusagebar.model.checks import Area, Check, Health
from aiusagebar.model.problems import Code, Problem, ProblemError
from aiusagebar.model.sources import Source
from aiusagebar.monitor.core import PAIRED
from aiusagebar.monitor.doctor.context import CheckContext
from aiusagebar.monitor.limits import logs_not_understood, uses_another_accounts_key
from aiusagebar.monitor.offers import offers, without_key
from aiusagebar.monitor.other_folders import other_folders
from aiusagebar.services.base import SignInContext
from aiusagebar.store import logs
from aiusagebar.store.polls import poll_state
from aiusagebar.system.files import stamp_of
from aiusagebar.text import formats
from aiusagebar.text.language import _
from aiusagebar.text.limits import nothing_found
from aiusagebar.text.offers import in_full, no_key
from aiusagebar.text.safe import plain
from aiusagebar.tools.registry import TOOLS

_MOST_FAULTS = 3
# Only a poll can find these problems; reading the sign-in cannot.
_VENDOR_REJECTIONS = (Code.REJECTED, Code.FORBIDDEN, Code.NO_SCOPE, Code.REPLY_CHANGED)


def check_folders(context: CheckContext) -> Iterator[Check]:
    monitor = context.monitor
    in_use = {account.id for account in monitor.accounts()}
    for account, source in monitor.configured():
        if account.id in in_use:
            yield from _check_source(context, account, source)
    others = [source for source in monitor.local_sources() if source.tool.id not in PAIRED]
    for source in others:  # named as an account would be
        yield from _check_source(context, Account(source.tool, source.name, source.folder, None, id=source.id), source)
    if not (in_use or others):
        yield Check(Area.FOLDER, Health.PROBLEM, nothing_found(), code="nothing_found")
    for found in other_folders(context.host, monitor.settings):
        name, folder = ("NAME", "FOLDER") if context.hide else (found.name, found.folder)
        setting = f"services.{found.vendor.id}.accounts.{name}.folder"
        words = _("{path} is not read. To add it: {command}").format(
            path=context.path(found.folder, _("Another folder")),
            command=shlex.join(["usagectl", "config", "set", setting, folder]),
        )
        yield Check(Area.FOLDER, Health.NOTE, plain(words), found.vendor.name, "folder_not_read")


def _check_source(context: CheckContext, account: Account, source: Source) -> Iterator[Check]:
    monitor, tool = context.monitor, TOOLS[source.tool.id]
    walk = Walk(tool, context.host.now())
    count = sum(len(each.logs) for each in walk.trees([*tool.log_roots(source, context.host), *source.log_folders]))
    problems = monitor.folder_problems(source) + [Problem(Code.LOG_UNREADABLE, path=each) for each in walk.unlisted]
    faults = logs.faults(monitor.store.db, [source.id])
    problems += [
        Problem(Code(each.problem), path=each.path) for each in faults if each.problem and os.path.lexists(each.path)
    ]
    if logs_not_understood(monitor, source):
        problems.insert(0, Problem(Code.LOGS_CHANGED))
    yield from (context.problem(Area.FOLDER, problem, account) for problem in problems[:_MOST_FAULTS])
    if problems:
        return
    path, name = context.path(source.folder, _("The folder")), context.name(account)
    if os.path.isdir(source.folder):
        words = _("{path} can be read (logs: {count}).").format(path=path, count=formats.number(count))
        yield Check(Area.FOLDER, Health.OK, words, name)
    elif source.folder_as_set:
        words = _("{path} does not exist, but {variable} names it. Correct that variable or unset it.")
        yield Check(
            Area.FOLDER,
            Health.PROBLEM,
            words.format(path=path, variable=tool.folder_variable),
            name,
            Code.FOLDER_MISSING,
        )
    else:
        words = _("{path} does not exist (logs elsewhere: {count}).").format(path=path, count=formats.number(count))
        yield Check(Area.FOLDER, Health.NOTE, words, name)


def check_sign_ins(context: CheckContext) -> Iterator[Check]:
    monitor = context.monitor
    if monitor.settings_problem:  # the file may forbid it
        yield Check(Area.SIGN_IN, Health.NOTE, _("No sign-in is read until the settings are understood."))
        return
    accounts = monitor.accounts()
    for account in accounts:
        if not account.live:
            live = monitor.settings.service(account.vendor.id).live
            problem = Problem(Code.NEEDS_CONSENT if live is None else Code.SIGNED_OUT if live else Code.POLLING_OFF)
            yield context.problem(Area.SIGN_IN, problem, account, Health.NOTE)
        elif fault := _sign_in_fault(context, account):
            is_intended = fault.code is Code.API_KEY or (
                fault.code is Code.SIGNED_OUT and uses_another_accounts_key(monitor, account, accounts)
            )
            yield context.problem(Area.SIGN_IN, fault, account, Health.NOTE if is_intended else Health.PROBLEM)
        else:
            yield Check(Area.SIGN_IN, Health.OK, _("It is signed in."), context.name(account))
    for offer in offers(monitor):
        yield Check(Area.SIGN_IN, Health.NOTE, in_full(offer), offer.vendor.name, "key_found")
    for vendor in without_key(monitor):
        yield Check(Area.SIGN_IN, Health.PROBLEM, no_key(vendor), vendor.name, Code.SIGNED_OUT)


def _sign_in_fault(context: CheckContext, account: Account) -> Problem | None:
    state = poll_state(context.monitor.store.db, account.id)
    try:
        sign_in = read_sign_in(account, context.host, SignInContext(state))
    except ProblemError as error:
        return error.problem
    if sign_in.expires_at is not None and sign_in.expires_at <= context.host.now():
        return Problem(Code.EXPIRED)
    if sign_in.fault:
        return Problem(sign_in.fault)
    is_unchanged = state.sign_in_stamp == stamp_of(sign_in_file(account, context.host))
    return state.problem if is_unchanged and state.problem and state.problem.code in _VENDOR_REJECTIONS else None
