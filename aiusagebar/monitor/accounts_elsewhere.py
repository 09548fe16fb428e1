"""Lists the accounts that only other machines use. They are shown here, but never polled."""

from aiusagebar.model.accounts import Account
from aiusagebar.model.time import WEEK
from aiusagebar.monitor.key_accounts import stored_account
from aiusagebar.services.registry import SERVICES
from aiusagebar.settings.schema import Settings
from aiusagebar.store import readings
from aiusagebar.store.accounts import known_only_elsewhere
from aiusagebar.store.sql import Db


def recently_read(db: Db, settings: Settings, now: int) -> list[Account]:
    """Returns the accounts for which another machine has sent a reading within a week."""
    return [
        stored_account(number, service, folder)
        for number, service, folder in known_only_elsewhere(db)
        if service in SERVICES and settings.service(service).enabled
        if readings.last_reading_at(db, number) > now - WEEK
    ]
