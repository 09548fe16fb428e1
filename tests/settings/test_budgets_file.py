"""budgets.toml as a user writes it by hand."""

import pytest

from aiusagebar.model.control import Action
from aiusagebar.settings import budgets


@pytest.mark.parametrize(
    ("lines", "mistake"),
    [
        ('each = "daily"', "mine.each = 'daily': expected one of child, session, day, window"),
        ('each = "day"\naction = "pause"', "mine.action = 'pause': expected one of warn, hold, stop"),
    ],
)
def test_a_wrong_choice_gets_the_right_ones(home, lines, mistake):
    home.write(home.host.budgets_path, f"[mine]\nusd = 5\n{lines}\n")
    assert mistake in home.run("budget", "list").err


def test_a_budget_with_no_action_warns(home):
    path = home.write(home.host.budgets_path, '[mine]\neach = "day"\nusd = 5\n')
    assert budgets.load(str(path))["mine"].action is Action.WARN
    assert home.json("budget", "list")["budgets"][0]["action"] == "warn"
