"""Which calls and sessions a question is about."""

import unicodedata

from msgspec import Struct

from aiusagebar.model.time import Period

MAIN_AGENT = "main"  # stands for a session's own thread among the types of children


class Query(Struct, frozen=True, kw_only=True):
    """The period and every filter, as exact values. None lets everything pass."""

    period: Period = Period()
    sources: tuple[int, ...] | None = None
    payers: tuple[int, ...] | None = None
    models: tuple[str, ...] | None = None
    branch: str | None = None
    agent: str | None = None
    project: str | None = None
    repo: str | None = None
    except_repos: tuple[str, ...] | None = None
    search: str | None = None


def fold(text: str) -> str:
    """Returns text in the form in which it is searched: without regard to letter case or Unicode composition."""
    return unicodedata.normalize("NFKC", text).casefold()
