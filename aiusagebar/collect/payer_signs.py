"""Makes dated payer rules from what the tools' settings and sign-ins show at present."""

import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from msgspec.structs import replace

from aiusagebar.collect.keys import FIRST_KEY, by_account, find_keys, may_read_keys, turned_on
from aiusagebar.model.accounts import Account
from aiusagebar.model.keys import GLOBAL, Key, KeyPlace
from aiusagebar.model.payers import API, OUTSIDE_PLAN, OWN_PROVIDER, Evidence, PayerRule, PayerSign
from aiusagebar.model.sources import Source
from aiusagebar.model.time import LATEST, MINUTE
from aiusagebar.services.registry import SERVICES
from aiusagebar.settings.schema import Settings
from aiusagebar.store import payers, readings
from aiusagebar.store.accounts import account_id
from aiusagebar.store.database import Store
from aiusagebar.store.sql import Db
from aiusagebar.system.files import stamp_of
from aiusagebar.system.host import Host
from aiusagebar.tools.registry import TOOLS

_READING_LAG = MINUTE  # a call can be logged a little before the reading that came with it


class PayerChecks:
    """Updates the payer rules during one scan. `pairs` has each source that has a usual account, with that account."""

    def __init__(
        self,
        store: Store,
        host: Host,
        settings: Settings,
        sources: Sequence[Source],
        pairs: Sequence[tuple[Account, Source]],
    ) -> None:
        self._store, self._host, self._settings, self._sources, self._pairs = store, host, settings, sources, pairs
        self._turned_on = turned_on(settings)

    def before_logs(self) -> None:
        """Checks the tools with no usual account. With their rules in place, new calls are summed only once."""
        paired = {source.id for _, source in self._pairs}
        for source in self._sources:
            if source.id not in paired:
                self._check_settings(source, None)

    def after_logs(self) -> None:
        """Checks the tools that have a usual account, since their logs can show when the plan last paid."""
        for account, source in self._pairs:
            self._check_variables(source)
            self._check_settings(source, account)

    def _check_variables(self, source: Source) -> None:
        """Adds rules for what environment variables show. It ends none, since most processes lack the variables."""
        for sign in TOOLS[source.tool.id].payer_signs_in_variables(source, self._host):
            if not _rules(self._store.db, source, Evidence.VARIABLES, sign.provider):
                payer, _ = self._payer(self._store.db, source, sign)
                if payer != API:
                    with self._store.writing() as db:
                        payers.add(db, PayerRule(source.id, sign.provider, payer, Evidence.VARIABLES, sign.detail))

    def _check_settings(self, source: Source, account: Account | None) -> None:
        """Begins and ends rules where the tool's settings have changed who pays."""
        store, tool = self._store, TOOLS[source.tool.id]
        may_read_sign_in = account.live if account else may_read_keys(source, self._settings)
        files = tool.payer_files(source, self._host, may_read_sign_in)
        last_stamp, checked_at = payers.last_check(store.db, source.id)
        if not files and last_stamp and account and tool.logs_limits:
            _end_by_readings(store, source, account, checked_at)
        if not files or (stamp := self._stamp(files, account)) == last_stamp:
            return
        try:
            signs = {sign.provider: sign for sign in tool.payer_signs(source, self._host)}
        except OSError:  # the next scan tries again
            return
        with store.writing() as db:
            payers.note_check(db, source.id, stamp, self._host.now())
            current = {rule.provider for rule in _rules(db, source, Evidence.SETTINGS) if rule.until == LATEST}
            for provider in sorted({*signs, *current}):
                usual = account if provider == OWN_PROVIDER else None
                self._update_rules(db, source, provider, signs.get(provider), usual, files, checked_at)

    def _stamp(self, files: list[str], account: Account | None) -> int:
        """Returns a number that changes with the tool's files, and with all else that decides its keys' accounts."""
        others = [] if account else [each for each, _ in self._pairs]
        files = [*files, *(SERVICES[each.vendor.id].sign_in_file(each, self._host) for each in others)]
        names = [*self._turned_on, *(readings.sign_in_of(self._store.db, each.id) for each in others)]
        return (sum(map(stamp_of, files)) + zlib.crc32(" ".join(names).encode(errors="replace"))) % 2**63

    def _update_rules(
        self,
        db: Db,
        source: Source,
        provider: str,
        sign: PayerSign | None,
        usual: Account | None,
        files: list[str],
        checked_at: int,
    ) -> None:
        """Updates one provider's rules to match its sign. `usual` pays for it where no rule says otherwise."""
        now, tool, earliest = self._host.now(), TOOLS[source.tool.id], checked_at
        seen = _rules(db, source, Evidence.SETTINGS, provider)
        current = next((rule for rule in seen if rule.until == LATEST), None)
        if sign is None:
            changed_at = min((at for file in files if (at := _modified_at(file)) > checked_at), default=now)
            if usual and tool.logs_limits:  # a token's refresh changes the file again
                changed_at = min(changed_at, _plan_paid_from(db, usual, checked_at) or now)
        else:
            payer, identity = self._payer(db, source, sign)
            if current and _still_holds(current, sign, identity):
                is_known = identity or not current.identity or API in (payer, current.payer)
                if is_known and (payer, identity) != (current.payer, current.identity):
                    payers.redirect(db, current, payer, identity)
                return
            if checked_at and not (tool.has_usual_service or sign.has_plan_sign_in):
                # A token's renewal also changes the file's time, so the rule starts after the last stored call.
                earliest = seen[-1].since if seen else 0
                changed_at = payers.last_call_at(db, source.id, provider) + 1
            else:
                changed_at = _in_force_since(db, sign, usual, tool.logs_limits, not (checked_at or seen))
        changed_at = min(max(changed_at, earliest), now)
        if current:
            payers.end(db, current, changed_at)
        if sign:
            rule = PayerRule(source.id, provider, payer, Evidence.SETTINGS, sign.detail, changed_at)
            payers.add(db, replace(rule, service=_service(sign), identity=identity))

    def _payer(self, db: Db, source: Source, sign: PayerSign) -> tuple[int, str]:
        """Returns the payer, and the identity of the key. Keys are told apart only once their service is on."""
        if isinstance(service := sign.payer, int):
            return service, ""
        if not sign.uses_windows:
            return account_id(db, service, OUTSIDE_PLAN), ""
        if service in self._turned_on:
            keys = [key for key in self._keys if key.place.service == service]
        elif not SERVICES[service].is_subscription:
            return API, ""
        else:
            place = KeyPlace(service, GLOBAL, "", sign.file, sign.entry or "", source.tool.id, source.folder)
            keys = [Key(place, identity=sign.identity)]
        usual = [account for account, _ in self._pairs if account.vendor.id == service]
        for folder, group in by_account(db, self._host, service, keys, usual).items():
            for key in group:
                if (key.place.folder, key.place.file, key.place.entry) == (source.folder, sign.file, sign.entry):
                    return account_id(db, service, folder), key.identity
        return account_id(db, service, usual[0].folder if usual else FIRST_KEY), ""

    @cached_property
    def _keys(self) -> list[Key]:
        return find_keys(self._turned_on, self._sources, self._settings, self._host)


def _service(sign: PayerSign) -> str:
    return sign.payer if isinstance(sign.payer, str) else ""


def _still_holds(rule: PayerRule, sign: PayerSign, identity: str) -> bool:
    """Tells whether the sign is the one that the rule was made from. An identity that is not known may be any."""
    if (rule.detail, rule.service) != (sign.detail, _service(sign)):
        return False
    return len({rule.identity, identity} - {""}) < 2 if rule.service else rule.payer == sign.payer


def _rules(db: Db, source: Source, evidence: Evidence, provider: str | None = None) -> list[PayerRule]:
    own = (rule for rule in payers.rules(db) if (rule.source, rule.evidence) == (source.id, evidence))
    return [rule for rule in own if provider in (None, rule.provider)]


def _end_by_readings(store: Store, source: Source, account: Account, checked_at: int) -> None:
    """Ends a source's settings rules once its logs show the plan's windows again, for when its sign-in is not read."""
    for rule in _rules(store.db, source, Evidence.SETTINGS, OWN_PROVIDER):
        if rule.until == LATEST and (since := _plan_paid_from(store.db, account, checked_at)):
            with store.writing() as db:
                payers.end(db, rule, since)


def _plan_paid_from(db: Db, account: Account, checked_at: int) -> int | None:
    """Returns when the plan first paid after the last check, judging by its readings; None if there are none."""
    first = readings.first_reading_at(db, account.id, checked_at)
    return first and max(checked_at, first - _READING_LAG)


def _in_force_since(db: Db, sign: PayerSign, usual: Account | None, logs_limits: bool, is_first_check: bool) -> int:
    """Returns when a sign began to apply. It covers the past only where nothing shows that the plan paid then."""
    last_reading_at = readings.last_reading_at(db, usual.id) if usual else 0
    if logs_limits and last_reading_at:
        return last_reading_at + 1
    if is_first_check and not (sign.has_plan_sign_in or last_reading_at):
        return 0
    return _modified_at(sign.file) if sign.saved_at is None else sign.saved_at


def _modified_at(file: str) -> int:
    with suppress(OSError):
        return os.stat(file).st_mtime_ns // 1_000_000
    return 0
