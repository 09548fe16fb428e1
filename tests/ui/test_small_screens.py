"""Five busy accounts, in the window that a 1366x768 screen gets and in the least one."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QScrollArea, QScrollBar

from aiusagebar.ui import theme
from aiusagebar.ui.widgets.controls import SideTabs
from aiusagebar.ui.window.thread_row import ThreadRow
from tests.support.busy_home import fill_with_five_accounts
from tests.support.screen import painted_words


@pytest.fixture
def screen(home, server, start):
    fill_with_five_accounts(home, server)
    return start()


def sized(screen, name, size):
    tab = screen.tab(name)
    screen.app.window.resize(*size)
    screen.settle()
    assert screen.app.window.size().toTuple() == size
    return tab


def test_what_matters_shows_without_scrolling_on_a_laptop(screen):
    laptop = theme.WINDOW_SIZE[0], 708
    limits = sized(screen, "limits", laptop)
    assert len(limits.cards.cards) == 10
    assert limits.split.mapTo(limits, QPoint(0, 3 * theme.ROW)).y() < limits.height()

    usage = sized(screen, "usage", laptop)
    screen.choose(usage, "Group by", "Session")
    assert [bar for bar in usage.findChildren(QScrollBar) if bar.isVisible()] == [usage.table.verticalScrollBar()]

    now = sized(screen, "now", laptop)
    port, model = now.list.viewport().rect(), now.list.model()
    in_view = [row for at, row in enumerate(now.list.rows) if port.contains(now.list.visualRect(model.index(at)))]
    threads = [row for row in in_view if isinstance(row, ThreadRow)]
    assert len(threads) > 4 and threads[0].thread.working
    assert now.card.timeline.viewport().height() <= now.card.timeline.wanted_height


@pytest.mark.parametrize("language", ["en", "ko", "ja"])
def test_nothing_is_cut_off_or_scrolls_sideways_in_the_least_window(screen, language):
    screen.hub.change_settings({("language",): language})
    limits = sized(screen.settle(), "limits", theme.WINDOW_LEAST)
    for card in limits.cards.cards.values():
        painted = "".join(painted_words(card, whole_only=True))
        assert card.resets.replace(" ", "") in painted.replace(" ", "")

    history = sized(screen, "history", theme.WINDOW_LEAST)
    for name, button in history.which.buttons.items():
        button.click()
        table = screen.settle().app.window.current.table
        assert table.rows and table.horizontalHeader().length() <= table.viewport().width()
        figures = [each for each in table.columns if each.kind == "number" and each not in table.left_out]
        assert {each.text(table.rows[0]) for each in figures} <= set(painted_words(table, whole_only=True))
        if name == "sessions":
            assert table.columnWidth(0) > table.width() / 3 and figures[-1].key == "cost_usd"


@pytest.mark.parametrize("language", ["en", "ko", "ja"])
def test_every_page_of_the_settings_fits_the_dialog(home, screen, language):
    home.write(home.host.budgets_path, f'[{"long" * 16}]\neach = "day"\naction = "warn"\nusd = 9\n')
    screen.hub.change_settings({("language",): language})
    screen.settle().settings("general")
    dialog = screen.app.settings
    assert dialog.width() < 1000 and dialog.height() < 700
    for name in dialog.pages:
        area = screen.settings(name).findChild(QScrollArea)
        assert area.widget().width() <= area.viewport().width(), name
    names = [each.words for each in dialog.findChild(SideTabs).buttons.values()]
    assert painted_words(dialog.findChild(SideTabs), whole_only=True) == names
