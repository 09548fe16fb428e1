"""Lists the times at which an account's limits were spent, from its past readings."""

from msgspec.structs import replace

from aiusagebar.model.limits import LimitHit, same_reset
from aiusagebar.store.readings import sign_in_of
from aiusagebar.store.sql import Db

_SPENT = """
    SELECT label, account_wide, has_overage, first_at, last_at, spent.resets_at, (
        SELECT min(later.first_at) FROM readings AS later
        WHERE (later.account, later.sign_in, later.label) = (spent.account, spent.sign_in, spent.label)
            AND later.first_at > spent.last_at AND later.used_percent < 100
    )
    FROM readings AS spent JOIN windows USING (account, sign_in, label) LEFT JOIN window_names USING (account, label)
    WHERE account = ? AND sign_in = ? AND spent.used_percent >= 100 ORDER BY label, first_at
"""


def limit_hits(db: Db, account: int) -> list[LimitHit]:
    """Returns the limit hits of the account's present sign-in, the oldest first."""
    hits: list[LimitHit] = []
    rows = db.execute(_SPENT, (account, sign_in_of(db, account)))
    for label, account_wide, has_overage, first_at, last_at, *ends in rows:
        until = min(filter(None, ends), default=None)
        if hits and hits[-1].label == label and same_reset(hits[-1].until, until):
            hits[-1] = replace(hits[-1], last_seen_at=max(last_at, hits[-1].last_seen_at))
        else:
            hits.append(LimitHit(label, bool(account_wide), first_at, last_at, until, bool(has_overage)))
    return sorted(hits, key=lambda hit: hit.at)
