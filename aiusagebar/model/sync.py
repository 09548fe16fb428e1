"""How syncing with other machines stands, and when it is next due."""

from msgspec import Struct

from aiusagebar.model.live_report import LiveReport
from aiusagebar.model.problems import Problem
from aiusagebar.model.time import MINUTE, SECOND

BUSY_PACE, IN_USE_PACE, IDLE_PACE = 10 * SECOND, 20 * SECOND, 2 * MINUTE
FIRST_RETRY, LONGEST_RETRY = 15 * SECOND, 10 * MINUTE
BUSY_HEARTBEAT, IDLE_HEARTBEAT = MINUTE, 5 * MINUTE
_SLACK, FOLDER_SLACK = MINUTE, 5 * MINUTE  # for a slow answer, and for a slow sync service
_CLOCK_NOISE = 2 * SECOND
AT_REST = ""  # in place of a name: the machines at rest, which one process syncs together


class Peer(Struct, frozen=True):
    """A machine, as it last answered."""

    identity: str
    name: str
    seen_at: int  # by this machine's clock
    live: LiveReport | None = None
    ahead: int = 0  # how far its clock is ahead of this machine's
    is_by_folder: bool = False
    parts: tuple[str, ...] = ()  # of a shared folder, those that have been merged
    cursor: str = ""  # the history's after that; if it now has another, they are merged again

    def is_fresh(self, now: int) -> bool:
        if self.is_by_folder:
            return abs(now - self.seen_at) < heartbeat_for(self.live) + FOLDER_SLACK
        return abs(now - self.seen_at) < pace_for(self.live) + _SLACK


class SyncState(Struct, frozen=True):
    """Of one entry in the settings. A shared folder can have many peers."""

    way: str = ""  # the entry as it was; with another host or folder, this state is void
    tried_at: int = 0
    wait: int = 0  # from then until the next try
    failures: int = 0  # in a row
    problem: Problem | None = None
    peers: tuple[Peer, ...] = ()

    def is_due(self, now: int) -> bool:
        return not 0 <= now - self.tried_at < self.wait

    def answers(self, peer: Peer, now: int) -> bool:
        """Tells whether a peer's last word still holds. In a folder, the problem may be another peer's."""
        return peer.live is not None and peer.is_fresh(now) and (peer.is_by_folder or self.problem is None)


def pace_for(live: LiveReport | None) -> int:
    return IDLE_PACE if live is None else BUSY_PACE if live.is_busy else IN_USE_PACE if live.is_in_use else IDLE_PACE


def heartbeat_for(live: LiveReport | None) -> int:
    """Returns how often a machine writes to a shared folder even with nothing new."""
    return BUSY_HEARTBEAT if live and live.is_busy else IDLE_HEARTBEAT


def retry_after(failures: int) -> int:
    return min(FIRST_RETRY << min(failures - 1, 10), LONGEST_RETRY)


def clock_ahead(known: int, said_at: int, earliest: int, latest: int) -> int:
    """Returns how far ahead a clock is that read `said_at` between two times of ours.

    The known figure stays while it can be true, so that the start of a wait does not move with each sync.
    """
    least, most = said_at - latest, said_at - earliest
    return next((each for each in (known, 0) if least - _CLOCK_NOISE <= each <= most + _CLOCK_NOISE), least)
