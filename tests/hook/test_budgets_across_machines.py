"""Other machines' calls count toward the budgets here."""

import pytest

from tests.hook.test_budgets import budget, spend
from tests.support.exchange import machine, sync
from tests.support.logs import ClaudeLog


@pytest.mark.parametrize(("flags", "stops"), [("", True), ("--tool claude", True), ("--machine laptop", False)])
def test_a_days_budget_counts_other_machines_unless_it_names_this_one(home, hook, tmp_path, flags, stops):
    remote = machine(tmp_path, "server")
    remote.now = home.now
    spend(ClaudeLog(remote, "there"), 0.7)
    home.run("config", "set", "machine_name", "laptop")
    sync(home, remote)
    budget(home, f"--each day --usd 1 --action stop {flags}")
    assert hook.stops(spend(ClaudeLog(home, "here"), 0.4)) is stops
