import sys
from unittest import mock

import pytest
from PySide6.QtGui import QGuiApplication

from aiusagebar.model.time import MINUTE
from aiusagebar.monitor import advice_page
from aiusagebar.ui import adviser
from aiusagebar.ui.window.advice_card import AdviceCard
from aiusagebar.ui.window.session import SessionPage
from tests.cli.test_advise import loop, play
from tests.support.screen import wait_until, words


def test_a_card_has_the_commands_figure_and_leads_to_the_session(home, start):
    loop(home)
    screen = start()
    tab = screen.tab("advice")
    assert all(each in words(tab) for each in ("Saves $3.00", "60 calls ran a command again", "only 1 day"))
    screen.press(tab, "Copy")
    assert QGuiApplication.clipboard().text() == home.json("advise")["advice"][0]["action"].splitlines()[1]
    screen.press(tab, "Mend the secret till")
    assert isinstance(screen.app.window.current, SessionPage)


def test_advice_is_dismissed_for_the_terminal_too_and_can_be_brought_back(home, start):
    loop(home)
    screen = start()
    tab = screen.tab("advice")
    screen.press(tab, "Dismiss")
    assert not [card for card in tab.findChildren(AdviceCard) if card.isVisible()]
    assert home.json("advise")["advice"] == []
    screen.press(tab, "Bring back")
    assert "Saves $3.00" in words(tab)


def test_it_follows_the_filters_and_says_when_there_is_nothing(home, start):
    loop(home)
    play(home, [{"output": 1000}], "thrifty", cwd="/code/docs")
    screen = start()
    tab = screen.tab("advice")
    tab.bar.narrow("repo", "/code/docs")
    assert "Nothing to change" in words(screen.settle().app.window)
    screen.choose(tab.bar, "Period", "Last month")
    assert "Nothing matches in this period" in words(tab)


def test_hiding_names_hides_the_sessions_titles(home, start):
    loop(home)
    screen = start()
    tab = screen.tab("advice")
    screen.press(screen.app.window, "Hide names")
    assert "Saves $3.00" in words(tab)
    assert "secret" not in words(tab)


@pytest.fixture
def children(monkeypatch):
    """Makes any history count as a long one, and records the children that are started for it."""
    monkeypatch.setattr(advice_page, "FEW_CALLS", 0)
    with mock.patch.object(adviser, "start_usagectl", wraps=adviser.start_usagectl) as started:
        yield started


def test_a_child_replays_many_calls_and_its_answer_is_kept_until_there_are_more(home, start, children):
    loop(home)
    screen = start()
    tab = screen.tab("advice")
    assert "Saves $3.00" in words(tab) and children.call_count == 1
    screen.choose(tab.bar, "Period", "Last month")
    assert "Saves" not in words(tab)
    before = children.call_count
    screen.choose(tab.bar, "Period", "30 days")
    assert "Saves $3.00" in words(tab) and children.call_count == before
    loop(home, session="another")
    screen.tick(MINUTE)
    assert "Saves $6.00" in words(tab)


def test_other_tabs_load_while_the_child_hangs_and_its_death_is_told(home, start, children):
    children.side_effect = lambda process, *_: process.start(sys.executable, ["-c", "import time; time.sleep(60)"])
    loop(home)
    screen = start()
    screen.app.open_window("advice")
    wait_until(lambda: children.called)
    tab = screen.app.window.current
    screen.app.open_window("usage")
    wait_until(lambda: screen.app.window.current.page)
    assert not screen.hub.adviser.is_idle
    children.call_args.args[0].kill()
    screen.settle()
    assert "This could not be loaded" in words(tab, hidden_too=True)


def test_names_that_are_hidden_while_the_child_works_are_not_shown(home, start, children):
    loop(home)
    screen = start()
    screen.app.open_window("advice")
    wait_until(lambda: children.called)
    screen.press(screen.app.window, "Hide names")
    shown = words(screen.app.window, hidden_too=True)
    assert "Saves $3.00" in shown and "secret" not in shown
