"""The price list in force: genai-prices' own table, or a newer one that the user has fetched."""

import os
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from aiusagebar import __version__
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.settings.schema import Price, Settings
from aiusagebar.system.files import read_small, replace_text, stamp_of
from aiusagebar.system.host import Host

if TYPE_CHECKING:
    from genai_prices.data_snapshot import DataSnapshot

_LARGEST_TABLE = 16 << 20


class PriceList(Struct, frozen=True):
    own: dict[str, Price]  # the user's prices, which come first
    package: str  # genai-prices' name and version
    fetched_file: str

    @property
    def version(self) -> str:
        """A text that changes whenever any rate may have changed."""
        parts = [__version__, self.package, stamp_of(self.fetched_file), self.own]
        return msgspec.json.encode(parts, order="sorted").decode()

    def activate(self) -> None:
        """Makes genai-prices use the fetched table, if there is one that can be read."""
        from genai_prices.data_snapshot import set_custom_snapshot

        set_custom_snapshot(None)
        with suppress(OSError, ProblemError):
            set_custom_snapshot(_parse(read_small(self.fetched_file, _LARGEST_TABLE)))


def price_list(host: Host, settings: Settings) -> PriceList:
    # Asking the package or importlib.metadata for its version would cost more than a report.
    spec = find_spec("genai_prices")
    packages = os.path.dirname(os.path.dirname(spec.origin)) if spec and spec.origin else "."
    package = max((name for name in os.listdir(packages) if name.startswith("genai_prices-")), default="genai_prices")
    package = package.removesuffix(".dist-info")
    # The file's name has the package's version, so that an update, whose own table may be newer, ignores it.
    return PriceList(settings.prices, package, os.path.join(host.data_dir, f"{package}.json"))


def fetch_newest(host: Host, prices: PriceList) -> None:
    """Downloads genai-prices' newest table, and keeps it once it has been understood."""
    from genai_prices.update_prices import DEFAULT_UPDATE_URL

    from aiusagebar.collect.http import download

    content = download(host, DEFAULT_UPDATE_URL, _LARGEST_TABLE)
    _parse(content)
    replace_text(prices.fetched_file, content.decode())


def _parse(content: bytes) -> "DataSnapshot":
    """Parses a price table. genai-prices 0.4 does that only in its own download, which ignores our proxy settings."""
    import json

    from genai_prices.data_snapshot import DataSnapshot
    from genai_prices.types import _providers_from_raw
    from genai_prices.units import UnitRegistry, _get_registry

    try:
        table = json.loads(content.decode())
        units, listed = (
            (_get_registry(), table) if isinstance(table, list) else (UnitRegistry(table["units"]), table["providers"])
        )
        providers = _providers_from_raw(listed, units)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        providers = []
    if not any(provider.models for provider in providers):
        raise ProblemError(Code.BAD_PRICE_TABLE)
    return DataSnapshot(providers, from_auto_update=True, _registry=units)
