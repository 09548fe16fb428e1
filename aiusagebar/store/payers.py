"""The dated rules that say who paid. Each change marks the affected sums as outdated."""

from aiusagebar.model.payers import Evidence, PayerRule
from aiusagebar.store.sql import Db

_FIELDS = PayerRule.__struct_fields__
_RANKS = {evidence: rank for rank, evidence in enumerate(Evidence)}
# For a row of `calls`: the id of the rule that decides who paid for it.
DECIDING_RULE = """(SELECT id FROM payers WHERE source = calls.source AND provider = calls.provider
    AND since <= calls.at AND until > calls.at ORDER BY rank DESC, id DESC LIMIT 1)"""


def rules(db: Db) -> list[PayerRule]:
    """Returns all rules, the oldest first."""
    rows = db.execute(f"SELECT {', '.join(_FIELDS)} FROM payers ORDER BY id")
    return [PayerRule(source, provider, payer, Evidence(why), *rest) for source, provider, payer, why, *rest in rows]


def add(db: Db, rule: PayerRule) -> int:
    names = [name for name in _FIELDS if name != "id"]
    (number,) = db.execute(
        f"INSERT INTO payers (rank, {', '.join(names)}) VALUES (?{', ?' * len(names)}) RETURNING id",
        (_RANKS[rule.evidence], *(getattr(rule, name) for name in names)),
    ).fetchone()
    if rule.evidence not in (Evidence.USUAL, Evidence.PROVIDER):  # these come before their first call is summed
        _outdate(db, rule, rule.since)
    return int(number)


def end(db: Db, rule: PayerRule, until: int) -> None:
    db.execute("UPDATE payers SET until = ? WHERE id = ?", (until, rule.id))
    _outdate(db, rule, until)


def redirect(db: Db, rule: PayerRule, payer: int, identity: str) -> None:
    """Gives all of a rule's calls to the account that its key or sign-in has turned out to be."""
    db.execute("UPDATE payers SET payer = ?, identity = ? WHERE id = ?", (payer, identity, rule.id))
    if payer != rule.payer:
        _outdate(db, rule, rule.since)


def remove(db: Db, rule: PayerRule) -> None:
    db.execute("DELETE FROM payers WHERE id = ?", (rule.id,))
    _outdate(db, rule, rule.since)


def _outdate(db: Db, rule: PayerRule, since: int) -> None:
    db.execute(
        """INSERT INTO outdated (thread, since) SELECT thread, min(at) FROM calls
           WHERE source = ? AND provider = ? AND at >= ? AND at < ? GROUP BY thread
           ON CONFLICT DO UPDATE SET since = min(since, excluded.since)""",
        (rule.source, rule.provider, since, rule.until),
    )


def last_call_at(db: Db, source: int, provider: str) -> int:
    query = "SELECT coalesce(max(at), 0) FROM calls WHERE source = ? AND provider = ?"
    return int(db.execute(query, (source, provider)).fetchone()[0])


def last_check(db: Db, source: int) -> tuple[int, int]:
    """Returns the stamp of the files that say who pays, and when they were read; zeros if they never were."""
    row = db.execute("SELECT stamp, at FROM payer_checks WHERE source = ?", (source,)).fetchone()
    return (row[0], row[1]) if row else (0, 0)


def note_check(db: Db, source: int, stamp: int, at: int) -> None:
    db.execute("REPLACE INTO payer_checks (source, stamp, at) VALUES (?, ?, ?)", (source, stamp, at))
