"""Reports which price list is in use and which models it lacks, and fetches a newer one."""

import os

from msgspec import Struct

from aiusagebar.collect.price_list import fetch_newest, price_list
from aiusagebar.model.time import SECOND
from aiusagebar.monitor import usage
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.filters import Filters, resolve
from aiusagebar.monitor.names import Names


class PricesView(Struct, frozen=True):
    package: str
    fetched_at: int | None  # of the table that replaces the package's own
    guessed: list[str]  # models in the history that are priced like a related model
    unpriced: list[str]


def prices_view(monitor: Monitor) -> PricesView:
    prices = price_list(monitor.host, monitor.settings)
    rows = usage.report(monitor, resolve(monitor, Filters(), Names(monitor, hide=False)), ["model"])
    return PricesView(
        prices.package.replace("_", "-", 1),
        round(os.path.getmtime(prices.fetched_file) * SECOND) if os.path.exists(prices.fetched_file) else None,
        [row.key for row in rows if row.key and row.usage.approximate_calls],
        [row.key for row in rows if row.key and row.usage.unpriced_calls],
    )


def update_prices(monitor: Monitor) -> None:
    """Downloads the newest price list. The next scan reprices the whole history with it."""
    fetch_newest(monitor.host, price_list(monitor.host, monitor.settings))
