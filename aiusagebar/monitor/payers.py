"""Lists who pays for which calls and on what evidence, and saves the user's corrections."""

from msgspec.structs import replace

from aiusagebar.collect.derive import update_outdated
from aiusagebar.collect.keys import FIRST_KEY
from aiusagebar.model.accounts import DEFAULT_ACCOUNT
from aiusagebar.model.payers import OWN_PROVIDER, PAYER_KEYS, UNKNOWN, Evidence, PayerRow, PayerRule
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.sources import Source
from aiusagebar.model.time import LATEST, Period
from aiusagebar.model.usage import Usage
from aiusagebar.monitor.core import PAIRED, VENDORS, Monitor
from aiusagebar.monitor.filters import Scope, payer_keys
from aiusagebar.monitor.names import Names, shown_account
from aiusagebar.services.registry import SERVICES
from aiusagebar.store import payers, usage
from aiusagebar.store.accounts import account_id


def payer_rows(monitor: Monitor, scope: Scope) -> list[PayerRow]:
    """Returns the rules that decide calls in the scope, plus the period's rules from the user or current settings."""
    sources, names = {each.id: each for each in scope.sources}, scope.names
    accounts = {each.id: shown_account(each, names.hide) for each in monitor.accounts(past=True)}
    with monitor.store.reading() as db:
        sums = {rule: each for (rule,), each in usage.grouped(db, scope.query, ["rule"])}
        extents, rules = usage.extents_by_rule(db, scope.query), payers.rules(db)
    rows, keys, period = [], payer_keys(monitor), scope.query.period
    # One setting can make a rule for each provider. Only those that have calls are listed.
    covered = {replace(rule, provider=OWN_PROVIDER, id=0, since=0) for rule in rules if rule.id in sums}
    for rule in rules:
        is_present_setting = rule.evidence is Evidence.SETTINGS and rule.until == LATEST and not rule.provider
        in_force = rule.evidence is Evidence.USER or (
            is_present_setting and replace(rule, id=0, since=0) not in covered
        )
        in_period = rule.since < period.end and rule.until > period.start
        if rule.source in sources and (rule.id in sums or (in_force and in_period)):
            source, account = sources[rule.source], accounts.get(rule.payer)
            rows.append(
                PayerRow(
                    rule,
                    source.tool.id,
                    names.key("account", source.name),
                    names.key("machine", source.machine),
                    rule.provider and names.key("provider", rule.provider),
                    keys.get(rule.payer, PAYER_KEYS[UNKNOWN]),
                    account,
                    sums.get(rule.id, Usage()),
                    extents.get(rule.id),
                )
            )
    return sorted(rows, key=lambda row: (list(sources).index(row.rule.source), row.rule.provider, row.rule.since))


def only_source(scope: Scope, own_machine: str) -> Source:
    """Returns the source that a correction is for: the one in scope, or else its tool's default one on this machine."""
    if own := [each for each in scope.sources if each.machine == own_machine]:
        scope = replace(scope, sources=own)
    if len(machines := tuple(dict.fromkeys(scope.names.key("machine", each.machine) for each in scope.sources))) > 1:
        raise ProblemError(Code.NEEDS_FLAG, "--machine", nearest=machines)
    tools = list(dict.fromkeys(each.tool.id for each in scope.sources))
    if len(tools) > 1:
        raise ProblemError(Code.NEEDS_FLAG, "--tool", nearest=tuple(tools))
    usual = scope.sources if len(scope.sources) == 1 else [e for e in scope.sources if e.name == DEFAULT_ACCOUNT]
    if len(usual) != 1:
        names = tuple(scope.names.key("account", each.name) for each in scope.sources)
        raise ProblemError(Code.NEEDS_FLAG, "--account", nearest=names)
    return usual[0]


def find_payer(monitor: Monitor, typed: str, source: Source, hide: bool) -> int:
    """Reads "api", "unknown", a service's id or SERVICE/ACCOUNT. A bare service means the source's own account."""
    known = {key: number for number, key in PAYER_KEYS.items()}
    for account in reversed(monitor.accounts(past=True)):
        known[f"{account.vendor.id}/{shown_account(account, hide).name}"] = account.id
        is_own = (account.vendor.id, account.folder) == (source.tool.id, source.folder)
        is_another_folder = account.vendor.id == source.tool.id and account.has_folder
        if is_own or (account.name == DEFAULT_ACCOUNT and not is_another_folder):
            known[account.vendor.id] = account.id
    if typed.lower() in SERVICES.keys() - {*known, *PAIRED}:  # no key has been found for it yet
        return account_id(monitor.store.db, typed.lower(), FIRST_KEY)
    if (payer := known.get(typed, known.get(typed.lower()))) is None:
        service, _, name = typed.partition("/")
        if name and service.lower() in VENDORS:
            raise ProblemError(Code.NO_SUCH_ACCOUNT, name)
        offered = tuple(sorted(key for key in known if not key.endswith(f"/{DEFAULT_ACCOUNT}")))
        raise ProblemError(Code.NO_MATCH, typed, nearest=offered)
    return payer


def find_provider(monitor: Monitor, typed: str, source: Source, names: Names) -> str:
    """Returns the source's provider that has this name or placeholder."""
    seen = [rule.provider for rule in payers.rules(monitor.store.db) if rule.source == source.id and rule.provider]
    shown = {names.key("provider", each): each for each in seen}
    if typed not in seen and typed not in shown:
        raise ProblemError(Code.NO_MATCH, typed, nearest=tuple(sorted(shown)))
    return str(shown.get(typed, typed))


def calls_paid_by(monitor: Monitor, payer: int) -> int:
    total = usage.total(monitor.store.db, usage.paid_by(payer, Period()))
    return total.calls if total else 0


def correct(monitor: Monitor, source: int, provider: str, payer: int, period: Period) -> int:
    """Gives a source's calls through one provider in a period to a payer, and returns the new rule's id."""
    with monitor.store.writing() as db:
        number = payers.add(db, PayerRule(source, provider, payer, Evidence.USER, "", period.start, period.end))
    update_outdated(monitor.store)
    return number


def undo_correction(monitor: Monitor, number: int | str) -> None:
    with monitor.store.writing() as db:
        own = {str(rule.id): rule for rule in payers.rules(db) if rule.evidence is Evidence.USER}
        if str(number) not in own:
            raise ProblemError(Code.NO_SUCH_RULE, str(number))
        payers.remove(db, own[str(number)])
    update_outdated(monitor.store)
