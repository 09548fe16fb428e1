"""A Claude user who makes one call an hour, from 09:30 to 16:30 on weekdays, with the readings that go with it."""

from aiusagebar.model.limits import ONE_WEEK, LimitReport, Window
from aiusagebar.model.time import DAY, HOUR, MINUTE, WEEK
from aiusagebar.store.reports import save_second_hand
from tests.support.home import at
from tests.support.logs import ClaudeLog

MONDAY = at("2026-12-21T00:00:00")  # each week's window opens on a Monday's midnight
CALL_USD = 0.5  # 100,000 input tokens at $5 a million


def work(home, points_a_call, past_weeks=3, plan="Max 5x"):
    """Writes the 40 calls of each week, and a reading each hour, up to the home's time. A full week refuses calls."""
    home.run("config", "set", "services.claude.live", "false")
    log, reports = ClaudeLog(home), []
    for start in range(MONDAY - past_weeks * WEEK, home.now, WEEK):
        used = 0
        for hour in range(start + HOUR, min(start + WEEK - 1, home.now) + 1, HOUR):
            day, time = divmod(hour - start, DAY)
            if day < 5 and 10 * HOUR <= time <= 17 * HOUR and used < 100:
                log.reply(hour - 30 * MINUTE, input=100_000)
                used = min(100, used + points_a_call)
            reports.append(LimitReport(hour, hour, (Window(ONE_WEEK, used, start + WEEK),), plan=plan))
    monitor = home.monitor()
    monitor.scan()
    with monitor.store.writing() as db:
        save_second_hand(db, monitor.accounts("claude")[0].id, reports, home.now)
    return log
