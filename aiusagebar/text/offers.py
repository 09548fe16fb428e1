"""Offers of further services, in words."""

from aiusagebar.model.accounts import Vendor
from aiusagebar.model.offers import Offer
from aiusagebar.text.language import _


def found_in(offer: Offer) -> str:
    return _("Found in {places}").format(places=", ".join(offer.holders))


def what_is_sent(offer: Offer) -> str:
    return _("To show its limits, the key goes to {servers} and nowhere else.").format(servers=", ".join(offer.servers))


def command(offer: Offer) -> str:
    return f"usagectl config set services.{offer.vendor.id}.live true"


def in_full(offer: Offer) -> str:
    """Returns what was found and how to accept it, for a terminal."""
    words = _("A key or sign-in was found in {places}. To ask {servers} for its limits: {command}")
    return words.format(places=", ".join(offer.holders), servers=", ".join(offer.servers), command=command(offer))


def no_key(vendor: Vendor) -> str:
    words = _("No key or sign-in for {company} was found. A key in a variable is seen only where it is set.")
    return words.format(company=vendor.name)


def no_plan() -> str:
    return _("No plan with limits is being metered. Your tools' tokens and cost are in the reports.")


def how_to_decline() -> str:
    return _("To hide an offer: {command}").format(command="usagectl config set services.NAME.offer false")
