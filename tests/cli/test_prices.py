"""The price list changes only when the user asks for a newer one."""

import pytest

from tests.support.figures import totals
from tests.support.logs import ClaudeLog

PATH = "/v1/prices"
NEW_MODEL = "claude-opus-9"
TABLE = [
    {
        "id": "anthropic",
        "name": "Anthropic",
        "api_pattern": "https://api\\.anthropic\\.com",
        "model_match": {"contains": "claude"},
        "models": [{"id": NEW_MODEL, "match": {"equals": NEW_MODEL}, "prices": {"input_mtok": 7, "output_mtok": 70}}],
    }
]


@pytest.mark.parametrize("model", ["claude-opus-5-6", "claude-sonnet-5-6", "gpt-6.2-sol", "gemini-3.8-flash"])
def test_the_tools_default_models_have_a_listed_price(home, model):
    ClaudeLog(home, model=model).reply(home.now, output=1)
    assert (totals(home)["approximate_calls"], totals(home)["unpriced_calls"]) == (0, 0)


def test_a_fetched_list_reprices_the_history_and_no_token_is_sent(home, server):
    ClaudeLog(home, model=NEW_MODEL).reply(home.now, output=1_000_000)
    server.reply(PATH, TABLE)
    before = home.json("prices")
    assert (before["guessed"], before["fetched_at"], server.seen) == ([NEW_MODEL], None, [])
    after = home.json("prices", "update")
    assert (after["guessed"], after["fetched_at"] is None, totals(home)["cost_usd"]) == ([], False, 70)
    assert ["Authorization" in request.headers for request in server.seen] == [False]


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"<html>", 200), ([], 200), ({"units": {}}, 200), ([{"id": 3}], 200), (b"\xff", 200), (7, 200), (TABLE, 503)],
)
def test_a_list_that_is_not_understood_changes_nothing(home, server, body, status):
    ClaudeLog(home, model=NEW_MODEL).reply(home.now, output=1_000_000)
    server.reply(PATH, TABLE)
    home.run("prices", "update")
    server.reply(PATH, body, status)
    result = home.run("prices", "update")
    assert (result.code, result.err.startswith("usagectl: "), totals(home)["cost_usd"]) == (1, True, 70)
