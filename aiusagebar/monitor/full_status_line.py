"""Finds what `statusline --full` says besides the limits, without a scan."""

from aiusagebar.model.live import Presence
from aiusagebar.monitor.agents import blocked_view
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.live import live_sessions
from aiusagebar.monitor.names import Names


def count_others_waiting(monitor: Monitor, own_session: str | None) -> int:
    """Counts the other sessions that are blocked on the user."""
    waiting = {  # the tools' state files also know of sessions that have not been scanned
        session.id
        for source in monitor.local_sources()
        for session in live_sessions(source, monitor.host).values()
        if session.waits_for and session.presence is Presence.ALIVE
    }
    if monitor.store.is_current:
        waiting |= {wait.session for wait in blocked_view(monitor, Names(monitor, hide=False)).waits}
    return len(waiting - {own_session})
