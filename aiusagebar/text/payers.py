"""Payers, and the evidence for them, in words."""

from collections.abc import Mapping

from aiusagebar.model.accounts import DEFAULT_ACCOUNT, Vendor
from aiusagebar.model.payers import API, OTHER_PROVIDER, OUTSIDE_PLAN, PAYER_KEYS, Evidence, PayerRow
from aiusagebar.model.time import Zone
from aiusagebar.text import formats
from aiusagebar.text.language import _, ngettext
from aiusagebar.text.safe import plain


def payer_name(key: str, vendors: Mapping[str, Vendor]) -> str:
    if key in vendors:
        return _("{service} plan").format(service=vendors[key].name)
    return _("API, billed by use") if key == PAYER_KEYS[API] else _("Unknown payer")


def payer_of(row: PayerRow) -> str:
    if row.account and row.account.folder == OUTSIDE_PLAN:
        return _("{service}, outside the plan's limits").format(service=row.account.vendor.name)
    return plain(_("{service} plan").format(service=row.account.title)) if row.account else payer_name(row.payer, {})


def source_name(row: PayerRow, vendors: Mapping[str, Vendor]) -> str:
    product = vendors[row.tool].product
    return plain(product if row.source_name == DEFAULT_ACCOUNT else f"{product}·{row.source_name}")


def calls(row: PayerRow) -> str:
    count = row.usage.calls
    return ngettext("{count} call", "{count} calls", count).format(count=formats.number(count))


def period(row: PayerRow, zone: Zone) -> str:
    """Returns the days for which a rule holds; nothing if it always does."""
    return formats.day_range(row.since, row.until, zone)


def corrected(row: PayerRow, moved: int, zone: Zone) -> str:
    """Says what a new correction has done, and how to undo it."""
    words = ngettext("{count} call moved to {payer} ({days}).", "{count} calls moved to {payer} ({days}).", moved)
    done = words.format(
        count=formats.number(moved), payer=payer_of(row), days=period(row, zone) or _("the whole history")
    )
    return done + "\n" + _("To undo it: {command}").format(command=f"usagectl payers unset {row.rule.id}")


def evidence(row: PayerRow) -> str:
    rule, provider = row.rule, plain(row.provider)
    if rule.evidence is Evidence.USER:
        words = _("your correction {number}, for {provider}") if provider else _("your correction {number}")
    elif rule.evidence is Evidence.PROVIDER and rule.provider == OTHER_PROVIDER:
        words = _("the logs show another vendor's model (provider “{provider}”)")
    else:
        words = {
            Evidence.USUAL: _("no sign of another payer"),
            Evidence.PROVIDER: _("the logs show the provider “{provider}”"),
            Evidence.VARIABLES: _("{setting} was seen in the environment, for the provider “{provider}”"),
            Evidence.SETTINGS: _("the tool's {setting} tells who pays for the provider “{provider}”")
            if provider
            else _("{setting} was seen in the tool's settings"),
            Evidence.PLAN_WINDOWS: _("the provider “{provider}” reports the plan's limits"),
        }[rule.evidence]
    return words.format(number=rule.id, provider=provider, setting=rule.detail)
