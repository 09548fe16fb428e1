"""Offers the services for which a key is found. Finding one sends nothing, and changes no other view."""

from collections.abc import Collection

from aiusagebar.collect.keys import find_keys, signed_in_as, turned_on
from aiusagebar.model.accounts import Vendor
from aiusagebar.model.keys import KeyPlace
from aiusagebar.model.offers import Offer
from aiusagebar.monitor.core import Monitor
from aiusagebar.services.base import KeyService
from aiusagebar.services.registry import SERVICES
from aiusagebar.settings.schema import ServiceSettings


def offers(monitor: Monitor, service: str | None = None) -> list[Offer]:
    """Returns the unanswered offers. Once a service's offer is answered, its keys are no longer searched for here."""
    unanswered = [name for name in SERVICES if _answer(monitor.settings.service(name)) is None]
    return _found(monitor, [name for name in unanswered if service in (None, name)])


def all_offers(monitor: Monitor) -> list[Offer]:
    """Returns every offer, answered or not, for a page on which the user can change their mind."""
    return _found(monitor, list(SERVICES))


def without_key(monitor: Monitor, service: str | None = None) -> list[Vendor]:
    """Returns the services that the user has turned on, and for which no key is found."""
    wanted = [name for name in turned_on(monitor.settings) if service in (None, name)]
    in_use = {account.vendor.id for account in monitor.accounts()} if wanted else set()
    return [SERVICES[name].vendor for name in wanted if name not in in_use and isinstance(SERVICES[name], KeyService)]


def accept(monitor: Monitor, service: str) -> None:
    """Lets the service be polled with the keys that are found for it."""
    monitor.change_settings({("services", service, "enabled"): True, ("services", service, "live"): True})


def decline(monitor: Monitor, service: str) -> None:
    """Takes back any acceptance and ends the offer. A sign-in in the service's own tool is polled as by default."""
    was_accepted = monitor.settings.service(service).live
    monitor.change_settings(
        {("services", service, "offer"): False, **({("services", service, "live"): None} if was_accepted else {})}
    )


def _answer(settings: ServiceSettings) -> bool | None:
    """Returns whether the user has accepted the service's offer, or None if they have not answered."""
    if not settings.enabled:
        return False
    return settings.live if settings.live is not None or settings.offer else False


def _found(monitor: Monitor, services: Collection[str]) -> list[Offer]:
    if monitor.settings_problem or not services:  # the file may forbid it
        return []
    keys, found = find_keys(services, monitor.local_sources(), monitor.settings, monitor.host), []
    for name in dict.fromkeys(name for name in services for key in keys if key.place.service == name):
        own = [account for account, _ in monitor.configured() if account.vendor.id == name]
        known = {who for account in own if (who := signed_in_as(monitor.store.db, monitor.host, account))}
        places = [
            key.place for key in keys if key.place.service == name and not (known and key.identity in {*known, ""})
        ]
        if places:
            holders = tuple(dict.fromkeys(place.holder for place in places))
            servers = tuple(dict.fromkeys(_server(place) for place in places))
            found.append(Offer(SERVICES[name].vendor, holders, servers, _answer(monitor.settings.service(name))))
    return found


def _server(place: KeyPlace) -> str:
    service = SERVICES[place.service]
    return service.hosts[place.region] if isinstance(service, KeyService) else service.api_host
