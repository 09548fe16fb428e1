"""Makes the rules of who paid from what logs and tools' settings show. The user's own rules outrank these."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress

from aiusagebar.model.accounts import Account
from aiusagebar.model.payers import API, OWN_PROVIDER, UNKNOWN, Evidence, PayerRule, PayerSign
from aiusagebar.model.sources import Source
from aiusagebar.model.time import LATEST, MINUTE
from aiusagebar.store import payers, readings, sources
from aiusagebar.store.accounts import account_id
from aiusagebar.store.database import Store
from aiusagebar.store.sql import Db
from aiusagebar.system.files import stamp_of
from aiusagebar.system.host import Host
from aiusagebar.tools.registry import TOOLS
from aiusagebar.tools.vendors import PAIRED

_READING_LAG = MINUTE  # a call can be logged a little before the reading that came with it


def usual_accounts(db: Db, source_ids: Iterable[int]) -> dict[int, int]:
    """Returns, for each source, the account of its tool's usual service that has the same folder."""
    known = sources.tools_and_folders(db)
    return {source: account_id(db, *known[source]) for source in source_ids if _has_account(known, source)}


def _has_account(known: Mapping[int, tuple[str, str]], source: int) -> bool:
    return source in known and known[source][0] in PAIRED


def add_default_rules(db: Db, providers: set[tuple[int, str]]) -> None:
    """Makes sure that some rule covers every call of these sources and providers."""
    defaults = (Evidence.USUAL, Evidence.PROVIDER)
    missing = providers - {(rule.source, rule.provider) for rule in payers.rules(db) if rule.evidence in defaults}
    known = sources.tools_and_folders(db) if missing else {}
    for source, provider in sorted(missing):
        tool, folder = known.get(source, ("", ""))
        if provider == OWN_PROVIDER and _has_account(known, source):
            rule = PayerRule(source, provider, account_id(db, tool, folder), Evidence.USUAL)
        else:
            is_billed = tool in TOOLS and provider in TOOLS[tool].billed_providers
            rule = PayerRule(source, provider, API if is_billed else UNKNOWN, Evidence.PROVIDER)
        payers.add(db, rule)


def add_proxy_rules(db: Db, providers: set[tuple[int, str]]) -> None:
    """Gives these providers' calls to the plan: their replies carry its limit windows, so they are proxies for it."""
    known = {(rule.source, rule.provider) for rule in payers.rules(db) if rule.evidence is Evidence.PLAN_WINDOWS}
    for source, provider in sorted(providers - known):
        if account := usual_accounts(db, [source]).get(source):
            payers.add(db, PayerRule(source, provider, account, Evidence.PLAN_WINDOWS))


def check_settings(store: Store, host: Host, source: Source, account: Account) -> None:
    """Begins or ends a rule when the tool's settings have changed who pays for its own calls."""
    tool, now = TOOLS[source.tool.id], host.now()
    files = tool.payer_files(source, host, may_read_sign_in=account.live)
    stamp, (last_stamp, checked_at) = sum(map(stamp_of, files)), payers.last_check(store.db, source.id)
    if not files and last_stamp and tool.logs_limits:
        _end_by_readings(store, source, account, checked_at)
    if not files or stamp == last_stamp:
        return
    sign = tool.payer_sign(files)
    with store.writing() as db:
        payers.note_check(db, source.id, stamp, now)
        seen, current = _rules_from_settings(db, source)
        if (current and (current.payer, current.detail)) == (sign and (sign.payer, sign.detail)):
            return
        if sign is None:
            changed_at = min((at for file in files if (at := _modified_at(file)) > checked_at), default=now)
            if tool.logs_limits:  # a token's refresh changes the file again
                changed_at = min(changed_at, _plan_paid_from(db, account, checked_at) or now)
        else:
            changed_at = _in_force_since(db, sign, account, tool.logs_limits, is_first_check=not (checked_at or seen))
        changed_at = min(max(changed_at, checked_at), now)
        if current:
            payers.end(db, current, changed_at)
        if sign:
            payers.add(db, PayerRule(source.id, OWN_PROVIDER, sign.payer, Evidence.SETTINGS, sign.detail, changed_at))


def _rules_from_settings(db: Db, source: Source) -> tuple[list[PayerRule], PayerRule | None]:
    """Returns all of them, and the one that has not ended."""
    seen = [rule for rule in payers.rules(db) if rule.source == source.id and rule.evidence is Evidence.SETTINGS]
    return seen, next((rule for rule in seen if rule.until == LATEST), None)


def _end_by_readings(store: Store, source: Source, account: Account, checked_at: int) -> None:
    """The sign-in may no longer be read, but logs with the plan's windows show that the plan pays again."""
    _, current = _rules_from_settings(store.db, source)
    if current and (since := _plan_paid_from(store.db, account, checked_at)):
        with store.writing() as db:
            payers.end(db, current, since)


def _plan_paid_from(db: Db, account: Account, checked_at: int) -> int | None:
    first = readings.first_reading_at(db, account.id, checked_at)
    return first and max(checked_at, first - _READING_LAG)


def _in_force_since(db: Db, sign: PayerSign, account: Account, logs_limits: bool, is_first_check: bool) -> int:
    """Settings tell of the present. They speak for the past only where nothing shows that the plan paid then."""
    last_reading_at = readings.last_reading_at(db, account.id)
    if logs_limits and last_reading_at:
        return last_reading_at + 1
    if is_first_check and not (sign.has_plan_sign_in or last_reading_at):
        return 0
    return _modified_at(sign.file)


def _modified_at(file: str) -> int:
    with suppress(OSError):
        return os.stat(file).st_mtime_ns // 1_000_000
    return 0
