"""OpenCode Go's limits, from the usage endpoint."""

from datetime import datetime

from msgspec import Struct

from aiusagebar.model.limits import FIVE_HOURS, ONE_WEEK, LimitReport, Window
from aiusagebar.model.problems import Code
from aiusagebar.model.time import MINUTE
from aiusagebar.services.replies import decode, epoch_seconds, monthly_window, percent, reset_time, try_decode

PATH = "/zen/go/v1/usage"


class _Window(Struct, rename="camel"):
    percent: float
    status: str = "ok"
    resets_at: datetime | None = None

    def read(self, now: int) -> tuple[float, int | None]:
        used = 100.0 if self.status == "rate-limited" else percent(self.percent)
        return used, reset_time(epoch_seconds(self.resets_at), now)


class _Usage(Struct):
    rolling: _Window
    weekly: _Window
    monthly: _Window


class _Reply(Struct):
    usage: _Usage


class _Error(Struct):
    type: str


class _Refusal(Struct):
    error: _Error


def read_reply(content: bytes, now: int) -> LimitReport:
    usage = decode(content, _Reply).usage
    used, resets_at = usage.rolling.read(now)
    if not used and resets_at and abs(resets_at - now - FIVE_HOURS * MINUTE) <= MINUTE:
        resets_at = None  # an idle window says "five hours from now" at every poll
    week, month = Window(ONE_WEEK, *usage.weekly.read(now)), monthly_window(*usage.monthly.read(now))
    return LimitReport(now, now, (Window(FIVE_HOURS, used, resets_at), week, month))


def reason_for_refusal(body: bytes) -> Code:
    refusal = try_decode(body, _Refusal)
    return Code.NO_PLAN if refusal and refusal.error.type == "EntitlementError" else Code.FORBIDDEN
