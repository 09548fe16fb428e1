"""Reads the list of components that vendors' status pages publish."""

from msgspec import Raw, Struct

from aiusagebar.model.outages import Health, PageReading, StatusPage
from aiusagebar.services.replies import decode, short_name, try_decode

PATH = "/api/v2/components.json"
_BEST_FIRST = list(Health)


class _Component(Struct):
    id: str
    name: str | None = None
    status: object = None

    @property
    def health(self) -> Health:
        return next((each for each in Health if each == self.status), Health.UNKNOWN)


class _Reply(Struct):
    components: list[Raw]


def read_page(content: bytes, page: StatusPage, now: int) -> PageReading:
    """Returns the worst state of the watched components. It is unknown if the page lists none of them."""
    listed = (try_decode(each, _Component) for each in decode(content, _Reply).components)
    watched = {each.id: each for each in listed if each and each.id in page.components}.values()
    worst = max((each.health for each in watched), key=_BEST_FIRST.index, default=Health.UNKNOWN)
    affected = tuple(short_name(each.name or each.id) for each in watched if each.health is not Health.OPERATIONAL)
    return PageReading(page.host, worst, affected, now)
