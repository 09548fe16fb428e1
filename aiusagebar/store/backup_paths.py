"""Where backups are kept. Every scan looks for today's, and need not load what makes one."""

import os

from aiusagebar.model.time import iso

DAILY = "daily-*.sqlite"


def backups_folder(store: str) -> str:
    return os.path.join(os.path.dirname(store), "backups")


def daily_path(store: str, now: int) -> str:
    return os.path.join(backups_folder(store), DAILY.replace("*", str(iso(now))[:10]))
