"""Gathers what the Now tab and a session's page show."""

from aiusagebar.monitor import agents
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.filters import Filters, resolve
from aiusagebar.monitor.names import names_for_app
from aiusagebar.store import contexts
from aiusagebar.store.contexts import ContextSize

__all__ = ["ContextSize"]


def recent_sessions(monitor: Monitor, tails: agents.ViewCache) -> agents.Agents:
    return agents.now_view(monitor, resolve(monitor, Filters(), names_for_app(monitor)), tails)


def one_session(monitor: Monitor, root: int, tails: agents.ViewCache) -> agents.Agents:
    return agents.session_view(monitor, root, names_for_app(monitor), tails)


def child_report(monitor: Monitor, tool: str, thread: int, thread_id: str) -> str | None:
    return agents.closing_message(monitor, tool, thread, thread_id, names_for_app(monitor))


def context_sizes(monitor: Monitor, thread: int) -> list[ContextSize]:
    return contexts.sizes(monitor.store.db, thread)
