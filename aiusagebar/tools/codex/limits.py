"""Reads the limit windows that Codex logs beside its token counts."""

import msgspec
from msgspec import Raw

from aiusagebar.model.limits import LimitReport, Window
from aiusagebar.model.time import SECOND
from aiusagebar.services.replies import percent, reset_time, short_name
from aiusagebar.tools.codex.records import RateLimits
from aiusagebar.tools.reader import Reader

_RATE_LIMITS = msgspec.json.Decoder(RateLimits | None)


class Readings:
    """Collects the readings in one stretch of a log."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._last = Raw()

    def read(self, logged: Raw, at: int, provider: str) -> None:
        reader = self._reader
        if logged == self._last:
            reader.reports[-1].last_at = max(at, reader.reports[-1].last_at)
        elif not self._add_report(logged, at):
            return
        if provider:
            reader.plan_providers.add(provider)

    def _add_report(self, logged: Raw, at: int) -> bool:
        try:
            limits = _RATE_LIMITS.decode(logged)
        except ValueError:
            self._reader.unreadable += 1
            return False
        if limits is None or not (limits.primary or limits.secondary):
            return False
        scope = "" if limits.limit_id in (None, "codex") else short_name(limits.limit_name or limits.limit_id or "")
        windows, relative = [], False
        for slot in (limits.primary, limits.secondary):
            if slot is not None:
                resets = slot.resets_at
                if resets is None and slot.resets_in_seconds is not None:
                    resets, relative = at / SECOND + slot.resets_in_seconds, True
                used = percent(slot.used_percent)
                windows.append(
                    Window(slot.window_minutes, used, reset_time(resets, at), scope, not scope, 1 if scope else 0)
                )
        self._reader.reports.append(LimitReport(at, at, tuple(windows), scope))
        self._last = Raw() if relative else logged.copy()
        return True
