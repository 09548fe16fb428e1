"""What a thread's row in Now says, and what its menu does."""

import os

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent, QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QScrollBar

from aiusagebar.model.control import Action, Breach, Budget, BudgetScope, Intervention, InterventionKind
from aiusagebar.model.time import MINUTE, SECOND
from aiusagebar.store.ledger import Ledger
from aiusagebar.ui.window.agent_list import GroupRow
from aiusagebar.ui.window.thread_menu import ThreadMenu
from aiusagebar.ui.window.thread_row import ThreadRow
from tests.support.logs import ClaudeLog, CodexLog
from tests.support.screen import painted_words, pause, words


def at_work(home, session="s1", title="Port it", calls=1, **more):
    log = ClaudeLog(home, session, **more)
    log.common["gitBranch"] = "<i>fix</i>"
    log.prompt(home.now - 2 * MINUTE, title)
    for number in range(calls):
        if number:
            log.result(home.now - MINUTE + number * SECOND, f"t{number - 1}")
        at = home.now - MINUTE + number * SECOND + 1
        log.reply(at, tool="Bash", given={"command": "make"}, call=f"t{number}", input=40_000)
    return log


def open_menu(screen, tab):
    """Opens the current row's menu by the keyboard, and returns its entries."""
    QTest.keyClick(tab.list, Qt.Key.Key_Space)
    return entries(screen, tab)


def entries(screen, tab):
    screen.settle()
    [menu] = [each for each in tab.findChildren(ThreadMenu) if each.isVisible()]
    menu.hide()
    return {action.text(): action for action in menu.actions() if action.text() and action.isEnabled()}


def choose(screen, tab, entry):
    open_menu(screen, tab)[entry].trigger()
    screen.settle()


def test_a_row_has_its_account_branch_cost_and_context_and_marks_a_loop(home, start):
    home.write(".aiusagebar/config/settings.toml", '[services.claude.accounts.work]\nfolder = "~/.claude-work"')
    at_work(home, calls=6, root=".claude-work")
    painted = painted_words(start().tab("now").list, whole_only=True)
    assert "Claude Code·work · <i>fix</i> · claude-opus-5 · make" in painted
    assert {"shop", "$1.20 · context 40K", "same command 6 times"} <= set(painted)  # 240,000 tokens at $5 a million


def test_sessions_are_listed_by_urgency_and_a_held_one_says_why(home, start):
    batch = ClaudeLog(home, "s1")
    batch.common["entrypoint"] = "sdk-cli"
    batch.prompt(home.now - 9 * SECOND, "Batch").reply(home.now - 8 * SECOND, output=1)
    ClaudeLog(home, "s2").prompt(home.now - MINUTE, "Answered").reply(home.now - 50 * SECOND, output=1)
    at_work(home, "s3", "Working")
    at_work(home, "s4", "Costly")
    breach = Breach("cap", Budget(each=BudgetScope.SESSION, action=Action.HOLD, usd=0.1), 0.2, "s4")
    Ledger(home.host).note(
        Intervention(InterventionKind.HELD, home.now, "claude", "s4", "s4", breach=breach, pid=os.getpid())
    )
    tab = start().tab("now")
    listed = [tab.list.describe(row).split("\n")[0] for row in tab.list.rows if isinstance(row, GroupRow | ThreadRow)]
    assert listed == ["Needs you", "Costly", "Active", "Working", "Finished its turn", "Answered", "Exited", "Batch"]
    assert "Held by the budget “cap”: $0.20 of $0.10" in painted_words(tab.list) and "1 needs you" in words(tab)


def test_the_menu_offers_to_connect_and_then_holds_releases_and_stops(home, start):
    at_work(home)
    screen, ledger = start(), Ledger(home.host)
    tab = screen.tab("now")
    assert list(open_menu(screen, tab)) == ["Go to its terminal", "Connect Claude Code to hold or stop…", "Copy id"]
    choose(screen, tab, "Connect Claude Code to hold or stop…")
    screen.press(screen.app.dialog, "Connect")

    choose(screen, tab, "Hold")
    assert [(each.thread, each.action) for each in ledger.orders()] == [("s1", "hold")]
    assert "Will be held at its next tool call" in painted_words(tab.list)
    assert tab.list.visualRect(tab.list.currentIndex()).height() == tab.list.current.height
    choose(screen, tab, "Release")
    assert ledger.orders() == []
    choose(screen, tab, "Stop")
    assert [each.action for each in ledger.orders()] == ["stop"]
    choose(screen, tab, "Copy id")
    assert QGuiApplication.clipboard().text() == "s1"


def test_the_menu_opens_for_the_row_under_a_right_click_or_its_button(home, start):
    at_work(home, "s1")
    at_work(home, "s2")
    screen = start()
    tab = screen.tab("now")
    port = tab.list.viewport()
    places = {
        row.thread.id: tab.list.visualRect(tab.list.model().index(at))
        for at, row in enumerate(tab.list.rows)
        if isinstance(row, ThreadRow)
    }
    point = places["s2"].center()
    QApplication.sendEvent(port, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, port.mapToGlobal(point)))
    entries(screen, tab)["Copy id"].trigger()
    assert QGuiApplication.clipboard().text() == "s2"
    QTest.mouseClick(port, Qt.MouseButton.LeftButton, pos=places["s1"].topRight() + QPoint(-15, 12))
    entries(screen, tab)["Copy id"].trigger()
    assert QGuiApplication.clipboard().text() == "s1"


@pytest.mark.parametrize("view", ["timeline", "report"])
def test_now_has_one_scroll_bar(home, start, view):
    begun = home.now - 10 * MINUTE
    parent = CodexLog(home, begun).prompt(begun)
    for born in range(begun + SECOND, begun + 40 * SECOND, SECOND):
        child = CodexLog(home, born, parent=parent.id, name="scout").prompt(born)
    child.finish(born + SECOND, "A line.\n" * 200, output=1)
    screen = start()
    tab = screen.tab("now")
    tab.list.reveal(next(each.number for each in tab.agents.sessions[0].children if each.id == child.id))
    assert tab.list.viewport().rect().contains(tab.list.visualRect(tab.list.currentIndex()))
    tab.card.open_view(view)
    screen.settle()
    pause(20)
    shown = [bar for bar in tab.findChildren(QScrollBar) if bar.isVisible()]
    assert shown == [(tab.list if view == "timeline" else tab.card.report).verticalScrollBar()]
