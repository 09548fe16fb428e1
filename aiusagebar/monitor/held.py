"""Finds a session's held threads for its status line, with as few imports as possible."""

from aiusagebar.model.control import Intervention, InterventionKind
from aiusagebar.store.ledger import Ledger
from aiusagebar.system.host import Host


def held_in_session(host: Host, session: str | None) -> list[Intervention]:
    """Returns the holds on the session's threads, oldest first."""

    def is_wanted(done: Intervention) -> bool:
        return done.step is InterventionKind.HELD and done.session == session

    if not any(map(is_wanted, Ledger(host).interventions())):
        return []
    from aiusagebar.monitor.control import controls  # slow to import; it leaves out the notes of killed hooks

    return sorted(filter(is_wanted, controls(host).interventions.values()), key=lambda done: (done.at, done.thread))
