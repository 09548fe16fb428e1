"""Makes payer rules from what the logs show. Tools' settings and the user's own rules outrank these."""

import os
from collections.abc import Iterable, Mapping

from aiusagebar.collect.keys import FIRST_KEY
from aiusagebar.model.payers import API, OWN_PROVIDER, UNKNOWN, Evidence, PayerRule
from aiusagebar.services.registry import SERVICES
from aiusagebar.store import payers, sources
from aiusagebar.store.accounts import account_id, first_folder
from aiusagebar.store.sql import Db
from aiusagebar.tools.registry import TOOLS
from aiusagebar.tools.vendors import PAIRED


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
            rule = PayerRule(source, provider, _payer_by_provider(db, tool, folder, provider), Evidence.PROVIDER)
        payers.add(db, rule)


def _payer_by_provider(db: Db, tool: str, folder: str, provider: str) -> int:
    payer = TOOLS[tool].payer_of(provider) if tool in TOOLS else UNKNOWN
    if isinstance(payer, int):
        return payer
    if not SERVICES[payer].is_subscription:
        return API
    if not os.path.isabs(folder):  # another machine's calls may be another account's
        return UNKNOWN
    return account_id(db, payer, first_folder(db, payer) or FIRST_KEY)


def add_proxy_rules(db: Db, providers: set[tuple[int, str]]) -> None:
    """Gives these providers' calls to the plan: their replies carry its limit windows, so they are proxies for it."""
    known = {(rule.source, rule.provider) for rule in payers.rules(db) if rule.evidence is Evidence.PLAN_WINDOWS}
    for source, provider in sorted(providers - known):
        if account := usual_accounts(db, [source]).get(source):
            payers.add(db, PayerRule(source, provider, account, Evidence.PLAN_WINDOWS))
