"""Where backups are kept. It is a module of its own so that a scan can look for today's without slow imports."""

import os

from aiusagebar.model.time import iso

DAILY = "daily-*.sqlite"


def backups_folder(store: str) -> str:
    return os.path.join(os.path.dirname(store), "backups")


def daily_path(store: str, now: int) -> str:
    return os.path.join(backups_folder(store), DAILY.replace("*", str(iso(now))[:10]))
