"""What each service's status page last said, and when it was last asked, which all processes share."""

import msgspec

from aiusagebar.model.outages import PageReading, PageState, StatusPage
from aiusagebar.store.sql import Db, decode_or_none


def page_state(db: Db, service: str, page: StatusPage) -> PageState:
    row = db.execute("SELECT state FROM status_pages WHERE service = ?", (service,)).fetchone()
    return (decode_or_none(row[0], PageState) if row else None) or PageState(PageReading(page.host))


def save_page_state(db: Db, service: str, state: PageState) -> None:
    db.execute("REPLACE INTO status_pages VALUES (?, ?)", (service, msgspec.json.encode(state).decode()))
