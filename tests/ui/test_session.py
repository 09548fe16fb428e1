import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip

from aiusagebar.model.time import DAY, MINUTE
from tests.support.logs import ClaudeLog
from tests.support.screen import click_row, pause, words

ID = "0b9e6c1a-52f7-4d0e-9c55-7a1d3e8f2b64"


@pytest.fixture
def screen(home, start):
    """Opens a session whose calls cost 50, 6, 10 and 1 cents."""
    begun = home.now - 2 * DAY
    log = ClaudeLog(home, ID).prompt(begun, "Old work").reply(begun + MINUTE, input=100_000)
    log.reply(begun + 2 * MINUTE, input=2000, read=100_000)
    log.add(begun + 3 * MINUTE, "system", subtype="compact_boundary").reply(begun + 4 * MINUTE, input=20_000)
    ClaudeLog(home, ID, "a1", description="Scout").prompt(begun + MINUTE).reply(begun + 2 * MINUTE, input=2000)
    screen = start()
    history = screen.tab("history")
    assert "$0.67" in words(history)
    click_row(screen, history.table, "Old work")
    return screen


def points(chart, count):
    """Returns what the chart says of its last points, as the arrow key goes through them."""
    said = []
    for _ in range(count):
        QTest.keyClick(chart, Qt.Key.Key_Left)
        said.insert(0, chart.accessibleDescription())
    return said


def test_a_sessions_page_has_its_facts_and_an_id_to_copy(screen):
    page = screen.app.window.current
    shown = words(page).splitlines()
    assert {"Start: Dec 23, 2026 19:00", "Repo: shop", "List price: $0.67", "Calls: 4", ID} <= set(shown)
    screen.press(page, "Copy")
    assert QApplication.clipboard().text() == ID


def test_the_chart_has_the_selected_threads_context_by_call(screen):
    page = screen.app.window.current
    assert points(page.context, 3) == [
        "Dec 23 19:01 · call 1\n100,000 tokens, 0 from the cache",
        "Dec 23 19:02 · call 2\n102,000 tokens, 100,000 from the cache",
        "Dec 23 19:04 · call 3\n20,000 tokens, 0 from the cache\nAfter a compaction",
    ]
    page.list.reveal(page.agents.sessions[0].children[0].number)
    screen.hub.change_settings({("theme",): "dark"})  # the page and its selection outlast this
    page = screen.settle().app.window.current
    assert points(page.context, 1) == ["Dec 23 19:02 · call 1\n2,000 tokens, 0 from the cache"]


def test_a_value_stays_while_the_mouse_rests_on_it(screen):
    chart = screen.app.window.current.context
    place = chart.position_of(1).toPoint()
    QTest.mouseMove(chart.viewport(), place)
    QApplication.sendEvent(chart.viewport(), QHelpEvent(QEvent.Type.ToolTip, place, chart.mapToGlobal(place)))
    pause(400)  # Qt hides a tooltip 300 ms after it is told to
    assert QToolTip.isVisible() and "102,000 tokens" in QToolTip.text()
