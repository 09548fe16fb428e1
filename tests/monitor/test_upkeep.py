import os

import pytest

from aiusagebar.model.query import Query
from aiusagebar.model.time import DAY, HOUR, MINUTE
from aiusagebar.monitor import overview
from aiusagebar.monitor.core import PollReason
from aiusagebar.store import usage
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply
from tests.support.server import sign_in


@pytest.mark.parametrize("other_scans", [False, True])
def test_among_many_logs_recent_ones_are_read_each_minute_and_old_ones_less_often(home, monkeypatch, other_scans):
    monkeypatch.setattr(overview, "_LOGS_PER_EXTRA_MINUTE", 1)  # so that two logs make three rounds
    recent, old = ClaudeLog(home, "recent"), ClaudeLog(home, "old", root="sync")
    home.run("config", "set", "services.claude.log_folders", "~/sync")
    for log, age in ((recent, HOUR), (old, 9 * DAY)):
        log.reply(home.now - age, input=1)
        os.utime(log.path, ((home.now - age) / 1000,) * 2)
    monitor, upkeep = home.monitor(), overview.Upkeep()
    monitor.scan()

    def calls_after_a_minute():
        if other_scans:
            upkeep.note_scan(home.now)
        home.now += MINUTE
        upkeep.tick(monitor, scan=True, watching=False, poll_reason=PollReason.TIMER)
        return monitor.store.db.execute("SELECT count(*) FROM calls").fetchone()[0]

    assert calls_after_a_minute() == 2
    recent.reply(home.now, input=1)
    old.reply(home.now, input=1)
    assert [calls_after_a_minute() for _ in range(3)] == [3, 3, 4]


def test_after_a_poll_without_a_scan_the_app_reads_the_latest_calls_at_once(home, server):
    sign_in(home, "claude")
    server.reply("claude", claude_reply(40, home.now + HOUR))
    log, monitor, upkeep = ClaudeLog(home).reply(home.now, input=1), home.monitor(), overview.Upkeep()
    monitor.scan()
    assert upkeep.tick(monitor, scan=True, watching=False, poll_reason=PollReason.TIMER).refresh_is_due
    log.reply(home.now, input=1)
    assert home.run("refresh", "--due", "--polls-only").code == 0
    assert monitor.store.remembered(usage.total, Query()).calls == 1
    upkeep.note_poll()
    news = upkeep.tick(monitor, scan=True, watching=False, poll_reason=PollReason.TIMER)
    assert (news.overview.statuses[0].headline.used_percent, news.refresh_is_due) == (40, False)
    assert monitor.store.remembered(usage.total, Query()).calls == 2
    log.reply(home.now, input=1)
    home.run("refresh", "--logs-only")
    assert monitor.store.remembered(usage.total, Query()).calls == 3
