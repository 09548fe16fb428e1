"""The machine, as a value to pass in: folders, environment, clock and zone."""

import os
import re
import sys
import time
from collections.abc import Callable, Mapping

from msgspec import Struct

from aiusagebar.model.time import Zone
from aiusagebar.system.folders import SETTINGS_NAME, own_folders

_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)}|%(\w+)%")


def wall_clock() -> int:
    return time.time_ns() // 1_000_000


class Host(Struct, frozen=True):
    home: str
    environ: Mapping[str, str]
    data_dir: str
    config_dir: str
    log_dir: str
    now: Callable[[], int] = wall_clock
    zone: Zone = None
    platform: str = sys.platform
    tools_dir: str = "/usr/bin"  # secret stores' tools are never looked up on PATH

    @property
    def settings_path(self) -> str:
        return os.path.join(self.config_dir, SETTINGS_NAME)

    @property
    def store_path(self) -> str:
        return os.path.join(self.data_dir, "history.sqlite")

    @property
    def budgets_path(self) -> str:
        """This file exists only while there is a budget, so that a hook's shell can tell without starting Python."""
        return os.path.join(self.config_dir, "budgets.toml")

    @property
    def hooks_dir(self) -> str:
        return os.path.join(self.data_dir, "hooks")

    @property
    def orders_dir(self) -> str:
        """This folder exists only while a hold or a stop is in force, for the same reason."""
        return os.path.join(self.hooks_dir, "orders")

    @property
    def app_log_path(self) -> str:
        return os.path.join(self.log_dir, "app.log")

    @property
    def name(self) -> str:
        """The computer's own name, without a domain: on a Mac that part changes with the network."""
        import platform

        return platform.node().partition(".")[0] or "localhost"

    def expand(self, folder: str) -> str:
        """Makes a folder absolute, as a user typed it: with ~ or variables, or starting at the home folder."""
        if "$" in folder or "%" in folder:
            variables = {**self.environ, "HOME": self.home}
            folder = _VARIABLE.sub(lambda found: variables.get(found[found.lastindex or 0], found[0]), folder)
        return os.path.join(self.home, folder[2:] if folder[:2] in ("~", "~/", "~\\") else folder)

    def shorten(self, folder: str) -> str:
        return "~" + folder[len(self.home) :] if (folder + os.sep).startswith(self.home + os.sep) else folder


def this_host() -> Host:
    return Host(os.path.expanduser("~"), os.environ, *own_folders())
