from PySide6.QtGui import QGuiApplication

from aiusagebar.ui.window.advice_card import AdviceCard
from aiusagebar.ui.window.session import SessionPage
from tests.cli.test_advise import loop, play
from tests.support.screen import words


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
