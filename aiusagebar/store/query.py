"""Turns a Query into SQL."""

from typing import Literal

from aiusagebar.model.query import MAIN_AGENT, Query, fold
from aiusagebar.model.time import SLOT
from aiusagebar.store.sql import as_list

Column = Literal["source", "rule", "payer", "model", "branch", "session", "agent", "project", "repo"]

# For a row of `sessions`. A project that has not been looked up yet is its own repo.
PROJECT = "(SELECT folder FROM projects WHERE projects.id = sessions.project)"
REPO = """(SELECT coalesce(key, folder) FROM projects LEFT JOIN repos ON repos.id = repo
    WHERE projects.id = sessions.project)"""
# For a row of `usage`: all that it can be grouped by.
COLUMNS: dict[Column, str] = {
    "source": "source",
    "rule": "rule",
    "payer": "payer",
    "model": "model",
    "branch": "nullif(branch, '')",
    "session": "session",
    "agent": f"iif(thread = session, '{MAIN_AGENT}', (SELECT agent_type FROM threads WHERE number = thread))",
    "project": f"(SELECT {PROJECT} FROM sessions WHERE root = session)",
    "repo": f"(SELECT {REPO} FROM sessions WHERE root = session)",
}


def where(query: Query, table: Literal["usage", "sessions"] = "usage") -> tuple[str, dict[str, object]]:
    """Returns the condition that a table's rows must meet, and its parameters.

    A sum matches if its quarter of an hour begins in the period. A session matches if it overlaps the period, and
    passes a filter on calls if any of its calls does.
    """
    values: dict[str, object] = {
        "start": query.period.start,
        "end": query.period.end,
        "first_slot": -(-query.period.start // SLOT),
        "end_slot": -(-query.period.end // SLOT),
        "models": as_list(query.models or ()),
        "branch": query.branch,
        "agent": query.agent,
        "project": query.project,
        "repo": query.repo,
        "except_repos": as_list(query.except_repos or ()),
        "search": fold(query.search or ""),
    }
    of_sources = _given((query.sources, f"source IN {_integers(query.sources)}"))
    of_calls = _given(
        (query.payers, f"payer IN {_integers(query.payers)}"),
        (query.models, "model IN (SELECT value FROM json_each(:models))"),
        (query.branch, "branch = :branch"),
        (query.agent, f"{COLUMNS['agent']} = :agent"),
    )
    of_sessions = _given(
        (query.project, f"{PROJECT} = :project"),
        (query.repo, f"{REPO} = :repo"),
        (query.except_repos, f"coalesce({REPO}, '') NOT IN (SELECT value FROM json_each(:except_repos))"),
        (query.search, "root IN (SELECT root FROM summaries WHERE instr(search_text, :search))"),
    )
    if table == "usage":
        conditions = ["slot >= :first_slot AND slot < :end_slot", *of_sources, *of_calls]
        if of_sessions:
            conditions.append(f"+session IN (SELECT root FROM sessions WHERE {' AND '.join(of_sessions)})")
    else:
        conditions = ["last_at >= :start AND start < :end", *of_sources, *of_sessions]
        if of_calls:
            conditions.append(f"root IN (SELECT session FROM usage WHERE {' AND '.join(of_calls)})")
    return " AND ".join(conditions), values


def where_calls(query: Query) -> tuple[str, dict[str, object]]:
    """Returns the condition for a row of `calls`, with its payer, whose thread is known to pass the query."""
    conditions = _given(
        (query.payers, f"payer IN {_integers(query.payers)}"),
        (query.models, "calls.model IN (SELECT value FROM json_each(:models))"),
        (query.branch, "branch = :branch"),
    )
    return " AND ".join(["at >= :start AND at < :end", *conditions]), where(query)[1]


def _given(*filters: tuple[object, str]) -> list[str]:
    return [condition for value, condition in filters if value is not None]


def _integers(values: tuple[int, ...] | None) -> str:
    return f"({', '.join(f'{value:d}' for value in values or ())})"
