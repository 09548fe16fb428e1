"""The context that each command gets: the monitor, the parsed flags and helpers for output."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from aiusagebar.cli.errors import warn
from aiusagebar.cli.parser import FILTERS
from aiusagebar.model.accounts import Account
from aiusagebar.model.limits import Status
from aiusagebar.model.problems import Code, Problem
from aiusagebar.model.time import LATEST, Period, day_of, day_start, days_period, month_period
from aiusagebar.monitor.core import Monitor, PollReason
from aiusagebar.monitor.limits import statuses
from aiusagebar.monitor.names import Names, shown_statuses

if TYPE_CHECKING:
    from collections.abc import Callable

    from aiusagebar.monitor.core import Scanned
    from aiusagebar.monitor.filters import Scope

_DEFAULT_DAYS = 30


class Context:
    def __init__(self, monitor: Monitor, options: Namespace) -> None:
        self.monitor, self.host, self.options = monitor, monitor.host, options
        self.hide: bool = options.redact or monitor.settings.hide_names
        self._warned_of_stuck = False

    def accounts(self, past: bool = False) -> list[Account]:
        options = self.options
        # A full account that only another machine uses must not stop a script here, unless it names that account.
        elsewhere = options.command in ("status", "refresh", "why") or (options.command == "gate" and options.account)
        return self.monitor.accounts(options.service, options.account, past, bool(elsewhere))

    def statuses(self) -> list[Status]:
        return shown_statuses(statuses(self.monitor, self.accounts()), self.hide)

    def names(self) -> Names:
        return Names(self.monitor, self.hide)

    def scope(self, period: Period, names_source: bool = True) -> "Scope":
        """Resolves the filters. Unless `names_source` is false, --service and --account name a tool and its source."""
        from aiusagebar.monitor.filters import Filters, resolve

        options = self.options
        filters = Filters(
            period=period,
            tool=options.tool or (options.service if names_source else None),
            account=options.account if names_source else None,
            **{name: getattr(options, name) for name in FILTERS},
        )
        return resolve(self.monitor, filters, self.names())

    @property
    def has_period(self) -> bool:
        options = self.options
        return bool(options.all or options.days or options.month or options.since or options.until)

    def period(self) -> Period:
        options, zone = self.options, self.host.zone
        if options.month:
            return month_period(options.month, zone)
        last = options.until or day_of(self.host.now(), zone)
        end = days_period(last, last, zone).end
        if options.all or options.since or (options.until and not options.days):
            return Period(day_start(options.since, zone) if options.since else 0, end if options.until else LATEST)
        first = max(last - timedelta((options.days or _DEFAULT_DAYS) - 1), last.replace(1971, 1, 1))
        return Period(day_start(first, zone), end)

    def scan(self) -> None:
        """Reads what is new in the logs."""
        with self.progress() as progress:
            self._warn_if_stuck(self.monitor.scan(progress=progress))

    def refresh(self, poll_reason: PollReason | None, wait: bool = True) -> "Scanned":
        with self.progress() as progress:
            reprices = self.options.command != "gate"  # it needs no price, and its caller is waiting
            outages = self.options.command in ("status", "refresh")  # only these commands show outages
            scanned = self.monitor.refresh(
                self.accounts(), poll_reason, wait=wait, reprices=reprices, outages=outages, progress=progress
            )
        return self._warn_if_stuck(scanned)

    def _warn_if_stuck(self, scanned: "Scanned") -> "Scanned":
        if scanned.stuck and not self._warned_of_stuck:
            self.warn_of(scanned.stuck)
            self._warned_of_stuck = True
        return scanned

    @contextmanager
    def progress(self) -> "Iterator[Callable[[int, int], None] | None]":
        if self.options.progress_lines:
            yield lambda done, total: print("progress", done, total, file=sys.stderr, flush=True)
        elif sys.stderr.isatty():
            from aiusagebar.cli.progress import ScanProgress
            from aiusagebar.text.limits import bar_line

            with ScanProgress(lambda: bar_line(self.statuses(), self.monitor.settings.bar)) as bar:
                yield bar.update
        else:
            yield None

    def print_json(self, content: Mapping[str, object]) -> None:
        import json

        print(json.dumps({"schema": 1, **content}, indent=2 if sys.stdout.isatty() else None))

    def explain(self, problem: Problem, account: Account | None = None) -> str:
        from aiusagebar.text.problems import explain

        hide = self.options.redact if problem.code is Code.BAD_SETTINGS else self.hide  # or the user could not fix it
        return explain(problem, self.host, account, hide)

    def warn(self, message: str) -> None:
        warn(message)

    def warn_of(self, problem: Problem, account: Account | None = None) -> None:
        warn(f"usagectl: {self.explain(problem, account)}", self.host.shorten(problem.path))
