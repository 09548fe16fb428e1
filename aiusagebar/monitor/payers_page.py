"""Gathers what the Payers page of the settings shows."""

from msgspec import Struct

from aiusagebar.model.accounts import Account
from aiusagebar.model.payers import PayerRow
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.filters import Filters, resolve
from aiusagebar.monitor.names import names_for_app, shown_account
from aiusagebar.monitor.payers import payer_rows


class Payers(Struct, frozen=True):
    rows: list[PayerRow]
    accounts: list[Account]  # that a correction can name


def payers_page(monitor: Monitor) -> Payers:
    names = names_for_app(monitor)
    rows = payer_rows(monitor, resolve(monitor, Filters(), names))
    return Payers(rows, [shown_account(each, names.hide) for each in monitor.accounts(past=True)])
