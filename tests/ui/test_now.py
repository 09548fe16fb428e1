import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from aiusagebar.model.time import HOUR, MINUTE, SECOND
from aiusagebar.ui.window.agent_list import FoldRow
from aiusagebar.ui.window.thread_row import ThreadRow
from tests.support.logs import ClaudeLog, CodexLog
from tests.support.screen import words


def threads(tab):
    return [row for row in tab.list.rows if isinstance(row, ThreadRow)]


@pytest.fixture
def crowd(home):
    """A parent with 300 children, of which the last is still at work. Returns that one's log."""
    begun = home.now - HOUR
    parent = CodexLog(home, begun).prompt(begun, "Port everything").call(begun + SECOND, "wait_agent")
    for number in range(300):
        born = begun + (number + 1) * 11_900
        child = CodexLog(home, born, parent=parent.id, name=f"porter{number}").prompt(born)
        if number < 299:
            child.finish(born + 5 * SECOND, f"Ported module {number}.", input=100, output=10)
    return child


def test_a_growing_log_shows_and_the_view_stays_put(home, crowd, start):
    screen = start()
    tab = screen.tab("now")
    [fold] = [row for row in tab.list.rows if isinstance(row, FoldRow)]
    assert (len(threads(tab)), fold.count) == (2, 299)
    tab.list.press(fold)
    chosen = threads(tab)[150].key
    tab.list.select(chosen)
    tab.card.timeline.zoom(4)
    screen.settle()
    scrolled, (left, right) = tab.list.verticalScrollBar().value(), tab.card.timeline.view
    assert scrolled > 0

    crowd.count(home.now, input=4000, output=321)
    screen.tick(3 * SECOND)
    assert threads(tab)[0].session.usage.output == 299 * 10 + 321
    assert (len(threads(tab)), tab.list.current.key) == (301, chosen)
    assert (tab.list.verticalScrollBar().value(), tab.card.timeline.view) == (scrolled, (left, right))


def test_a_new_theme_keeps_the_selected_child(crowd, start):
    screen = start()
    tab = screen.tab("now")
    chosen = tab.agents.sessions[0].children[7].number
    tab.list.reveal(chosen)
    screen.hub.change_settings({("theme",): "dark"})
    rebuilt = screen.settle().app.window.current
    assert rebuilt is not tab and rebuilt.list.current.key == chosen


def test_the_window_and_the_terminal_fold_the_same_children_and_offer_the_same_reports(home, start):
    begun = home.now - 3 * HOUR
    parent = CodexLog(home, begun).prompt(begun, "Lead")
    for name, at, error in (
        ("done", begun, None),
        ("failed_long_ago", begun, "x"),
        ("failed_now", home.now - MINUTE, "x"),
    ):
        child = CodexLog(home, at + SECOND, parent=parent.id, name=name).prompt(at + SECOND)
        child.finish(at + 9 * SECOND, "My report.", error=error and {"message": error}, output=1)
    tab = start().tab("now")
    for shown in (words(tab.list), home.run("agents").out):
        assert "2 finished children" in shown and "failed_now" in shown and "failed_long_ago" not in shown
    tab.list.unfold(threads(tab)[0], True)
    assert [row.thread.title for row in threads(tab) if row.has_report] == ["done"]
    assert home.run("agents", parent.id).out.count("My report.") == 1


def test_a_childs_report_is_read_from_its_log(home, start):
    begun = home.now - 10 * MINUTE
    parent = CodexLog(home, begun).prompt(begun)
    child = CodexLog(home, begun + SECOND, parent=parent.id, name="scout").prompt(begun + SECOND)
    child.finish(begun + 9 * SECOND, "Found <b>three</b> callers.", input=10, output=1)
    screen = start()
    tab = screen.tab("now")
    tab.list.reveal(threads(tab)[0].session.threads[1].number)
    QTest.keyClick(tab.list, Qt.Key.Key_Return)
    screen.settle()
    assert tab.card.report.isVisible() and tab.card.report.toPlainText() == "Found <b>three</b> callers."


def test_the_timeline_explains_each_span(home, start):
    begun = home.now - 5 * MINUTE
    log = ClaudeLog(home).prompt(begun).reply(begun + MINUTE, tool="Bash", output=1)
    log.result(begun + 3 * MINUTE).reply(begun + 4 * MINUTE, output=1)
    timeline = start().tab("now").card.timeline
    size = timeline.viewport().size()
    points = (QPointF(x, y) for x in range(0, size.width(), 20) for y in range(0, 80, 4))
    said = "\n".join({timeline.words_at(point) for point in points})
    assert "Thinking  1 min\n18:55:00 – 18:56:00" in said and "Tool  2 min\n18:56:00 – 18:58:00" in said


def test_historys_switch_takes_input_wait_out_of_a_sessions_share(home, start):
    log = ClaudeLog(home)
    for minutes in (8, 2):  # a minute's thinking each, and five idle between
        log.prompt(home.now - minutes * MINUTE).reply(home.now - (minutes - 1) * MINUTE, output=1)
    screen = start()
    history = screen.tab("history")
    assert "29%" in words(history)
    screen.press(history, "Count input wait")
    assert "100%" in words(history) and "29%" not in words(history)


def test_a_row_of_history_leads_to_its_timeline_and_back(home, start):
    ClaudeLog(home).prompt(home.now - 30 * HOUR, "Old work").reply(home.now - 29 * HOUR, output=1)
    screen = start()
    assert "No session in the last two hours" in words(screen.tab("now"))
    history = screen.tab("history")
    history.table.opened.emit(history.table.rows[0])
    session = screen.settle().app.window.current
    assert session.card.timeline.isVisible() and "Old work" in words(session)
    assert screen.press(session, "Back").app.window.current is history
