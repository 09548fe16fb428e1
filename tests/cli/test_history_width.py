import pytest
from rich.cells import cell_len

from tests.support.busy_home import fill_with_five_accounts


@pytest.mark.parametrize("language", ["en", "ko", "ja"])
def test_each_table_of_history_fits_110_columns_in_one_piece(home, server, monkeypatch, language):
    fill_with_five_accounts(home, server)
    home.run("config", "set", "language", language)
    monkeypatch.setenv("COLUMNS", "110")
    assert max(map(cell_len, home.run("history").out.splitlines())) <= 110
    [line] = [line for line in home.run("history", "--table", "sessions").out.splitlines() if "$0.09" in line]
    assert line.startswith("Move the order pipeline to the new")
    for table, model in (("by_parent", "claude-opus-5"), ("by_child", "claude-sonnet-5")):
        assert home.run("history", "--table", table).out.count(model) == 1


def test_history_names_the_tool_and_keeps_the_key_in_csv(home, server):
    fill_with_five_accounts(home, server)
    shown = home.run("history", "--table", "totals").out
    assert "\nTool " in shown and "Claude Code" in shown
    assert home.run("history", "--table", "totals", "--csv").out.startswith("service,")
