"""Seeded damage to what another machine says of itself: no sync or view fails, and its calls stay counted once."""

import json
import random

import pytest

from aiusagebar.model.control import Action, Breach, Budget, BudgetScope, Intervention, InterventionKind
from aiusagebar.store.ledger import Ledger
from tests.support.damage import ROUNDS, damaged
from tests.support.logs import ClaudeLog


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_a_damaged_index_with_its_live_report(home, box, tmp_path, seed):
    box.ask_permission()
    ClaudeLog(box, "costly").prompt(box.now - 1000).reply(box.now - 1000, tool="Bash", input=1)
    breach = Breach("small", Budget(each=BudgetScope.DAY, action=Action.STOP, usd=1), 2, "today", box.now + 1000)
    Ledger(box.host).note(Intervention(InterventionKind.STOPPED, box.now, "claude", "costly", "costly", breach=breach))
    box.json("machines", "add", "cloud", "--folder", tmp_path / "shared")
    (path,) = (tmp_path / "shared").glob("*/index.json")
    home.json("machines", "add", "cloud", "--folder", tmp_path / "shared")
    index, chance = json.loads(path.read_bytes()), random.Random(seed)
    assert index["live"]["interventions"] and index["live"]["sessions"]
    for _ in range(12):
        path.write_bytes(damaged(index, chance))
        for command in ("machines sync", "agents --all"):
            result = home.run(*command.split())
            assert "\x1b" not in result.out and (result.code == 0 or "newer" in result.out), result
    assert home.json("report", "--all")["totals"]["input"] == 1001
