"""Matches other machines' accounts with those here, and translates their payer rules to the matched accounts."""

from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.model.accounts import DEFAULT_ACCOUNT, Account
from aiusagebar.model.export import AccountName, SourceRecord
from aiusagebar.model.hashes import blake2b
from aiusagebar.model.payers import UNKNOWN, Evidence, PayerRule
from aiusagebar.store import machines, payers, readings
from aiusagebar.store.accounts import known_only_elsewhere, paying_accounts, tables_by_account
from aiusagebar.store.sql import Db

# Imported corrections are stored half a rank lower, so those made here outrank them and have whole ranks.
_IS_CORRECTED_HERE = f"evidence = '{Evidence.USER}' AND typeof(rank) = 'integer'"


class Match(Struct, frozen=True):
    account: int
    sign_in: str  # under which its readings are filed


class Matcher:
    """Matches accounts. `in_use` are this machine's own, and `services` the ids that this release knows."""

    def __init__(self, db: Db, in_use: Sequence[Account], services: Collection[str]) -> None:
        self._db, self._services = db, services
        self._here = [(each, readings.sign_in_of(db, each.id)) for each in in_use]

    def match(self, machine: int, theirs: AccountName) -> Match:
        """Finds the account with the same sign-in or, if either has none, the same name. Otherwise creates one."""
        here = [(each, sign_in) for each, sign_in in self._here if each.vendor.id == theirs.service]
        same = [pair for pair in here if theirs.sign_in and pair[1] == theirs.sign_in]
        named = [pair for pair in here if pair[0].name == theirs.name and not (pair[1] and theirs.sign_in)]
        for account, sign_in in same + named:
            return Match(account.id, sign_in)
        return Match(self._known_elsewhere(theirs) or self._make(machine, theirs), theirs.sign_in)

    def _payer(self, machine: int, theirs: AccountName | int) -> int:
        if isinstance(theirs, int):
            return theirs
        return self.match(machine, theirs).account if theirs.service in self._services else UNKNOWN

    def _known_elsewhere(self, theirs: AccountName) -> int | None:
        find = "SELECT id FROM accounts WHERE service = ?1 AND substr(folder, 1, length(?2)) = ?2"
        row = self._db.execute(find, (theirs.service, machines.stand_in_folder(_key(theirs), ""))).fetchone()
        return row[0] if row else None

    def _make(self, machine: int, theirs: AccountName) -> int:
        db, place = self._db, machines.others(self._db)[machine].name
        name = place if theirs.name == DEFAULT_ACCOUNT != place else f"{theirs.name}@{place}"
        taken = db.execute("SELECT folder FROM accounts WHERE service = ?", (theirs.service,)).fetchall()
        if any(folder.endswith(b"/" + name.encode()) for (folder,) in taken) or any(
            each.name == name for each, _ in self._here
        ):
            name += f"#{_key(theirs)[:4]}"
        insert = "INSERT INTO accounts (service, folder) VALUES (?, ?) RETURNING id"
        (number,) = db.execute(insert, (theirs.service, machines.stand_in_folder(_key(theirs), name))).fetchone()
        if theirs.sign_in:
            readings.note_sign_in(db, number, theirs.sign_in, 0)
        return int(number)

    def match_all(self) -> None:
        """Updates other machines' rules and readings to the present matches, and removes unused accounts."""
        db, used = self._db, set()
        for machine, source in machines.facts(db, "source", SourceRecord):
            number = machines.source_id(db, machine, source.tool, source.id)
            wanted = [
                PayerRule(
                    number,
                    rule.provider,
                    self._payer(machine, rule.payer),
                    rule.known_evidence,
                    *(rule.detail, rule.since, rule.until),
                )
                for rule in source.rules
            ]
            _replace_rules(db, number, wanted)
        for machine, theirs in machines.facts(db, "account", AccountName):
            used.add((match := self.match(machine, theirs)).account)
            if (former := self._known_elsewhere(theirs)) not in (None, match.account):
                for table in ("readings", "imported_readings", "windows", "plans"):
                    move = f"UPDATE OR IGNORE {table} SET account = ?, sign_in = ? WHERE account = ?"
                    db.execute(move, (match.account, match.sign_in, former))
                db.execute("UPDATE OR IGNORE window_names SET account = ? WHERE account = ?", (match.account, former))
        used |= {account for account, *_ in paying_accounts(db)}
        for account, *_ in known_only_elsewhere(db):
            if account not in used:
                _remove(db, account)


def _key(theirs: AccountName) -> str:
    known_by = f"sign-in {theirs.sign_in}" if theirs.sign_in else f"name {theirs.name}"
    return blake2b(known_by.encode(), digest_size=8).hexdigest()


def _remove(db: Db, account: int) -> None:
    for table in tables_by_account(db):
        db.execute(f"DELETE FROM {table} WHERE account = ?", (account,))
    db.execute("DELETE FROM accounts WHERE id = ?", (account,))


def _catch_all(source: int, provider: str) -> PayerRule:
    return PayerRule(source, provider, UNKNOWN, Evidence.USUAL)


def _replace_rules(db: Db, source: int, wanted: list[PayerRule]) -> None:
    own = {number for (number,) in db.execute(f"SELECT id FROM payers WHERE {_IS_CORRECTED_HERE}")}
    stored = [rule for rule in payers.rules(db) if rule.source == source and rule.id not in own]
    # Catch-all rules keep every call in the sums. As the oldest of the lowest rank, they yield to all others.
    wanted = [_catch_all(source, each) for each in sorted({rule.provider for rule in stored + wanted})] + wanted
    if [replace(rule, id=0) for rule in stored] == wanted:
        return
    db.execute(f"DELETE FROM payers WHERE source = ? AND NOT ({_IS_CORRECTED_HERE})", (source,))
    for rule in wanted:
        number = payers.add(db, rule)
        db.execute("UPDATE payers SET rank = rank - 0.5 WHERE id = ? AND evidence = ?", (number, Evidence.USER))
    outdate = "REPLACE INTO outdated (thread, since) SELECT DISTINCT thread, 0 FROM usage WHERE source = ?"
    db.execute(outdate, (source,))


def add_catch_all_rules(db: Db, providers: Iterable[tuple[int, str]]) -> None:
    """Gives the calls of these sources and providers to the unknown payer, until their machine's rules arrive."""
    covered = set(db.execute("SELECT source, provider FROM payers WHERE evidence = ?", (Evidence.USUAL,)))
    for source, provider in sorted(set(providers) - covered):
        payers.add(db, _catch_all(source, provider))
