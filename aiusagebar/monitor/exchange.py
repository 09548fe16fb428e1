"""Exports this machine's history, and imports or forgets those of others."""

from typing import IO

from aiusagebar.collect import exporting
from aiusagebar.collect.keys import signed_in_as
from aiusagebar.model.export import Detail, Exported, Imported, Machine
from aiusagebar.monitor.core import Monitor
from aiusagebar.services.registry import SERVICES
from aiusagebar.store import machines, readings
from aiusagebar.system import identity


def own_id(monitor: Monitor) -> str:
    """Returns what other machines know this one by, whatever it is named."""
    monitor.store.db  # noqa: B018 - it makes the folder of the lock
    with monitor.store.lock("identity"):
        return identity.machine_id(monitor.host)


def known_machines(monitor: Monitor) -> list[Machine]:
    """Returns the other machines of which there is history here, each with the cursor from which to go on."""
    return list(machines.others(monitor.store.db).values())


def write_export(
    monitor: Monitor, stream: IO[bytes], since: str | None = None, detail: Detail = Detail.FULL, live: object = None
) -> Exported:
    """Exports the store, so scan first. A cursor from another store or another detail level exports everything.

    `live` is anything that can be written as JSON, and goes out as it is.
    """
    _note_sign_ins(monitor)
    sender = exporting.Sender(
        own_id(monitor),
        monitor.machine_name,
        {each.id: each.name for each in monitor.sources()},
        {each.id: each.name for each in monitor.accounts(past=True)},
    )
    return exporting.write(monitor.store, sender, stream, since, detail, live, monitor.host.now())


def merge_export(monitor: Monitor, stream: IO[bytes]) -> Imported:
    """Merges the valid part of an export. Any problem with it is returned in the result, not raised."""
    from aiusagebar.collect.importing import Importer
    from aiusagebar.collect.price_list import price_list

    _note_sign_ins(monitor)
    prices = price_list(monitor.host, monitor.settings)
    return Importer(monitor.store, monitor.host, prices, monitor.accounts(), monitor.machine_name).run(stream)


def _note_sign_ins(monitor: Monitor) -> None:
    """Records who is signed in to each account. Accounts are matched by this, and a server may never have polled."""
    monitor.read_cached_replies()
    db, host = monitor.store.db, monitor.host
    for account in monitor.accounts():
        if (who := signed_in_as(db, host, account)) and who != readings.sign_in_of(db, account.id):
            with monitor.store.writing():
                readings.note_sign_in(db, account.id, who, host.now())


def forget_machine(monitor: Monitor, machine: str) -> bool:
    """Removes the history of the machine with this id. Returns whether there was any."""
    from aiusagebar.collect.derive import update_derived
    from aiusagebar.collect.payers import add_default_rules
    from aiusagebar.store import calls, forgetting
    from aiusagebar.store.accounts_elsewhere import Matcher

    in_use = monitor.accounts()
    with monitor.store.exclusive(), monitor.store.writing() as db:
        if (number := machines.number_of(db, machine)) is None:
            return False
        db.execute("PRAGMA secure_delete = ON")  # so that no title lingers in a free page
        touched, changed = forgetting.forget(db, number)
        add_default_rules(db, calls.providers_of(db, changed))
        update_derived(db, touched, changed)
        Matcher(db, in_use, SERVICES).match_all()
    return True
