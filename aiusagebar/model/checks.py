"""What the doctor finds."""

from enum import StrEnum

from msgspec import Struct


class Area(StrEnum):
    SETTINGS = "settings"
    FOLDER = "folder"
    SIGN_IN = "sign_in"
    CONNECTION = "connection"
    MACHINE = "machine"
    NETWORK = "network"
    CLOCK = "clock"
    STORE = "store"
    BUDGETS = "budgets"
    TRAY = "tray"
    LOGIN = "start_at_login"


class Health(StrEnum):
    OK = "ok"
    NOTE = "note"  # worth knowing, or not checked
    PROBLEM = "problem"


class Check(Struct, frozen=True):
    area: Area
    health: Health
    message: str  # what was found and, for a problem, the next step
    subject: str = ""  # the account or the server, where there are several
    code: str | None = None
