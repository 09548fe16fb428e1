import pytest
from PySide6.QtCore import QDate

from aiusagebar.model.time import DAY
from aiusagebar.ui.widgets.dates import DateRange
from tests.support.logs import ClaudeLog
from tests.support.screen import words


def paid(screen):
    tab = screen.tab("usage")
    screen.choose(tab, "Group by", "Payer")
    return {row.key: row.usage.input for row in tab.table.rows}


def test_a_correction_moves_a_periods_calls_and_can_be_undone(home, start):
    ClaudeLog(home).reply(home.now - 9 * DAY, input=100_000).reply(home.now - 2 * DAY, input=20_000)
    screen = start()
    page = screen.settings("payers")
    assert {"Claude plan", "no sign of another payer", "2 calls", "$0.60"} <= set(words(page).splitlines())

    screen.press(page, "Correct…").choose(page, "Paid by", "API, billed by use")
    page.findChild(DateRange).first.setDate(QDate(2026, 12, 20))
    screen.press(page, "Save")
    assert all(each in words(page) for each in ("Dec 20, 2026 – Dec 23, 2026 · your correction", "$0.10", "$0.50"))
    assert paid(screen) == {"claude": 100_000, "api": 20_000}

    screen.press(page, "Undo")
    assert "$0.60" in words(page) and "your correction" not in words(page)
    assert [row["key"] for row in home.json("report", "--by", "payer")["rows"]] == ["claude"]


def test_the_machine_can_be_named(home, start):
    ClaudeLog(home).reply(home.now - DAY, input=1)
    screen = start()
    screen.type(screen.settings("machines"), "This machine's name", "laptop")
    assert [row["key"] for row in home.json("report", "--by", "machine")["rows"]] == ["laptop"]


@pytest.mark.parametrize(("platform", "is_offered"), [("linux", False), ("win32", True)])
def test_protected_folders_are_offered_only_where_there_are_some(home, start, platform, is_offered):
    home.platform = platform
    screen = start()
    page = screen.settings("general")
    assert ("Look in protected folders" in words(page)) == is_offered
    if is_offered:
        assert screen.press(page, "Look in protected folders").hub.settings.look_in_protected_folders
