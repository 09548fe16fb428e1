"""The filter bar. Opus 5 costs $5 a million input tokens, and Haiku 4.5 $1. Today is 25 December."""

from datetime import date

import pytest
from PySide6.QtCore import QDate, QPoint, Qt
from PySide6.QtTest import QTest

from aiusagebar.model.time import DAY, HOUR
from tests.support.home import at
from tests.support.logs import ClaudeLog, CodexLog
from tests.support.screen import click_row, export, wait_until, words

HAIKU = "claude-haiku-4-5"


@pytest.fixture
def screen(home, start):
    def session(name, cwd, title, moment, **counts):
        return ClaudeLog(home, name, cwd=cwd).prompt(moment, title).reply(moment + 1000, **counts)

    november = at("2026-11-30T23:00")
    session("a", "/code/shop", "Price the cart", november, input=100_000).reply(
        november + 2000, model=HAIKU, input=50_000
    )
    session("b", "/code/docs", "Write the guide", at("2026-11-01T00:00"), input=20_000)
    session("c", "/code/shop", "Fix the Login form", home.now - 6 * DAY, input=4000)
    session("d", "/code/docs", "Proofread", home.now - HOUR, input=600)
    return start()


def rows(tab):
    return {row.key: row.usage.input for row in tab.table.rows}


def chips(bar):
    return [chip.words for chip in (bar.day, *bar.chips.values()) if chip.isVisible()]


@pytest.mark.parametrize(
    ("period", "expected"),
    [
        ("Today", {"/code/docs": 600}),
        ("This month", {"/code/shop": 4000, "/code/docs": 600}),
        ("Last month", {"/code/shop": 150_000, "/code/docs": 20_000}),
    ],
)
def test_a_named_period_has_its_days_and_no_others(screen, period, expected):
    tab = screen.tab("usage")
    screen.choose(tab.bar, "Period", period)
    assert rows(tab) == expected
    assert sum(model.usage.input for model in tab.page.models) == sum(expected.values())


def test_today_moves_on_at_midnight_and_an_empty_period_says_what_to_do(screen):
    tab = screen.tab("usage")
    screen.choose(tab.bar, "Period", "Today").tick(6 * HOUR)
    assert "Choose a longer period" in words(tab)


def test_any_dates_can_be_chosen_and_never_run_backwards(screen):
    tab = screen.tab("usage")
    screen.choose(tab.bar, "Period", "Dates…")
    assert tab.bar.range.days == (date(2026, 11, 26), date(2026, 12, 25))
    tab.bar.range.last.setDate(QDate(2026, 11, 1))
    screen.settle()
    assert (tab.bar.range.first.day, rows(tab)) == (date(2026, 11, 1), {"/code/docs": 20_000})


def test_a_click_on_a_repo_gives_its_cost_by_model_and_the_export_follows(screen, tmp_path):
    tab = screen.tab("usage")
    assert chips(tab.bar) == ["Repo", "Model"]  # every other filter has only one value
    screen.choose(tab.bar, "Period", "Last month")
    click_row(screen, tab.table, "shop")
    assert chips(tab.bar) == ["Repo: shop", "Model"] and "$0.55" in words(tab)
    exported = {row["key"]: float(row["cost_usd"]) for row in export(screen, tab, tmp_path / "usage.csv")}
    assert exported == pytest.approx({"claude-opus-5": 0.5, HAIKU: 0.05})

    history = screen.tab("history")
    assert [row["title"] for row in export(screen, history, tmp_path / "history.csv")] == ["Price the cart"]
    chip = history.bar.chips["repo"]
    QTest.mouseClick(chip, Qt.MouseButton.LeftButton, pos=QPoint(chip.width() - 12, 14))
    assert rows(screen.tab("usage")) == {"/code/shop": 150_000, "/code/docs": 20_000}


def test_the_keyboard_narrows_from_repo_to_model_to_session(screen):
    tab = screen.tab("usage")
    screen.activate(screen.app.window)
    tab.table.setFocus(Qt.FocusReason.TabFocusReason)
    for _ in range(3):
        QTest.keyClick(tab.table, Qt.Key.Key_Return)
        screen.settle()
    page = screen.app.window.current
    assert page.heading.text() == "Price the cart"
    screen.press(page, "Back")
    assert chips(tab.bar) == ["Repo: shop", "Model: claude-opus-5"]
    screen.press(tab.bar, "Clear filters")
    assert rows(tab) == {"/code/shop": 154_000, "/code/docs": 600}


def test_a_day_narrows_all_but_the_chart(screen):
    tab = screen.tab("usage")
    screen.choose(tab, "Group by", "Day")
    click_row(screen, tab.table, "Sat, Dec 19")
    assert (chips(tab.bar)[0], rows(tab), len(tab.page.days)) == ("Day: Sat, Dec 19", {"/code/shop": 4000}, 30)
    tab.chart.pressed.emit(29)
    screen.settle()
    assert rows(tab) == {"/code/docs": 600}


def test_find_searches_from_any_tab_and_a_miss_names_the_nearest_word(screen):
    screen.tab("limits")
    window = screen.activate(screen.app.window)
    QTest.keyClick(window, Qt.Key.Key_F, Qt.KeyboardModifier.ControlModifier)
    QTest.keyClicks(window.focusWidget(), "login")
    wait_until(lambda: [row.title for row in window.current.table.rows] == ["Fix the Login form"])
    screen.choose(window, "Period", "Today")
    assert "Choose a longer period, or clear a filter." in words(window)
    screen.type(window, "Search", "logim")
    for name in ("history", "usage"):
        assert "Nothing in the history matches “logim”. Nearest: login." in words(screen.tab(name))


def test_a_value_that_has_left_the_history_says_so_and_names_the_nearest(screen):
    tab = screen.tab("usage")
    tab.bar.narrow("repo", "/code/shop2")
    assert "Nothing in the history matches “/code/shop2”. Nearest: /code/shop" in words(screen.settle().app.window)
    screen.press(screen.app.window, "Hide names")
    assert "Nearest: Repo" in words(tab) and "shop" not in words(screen.app.window, hidden_too=True)


def test_an_account_beside_a_tool_that_lacks_it_matches_nothing(home, start):
    home.write(".aiusagebar/config/settings.toml", '[services.claude.accounts.work]\nfolder = "~/.claude-work"\n')
    ClaudeLog(home, root=".claude-work").reply(home.now - HOUR, input=5)
    CodexLog(home, home.now - HOUR).prompt(home.now - HOUR).finish(home.now - HOUR + 1000, input=7)
    screen = start()
    tab = screen.tab("usage")
    screen.choose(tab.bar, "Account", "work")
    assert rows(tab) == {"/code/shop": 5}
    screen.choose(tab.bar, "Tool", "Codex")
    assert "Nothing matches in this period" in words(tab)


def test_filters_outlast_hide_names_and_a_new_theme(screen):
    tab = screen.tab("usage")
    screen.choose(tab.bar, "Repo", "shop").type(tab.bar, "Search", "cart").press(screen.app.window, "Hide names")
    shown = words(screen.app.window, hidden_too=True)
    assert "shop" not in shown and "cart" not in shown and tab.page.total.input == 154_000

    screen.press(tab.bar, "Clear filters")
    click_row(screen, tab.table, next(row.key for row in tab.table.rows if row.usage.input == 600))
    screen.hub.change_settings({("theme",): "dark", ("hide_names",): False})
    tab = screen.settle().tab("usage")
    assert (chips(tab.bar)[0], tab.page.total.input) == ("Repo: docs", 600)
