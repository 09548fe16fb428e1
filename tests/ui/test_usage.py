from zoneinfo import ZoneInfo

import pytest

from aiusagebar.model.time import DAY, HOUR
from tests.support.home import TOKEN_FIELDS, at, tokens
from tests.support.logs import ClaudeLog, CodexLog
from tests.support.screen import export, words


def counts(usage):
    return {name: getattr(usage, name) for name in TOKEN_FIELDS}


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [("Asia/Seoul", "2026-12-20", 24), ("America/Santiago", "2026-09-06", 23), ("America/Santiago", "2026-04-04", 25)],
)
def test_totals_equal_the_reports_on_days_of_any_length(home, start, zone, day, hours):
    home.zone, home.now = ZoneInfo(zone), at(day) + 3 * DAY
    log = ClaudeLog(home)
    for hour in range(1, 10 * 24):
        log.reply(home.now - hour * HOUR + 1000, input=100, output=1)
    screen = start()
    tab = screen.tab("usage")
    screen.choose(tab.bar, "Period", "7 days")
    report = home.json("report", "--days", 7, "--by", "day")
    assert counts(tab.page.total) == tokens(report["totals"])
    days = {each.date.isoformat(): counts(each.usage) for each in tab.page.days}
    assert days == {row["key"]: tokens(row) for row in report["rows"]}
    assert (len(days), days[day]["output"]) == (7, hours)


def test_a_click_on_a_day_narrows_the_rest_to_it(home, start):
    ClaudeLog(home, "old", cwd="/code/docs").reply(home.now - 2 * DAY, input=700)
    CodexLog(home, home.now - HOUR).prompt(home.now - HOUR).finish(home.now - HOUR + 1000, input=50, output=4)
    screen = start()
    tab = screen.tab("usage")
    assert [row.usage.tokens for row in tab.table.rows if row.key == "/code/shop"] == [54]
    tab.chart.pressed.emit(len(tab.page.days) - 3)
    screen.settle()
    assert [(row.key, row.usage.tokens) for row in tab.table.rows] == [("/code/docs", 700)]
    screen.press(tab.bar, "Clear filters")
    assert tab.page.total.tokens == 754


def test_geminis_tokens_are_in_the_window(home, start):
    truth = home.add_recording("antigravity/basic")
    screen = start()
    tab = screen.tab("usage")
    screen.choose(tab.bar, "Period", "All time")
    assert counts(tab.page.total) == tokens(truth["totals"])
    assert "Antigravity" in words(tab)


def test_exports_hold_exact_figures_and_no_formula(home, start, tmp_path):
    ClaudeLog(home, cwd="=1+1").prompt(home.now - HOUR, "=SUM(A1) 한글").reply(home.now - HOUR + 1000, input=1_234_567)
    screen = start()
    [project] = export(screen, screen.tab("usage"), tmp_path / "usage.csv")
    assert "'=1+1" in project.values() and project["input"] == "1234567"
    [session] = export(screen, screen.tab("history"), tmp_path / "history.csv")
    assert "'=SUM(A1) 한글" in session.values()


def test_the_window_remembers_its_size_and_tab(home, start):
    screen = start()
    screen.tab("history")
    screen.app.window.resize(screen.app.window.minimumWidth(), 650)
    screen.hub.change_settings({("theme",): "dark"})  # which builds the window anew
    window = screen.settle().app.window
    assert (type(window.current).__name__, window.height()) == ("HistoryTab", 650)
    screen.close()
    assert "tab=history" in (home.path / ".aiusagebar/data/window.ini").read_text()
