"""What a vendor's public status page says of a service."""

from enum import StrEnum

from msgspec import Struct


class Health(StrEnum):
    """In the status pages' own words, from best to worst."""

    OPERATIONAL = "operational"
    UNKNOWN = "unknown"  # the page was not read lately, lists none of the components, or uses a new word
    UNDER_MAINTENANCE = "under_maintenance"
    DEGRADED_PERFORMANCE = "degraded_performance"
    PARTIAL_OUTAGE = "partial_outage"
    MAJOR_OUTAGE = "major_outage"


class StatusPage(Struct, frozen=True):
    host: str
    components: tuple[str, ...]  # the ids of those that coding agents depend on; names change
    moves_to: str | None = None  # the one other host to which a redirect is followed


class PageReading(Struct, frozen=True, omit_defaults=True):
    page: str  # its host
    health: Health = Health.UNKNOWN  # of the worst component
    affected: tuple[str, ...] = ()  # the names of those that are not operational
    at: int | None = None  # None if the page has never been read

    @property
    def is_trouble(self) -> bool:
        return self.health not in (Health.OPERATIONAL, Health.UNKNOWN)


class PageState(Struct, frozen=True):
    """All that one check of a status page leaves for the next."""

    reading: PageReading
    attempted_at: int = 0
    wait: int = 0  # until the next check
