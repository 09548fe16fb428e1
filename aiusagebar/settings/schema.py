"""Each setting, with its type and default."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Baseline = Annotated[int, Meta(ge=0, le=10**15)]
Dollars = Annotated[float, Meta(ge=0, le=100_000)]
Folder = Annotated[str, Meta(min_length=1, pattern=r"^[^\x00-\x1f]*$")]
MACHINE_NAME = r"^\w([\w .-]{0,62}\w)?\Z"
# What ssh takes as a destination. No part of it can pass for an option, or mean anything to a shell.
SSH_HOST = r"(?a)^(ssh://)?(\w[\w.-]*@){0,2}(\w|::|\[[\w:]+])[\w.:-]*\Z"
KeyPath = tuple[str, ...]


class Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class PlanSettings(Table, frozen=True):
    """Corrects a plan's price or size, or adds a plan."""

    usd: Dollars | None = None  # a month
    size: Annotated[float, Meta(ge=0.001, le=10**9)] | None = None


class AccountSettings(Table, frozen=True):
    folder: Folder
    plan: str = ""
    log_folders: tuple[Folder, ...] = ()
    baseline_5h: Baseline = 0
    baseline_week: Baseline = 0


class ServiceSettings(Table, frozen=True):
    enabled: bool = True
    live: bool | None = None  # unset: on, unless the vendor's terms call for consent
    offer: bool = True  # tell of a key that is found for it, while `live` is unset
    pin: str = ""
    plan: str = ""  # empty: the one that the service reports
    plans: dict[str, PlanSettings] = {}
    client_version: Annotated[str, Meta(pattern=r"^[0-9A-Za-z.+-]*\Z")] = ""
    log_folders: tuple[Folder, ...] = ()
    baseline_5h: Baseline = 0
    baseline_week: Baseline = 0
    accounts: dict[str, AccountSettings] = {}


class BarSettings(Table, frozen=True):
    show: Literal["used", "left"] = "used"
    compact: bool = False
    native: bool = True
    accounts: tuple[str, ...] = ()  # those that it shows, in order; empty: all


class AlertSettings(Table, frozen=True):
    threshold: bool = True
    thresholds: tuple[Annotated[int, Meta(ge=1, le=100)], ...] = (80, 95)
    credits_usd: Dollars = 5
    running_out: bool = True
    unused: bool = False
    free_again: bool = True
    runaway: bool = True
    needs_you: bool = True
    command: str = ""  # gets each alert as JSON on its standard input


class Price(Table, frozen=True):
    input: Dollars
    output: Dollars | None = None
    cache_write: Dollars | None = None
    cache_read: Dollars | None = None


class MachineSettings(Table, frozen=True):
    """How another machine is reached."""

    ssh: Annotated[str, Meta(max_length=255, pattern=SSH_HOST)] | None = None
    command: Annotated[str, Meta(pattern=r"^ *[^\x00-\x20][^\x00-\x1f]*\Z")] | None = None  # that starts its usagectl
    folder: Folder | None = None
    titles: bool = False  # whether this machine's titles are written to the folder

    def __post_init__(self) -> None:
        if [self.ssh, self.command, self.folder].count(None) != 2:
            raise ValueError("needs one of ssh, command and folder")


class Settings(Table, frozen=True):
    language: Literal["system", "en", "ko", "ja"] = "system"
    theme: Literal["system", "light", "dark"] = "system"
    poll_minutes: Annotated[int, Meta(ge=1, le=1440)] = 5
    check_outages: bool = False
    auto_calibrate: bool = True
    hide_names: bool = False
    machine_name: Annotated[str, Meta(max_length=64, pattern=r"^[^\x00-\x1f]*\Z")] = ""  # empty: the host's name
    look_in_protected_folders: bool = False
    start_at_login: bool | None = None  # unset: left as it is
    dismissed_advice: tuple[Annotated[str, Meta(max_length=100)], ...] = ()
    bar: BarSettings = BarSettings()
    alerts: AlertSettings = AlertSettings()
    services: dict[str, ServiceSettings] = {}
    prices: dict[str, Price] = {}
    machines: dict[Annotated[str, Meta(pattern=MACHINE_NAME)], MachineSettings] = {}

    def service(self, service: str) -> ServiceSettings:
        return self.services.get(service) or ServiceSettings()
