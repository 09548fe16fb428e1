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
from aiusagebar.monitor import setup
from aiusagebar.monitor.core import PAIRED
from aiusagebar.monitor.doctor.patient import Patient
from aiusagebar.monitor.limits import is_stood_in_for, logs_not_understood
from aiusagebar.monitor.offers import offers, without_key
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
# What a vendor has said of a sign-in, which reading it again cannot show.
_VERDICTS = (Code.REJECTED, Code.FORBIDDEN, Code.NO_SCOPE, Code.REPLY_CHANGED)


def check_folders(patient: Patient) -> Iterator[Check]:
    monitor = patient.monitor
    in_use = {account.id for account in monitor.accounts()}
    for account, source in monitor.configured():
        if account.id in in_use:
            yield from _check_source(patient, account, source)
    others = [source for source in monitor.local_sources() if source.tool.id not in PAIRED]
    for source in others:  # named as an account would be
        yield from _check_source(patient, Account(source.tool, source.name, source.folder, None, id=source.id), source)
    if not (in_use or others):
        yield Check(Area.FOLDER, Health.PROBLEM, nothing_found(), code="nothing_found")
    for found in setup.other_folders(patient.host, monitor.settings):
        name, folder = ("NAME", "FOLDER") if patient.hide else (found.name, found.folder)
        setting = f"services.{found.vendor.id}.accounts.{name}.folder"
        words = _("{path} is not read. To add it: {command}").format(
            path=patient.path(found.folder, _("Another folder")),
            command=shlex.join(["usagectl", "config", "set", setting, folder]),
        )
        yield Check(Area.FOLDER, Health.NOTE, plain(words), found.vendor.name, "folder_not_read")


def _check_source(patient: Patient, account: Account, source: Source) -> Iterator[Check]:
    monitor, tool = patient.monitor, TOOLS[source.tool.id]
    walk = Walk(tool, patient.host.now())
    count = sum(len(each.logs) for each in walk.trees([*tool.log_roots(source, patient.host), *source.log_folders]))
    problems = monitor.folder_problems(source) + [Problem(Code.LOG_UNREADABLE, path=each) for each in walk.unlisted]
    faults = logs.faults(monitor.store.db, [source.id])
    problems += [
        Problem(Code(each.problem), path=each.path) for each in faults if each.problem and os.path.lexists(each.path)
    ]
    if logs_not_understood(monitor, source):
        problems.insert(0, Problem(Code.LOGS_CHANGED))
    yield from (patient.problem(Area.FOLDER, problem, account) for problem in problems[:_MOST_FAULTS])
    if problems:
        return
    path, name = patient.path(source.folder, _("The folder")), patient.name(account)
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


def check_sign_ins(patient: Patient) -> Iterator[Check]:
    monitor = patient.monitor
    if monitor.settings_problem:  # the file may forbid it
        yield Check(Area.SIGN_IN, Health.NOTE, _("No sign-in is read until the settings are understood."))
        return
    accounts = monitor.accounts()
    for account in accounts:
        if not account.live:
            live = monitor.settings.service(account.vendor.id).live
            problem = Problem(Code.NEEDS_CONSENT if live is None else Code.SIGNED_OUT if live else Code.POLLING_OFF)
            yield patient.problem(Area.SIGN_IN, problem, account, Health.NOTE)
        elif fault := _sign_in_fault(patient, account):
            is_meant = fault.code is Code.API_KEY or (
                fault.code is Code.SIGNED_OUT and is_stood_in_for(monitor, account, accounts)
            )
            yield patient.problem(Area.SIGN_IN, fault, account, Health.NOTE if is_meant else Health.PROBLEM)
        else:
            yield Check(Area.SIGN_IN, Health.OK, _("It is signed in."), patient.name(account))
    for offer in offers(monitor):
        yield Check(Area.SIGN_IN, Health.NOTE, in_full(offer), offer.vendor.name, "key_found")
    for vendor in without_key(monitor):
        yield Check(Area.SIGN_IN, Health.PROBLEM, no_key(vendor), vendor.name, Code.SIGNED_OUT)


def _sign_in_fault(patient: Patient, account: Account) -> Problem | None:
    state = poll_state(patient.monitor.store.db, account.id)
    try:
        sign_in = read_sign_in(account, patient.host, SignInContext(state))
    except ProblemError as error:
        return error.problem
    if sign_in.expires_at is not None and sign_in.expires_at <= patient.host.now():
        return Problem(Code.EXPIRED)
    if sign_in.fault:
        return Problem(sign_in.fault)
    is_unchanged = state.sign_in_stamp == stamp_of(sign_in_file(account, patient.host))
    return state.problem if is_unchanged and state.problem and state.problem.code in _VERDICTS else None
