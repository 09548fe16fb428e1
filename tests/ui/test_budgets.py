import tomllib

import pytest

from aiusagebar.model.time import HOUR
from aiusagebar.store.ledger import Ledger
from tests.support.logs import ClaudeLog
from tests.support.screen import words

FILE = ".aiusagebar/config/budgets.toml"


def saved(home):
    return tomllib.loads((home.path / FILE).read_text())


@pytest.fixture
def page_and_screen(home, start):
    for project in ("/work/shop", "/work/blog"):
        ClaudeLog(home, project[-4:], cwd=project).prompt(home.now - HOUR).reply(home.now - HOUR, input=10)
    screen = start()
    return screen.settings("budgets"), screen


def test_a_budget_is_added_changed_and_removed(home, page_and_screen):
    page, screen = page_and_screen
    screen.press(page, "Add a budget…").type(page, "Name", "<b>loops</b>", key=None)
    screen.press(page, "Session").press(page, "Hold").choose(page, "Repo", "/work/shop")
    screen.type(page, "Amount", "＄２．５")
    assert saved(home) == {"<b>loops</b>": {"each": "session", "action": "hold", "usd": 2.5, "repo": "/work/shop"}}
    assert "Hold at $2.50 for each session\nRepo: /work/shop" in words(page)

    screen.press(page, "Change…").choose(page, "Unit", "% of a window").choose(page, "Repo", "All")
    screen.choose(page, "Except a repo", "/work/blog").type(page, "Name", "week", key=None).type(page, "Amount", "90%")
    assert saved(home) == {"week": {"each": "window", "action": "hold", "percent": 90, "except_repo": ["/work/blog"]}}
    assert "Except /work/blog" in words(page) and "does nothing until" in words(page)

    assert "No budget is set." in words(screen.press(page, "Remove").app.settings)
    assert not (home.path / FILE).exists()


@pytest.mark.parametrize(
    ("name", "amount", "said"),
    [(" ", "1", "a name that no other has"), ("old", "1", "a name that no other has"), ("new", "1,5", "Amount: type")],
)
def test_a_mistake_is_said_and_the_form_keeps_what_was_typed(home, page_and_screen, name, amount, said):
    page, screen = page_and_screen
    home.write(FILE, '[old]\neach = "day"\naction = "warn"\nusd = 9\n')
    screen.tick().press(page, "Add a budget…").type(page, "Name", name, key=None).type(page, "Amount", amount)
    assert said in words(screen.tick().app.settings) and amount in words(page).splitlines()
    assert list(saved(home)) == ["old"]


def test_a_change_keeps_filters_that_match_no_history_yet(home, page_and_screen):
    page, screen = page_and_screen
    home.write(FILE, '[x]\neach = "day"\naction = "warn"\nusd = 9\nrepo = "a.b/new"\nexcept_repo = ["a.b/c"]\n')
    before = saved(home)["x"]
    screen.tick().press(page, "Change…").type(page, "Amount", "12")
    assert saved(home) == {"x": before | {"usd": 12}}


def test_the_page_says_when_no_tool_is_connected(home, page_and_screen):
    page, screen = page_and_screen
    assert "No tool is connected" in words(page)
    assert screen.press(page, "Connect…").app.settings.page == "connections"
    home.run("connect", "claude", "--yes")
    assert "No tool is connected" not in words(screen.settings("budgets"))


def test_hiding_names_closes_the_form_and_hides_the_budgets_names(home, page_and_screen):
    page, screen = page_and_screen
    home.write(FILE, '[secret]\neach = "day"\naction = "warn"\nusd = 9\nrepo = "/work/shop"\n')
    screen.tick().press(page, "Change…").hub.change_settings({("hide_names",): True})
    shown = words(screen.settle().app.settings)
    assert "Warn at $9.00 a day" in shown and "secret" not in shown and "shop" not in shown


def test_a_budget_that_is_saved_again_binds_the_threads_that_were_released_from_it(home, page_and_screen):
    page, screen = page_and_screen
    home.write(FILE, '[x]\neach = "session"\naction = "hold"\nusd = 9\n')
    ledger, other = Ledger(home.host), "y\nhold usd 9.0 shop"
    ledger.excuse("shop", ["x\nhold usd 9.0 shop", other])
    screen.tick().press(page, "Change…").type(page, "Amount", "9")
    assert ledger.excused(["shop"]) == {other}
