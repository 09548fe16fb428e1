"""The form of status line input that the tools share."""

from typing import Annotated

from msgspec import Meta, Raw, Struct

from aiusagebar.services.replies import try_decode


class Caller(Struct, frozen=True):
    """The session whose status line is being drawn."""

    session: str | None = None
    cost: float | None = None  # in dollars, as the tool counts it


class _Input(Struct):
    session_id: str | None = None
    cost: Raw = Raw()


class _Cost(Struct):
    total_cost_usd: Annotated[float, Meta(ge=0, le=1e9)] | None = None


def read_caller(content: bytes) -> Caller:
    given = try_decode(content, _Input) or _Input()
    return Caller(given.session_id, (try_decode(given.cost, _Cost) or _Cost()).total_cost_usd)
