"""Turns the filters that a user typed or picked into a Query, and says when a value matches nothing."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.model.paths import folder_identity, last_part
from aiusagebar.model.payers import PAYER_KEYS
from aiusagebar.model.problems import Code, Problem, ProblemError
from aiusagebar.model.query import Query, fold
from aiusagebar.model.sources import Source
from aiusagebar.model.time import Period
from aiusagebar.monitor.core import VENDORS, Monitor
from aiusagebar.monitor.names import Names
from aiusagebar.store import projects, sessions, usage
from aiusagebar.store.accounts import paying_accounts
from aiusagebar.tools.registry import TOOLS

FilterName = Literal["repo", "project", "model", "branch", "agent", "tool", "account", "payer", "machine"]
_SEARCHED_FOR_NEAREST = 2000  # sessions
_MOST_OFFERED, _LEAST_LIKENESS = 8, 0.6


class Filters(Struct, frozen=True, kw_only=True):
    """Filter values as the user typed them. None matches everything."""

    period: Period = Period()
    repo: str | None = None
    project: str | None = None
    model: str | None = None
    branch: str | None = None
    agent: str | None = None
    tool: str | None = None
    account: str | None = None  # a source's name
    payer: str | None = None
    machine: str | None = None
    search: str | None = None


class Scope(Struct, frozen=True):
    """Resolved filters: the query, the sources that it covers, and how names are shown."""

    query: Query
    sources: list[Source]
    names: Names

    def within(self, period: Period) -> "Scope":
        return replace(self, query=replace(self.query, period=period))


def resolve(monitor: Monitor, filters: Filters, names: Names) -> Scope:
    """Turns filters into a scope. Raises ProblemError if a value matches nothing in the history, or is ambiguous."""
    values = _Values(monitor, names)
    tool, machine, account = (values.exact(name, getattr(filters, name)) for name in ("tool", "machine", "account"))
    sources = [
        each
        for each in values.sources
        if tool in (None, each.tool.id) and machine in (None, each.machine) and account in (None, each.name)
    ]
    if account is not None and not any(each.name == account for each in values.sources if tool in (None, each.tool.id)):
        raise ProblemError(Code.NO_SUCH_ACCOUNT, filters.account or "")
    payer, model = values.exact("payer", filters.payer), values.exact("model", filters.model)
    query = Query(
        period=filters.period,
        sources=tuple(each.id for each in sources),
        payers=None if payer is None else tuple(number for number, key in payer_keys(monitor).items() if key == payer),
        models=None if model is None else (model,),
        branch=values.exact("branch", filters.branch),
        agent=values.exact("agent", filters.agent),
        project=values.exact("project", filters.project),
        repo=values.exact("repo", filters.repo),
        search=(filters.search or "").strip() or None,
    )
    return Scope(query, sources, names)


def exact_value(monitor: Monitor, names: Names, name: Any, typed: str | None) -> str | None:
    """Returns the key that a value of one filter stands for. Raises ProblemError as `resolve` does."""
    return _Values(monitor, names).exact(name, typed) if typed is not None else None


def choices(monitor: Monitor, names: Names, wanted: Sequence[FilterName]) -> dict[FilterName, list[str]]:
    """Returns the values that occur in the history for each of these filters, redacted if names are hidden."""
    values = _Values(monitor, names)
    return {name: [values.shown(name, each) for each in values.in_history(name)] for name in wanted}


def payer_keys(monitor: Monitor) -> dict[int, str]:
    """Maps payer ids to their keys. Disabled services are included, as they can have paid for another tool's calls."""
    paying = {number: vendor for number, vendor, _ in paying_accounts(monitor.store.db)}
    return paying | {account.id: account.vendor.id for account in monitor.accounts(past=True)} | PAYER_KEYS


def search_problem(monitor: Monitor, scope: Scope) -> Problem | None:
    """Returns a problem that suggests the nearest words, if the search text is in no session at all."""
    db, text = monitor.store.db, scope.query.search
    if text is None or sessions.roots(db, Query(search=text)):
        return None
    import difflib  # imported here, so that a report with no mistyped filter starts sooner

    texts = [] if scope.names.hide else sessions.search_texts(db, _SEARCHED_FOR_NEAREST)
    words = set(re.findall(r"\b[^\W\d_]{3,}\b", "\n".join(texts)))
    return Problem(Code.NO_MATCH, text, nearest=tuple(difflib.get_close_matches(fold(text), words, 3)))


class _Values:
    """The values that each filter can take."""

    def __init__(self, monitor: Monitor, names: Names) -> None:
        self._monitor, self._names = monitor, names
        self.sources = monitor.sources(past=True)

    def in_history(self, name: FilterName) -> list[str]:
        ask, everything = self._monitor.store.remembered, Query(sources=tuple(each.id for each in self.sources))
        if name == "repo" or name == "project":
            return ask(sessions.places, name)
        if name == "model" or name == "branch" or name == "agent":
            return ask(usage.distinct, everything, name)
        if name == "payer":
            keys = payer_keys(self._monitor)
            return sorted({keys[payer] for payer in ask(usage.distinct, everything, "payer") if payer in keys})
        used = set(ask(usage.distinct, everything, "source"))
        return list(dict.fromkeys(source_key(each, name) for each in self.sources if each.id in used))

    def _allowed(self, name: FilterName) -> list[str]:
        if name == "tool":
            return list(TOOLS)
        if name == "payer":
            return [*VENDORS, *PAYER_KEYS.values()]
        if name == "machine" or name == "account":
            return list(dict.fromkeys(source_key(each, name) for each in self.sources))
        return self.in_history(name)

    def shown(self, name: FilterName, value: str) -> str:
        return self._names.key(name, value) or value

    def exact(self, name: FilterName, typed: str | None) -> str | None:
        if typed is None:
            return None
        allowed = self._allowed(name)
        if typed in allowed:
            return typed
        matches = [each for each in allowed if fold(typed) in (fold(each), fold(self.shown(name, each)))]
        if not matches and (name == "repo" or name == "project"):
            matches = _ending_in(typed, allowed) or self._at_path(name, typed, allowed)
        if len(matches) == 1:
            return matches[0]
        if name == "account" and not matches:
            raise ProblemError(Code.NO_SUCH_ACCOUNT, typed)
        others = [self.shown(name, each) for each in matches or allowed]
        code, nearest = (Code.SEVERAL_MATCHES, others) if matches else (Code.NO_MATCH, _nearest(typed, others))
        if not nearest and (name in ("tool", "payer", "machine") or self._names.hide):
            nearest = others  # these are few, or are placeholders that nobody could guess
        raise ProblemError(code, _without_credentials(typed), nearest=tuple(nearest[:_MOST_OFFERED]))

    def _at_path(self, name: Literal["repo", "project"], typed: str, allowed: list[str]) -> list[str]:
        from aiusagebar.system.git import Finder

        host = self._monitor.host
        path = os.path.abspath(host.expand(typed) if typed.startswith("~") else typed)
        spellings = {folder_identity(each) for each in (typed, path, os.path.realpath(path))}
        known = [
            each.folder if name == "project" else each.repo or each.folder
            for each in projects.all_projects(self._monitor.store.db)
            if folder_identity(each.folder) in spellings or (name == "repo" and each.checkout in spellings)
        ]
        if name == "repo" and not known and os.path.isdir(path):  # the user named it, so looking is allowed
            checkout = Finder(host, protected_too=True).checkout_of(path)
            known = [checkout.remote or checkout.main] if checkout else []
        return [each for each in allowed if each.lower() in {place.lower() for place in known}]


def source_key(source: Source, name: str) -> str:
    """Returns a source's key among the tools, the accounts or the machines."""
    return {"tool": source.tool.id, "account": source.name, "machine": source.machine}[name]


def _without_credentials(typed: str) -> str:
    from aiusagebar.model.remotes import remote_key

    return remote_key(typed) or typed


def _ending_in(typed: str, places: Iterable[str]) -> list[str]:
    """Returns the keys or paths whose last parts are what was typed. A remote's address stands for its key."""
    ending = "/" + fold(_without_credentials(typed)).replace("\\", "/").rstrip("/")
    return [each for each in places if fold("/" + each.replace("\\", "/")).endswith(ending)]


def _nearest(typed: str, values: Sequence[str]) -> list[str]:
    """Returns the values that contain what was typed, or else the few of which it could be a misspelling."""
    import difflib

    wanted = fold(last_part(typed))

    def likeness(value: str) -> float:
        name = fold(last_part(value))
        return max(difflib.SequenceMatcher(None, wanted, each).ratio() for each in (name, *re.split(r"[-_. ]", name)))

    if containing := [each for each in values if wanted in fold(each)]:
        return sorted(containing, key=len)[:_MOST_OFFERED]
    scores = {each: likeness(each) for each in values}
    least = max(_LEAST_LIKENESS, max(scores.values(), default=0) - 0.1)
    return sorted((each for each in values if scores[each] >= least), key=lambda each: (-scores[each], len(each)))[:3]
