"""A window's points and the history's sessions, by machine."""

import re

import pytest

from aiusagebar.model.time import HOUR
from tests.support.exchange import machine, sync
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply, poll
from tests.support.server import sign_in


@pytest.fixture
def laptop(home, server, tmp_path):
    home.run("config", "set", "machine_name", "laptop")
    rack, idle = machine(tmp_path, "rack"), machine(tmp_path, "idle")
    sessions = ((home, "Here", "shop", 1000), (rack, "Far", "shop", 2000), (rack, "Farther", "blog", 3000))
    for each, title, repo, output in sessions:
        sign_in(each, "claude")
        ClaudeLog(each, title, cwd=f"/code/{repo}").prompt(each.now - HOUR, title).reply(each.now - HOUR, output=output)
    ClaudeLog(idle, "Old").reply(idle.now - 48 * HOUR, output=9)
    poll(home, server, claude_reply(30, home.now + 2 * HOUR))
    sync(home, rack), sync(home, idle)
    return home


def rows(home, *flags):
    return re.findall(r"(?m)^( *\w+(?: \d)?) +[█-░]\S* +(\d+)", home.run("why", "--offline", *flags).out)


def test_sessions_stand_under_their_machines(laptop):
    rack = [("rack", "25"), ("  Farther", "15"), ("  Far", "10")]
    assert rows(laptop, "--by", "machine") == [*rack, ("laptop", "5"), ("  Here", "5")]
    assert rows(laptop, "--machine", "RACK") == rack
    assert rows(laptop, "--machine", "idle") == [("idle", "0")]
    assert [points for _, points in rows(laptop, "--machine", "rack", "--redact")] == ["25", "15", "10"]
    assert not re.search("rack|laptop", laptop.run("why", "--offline", "--by", "machine", "--redact").out)


def test_json_keeps_one_machines_rows_and_a_wrong_name_is_refused(laptop):
    for name, expected in (("rack", {"Far": 10, "Farther": 15}), ("laptop", {"Here": 5})):
        found = laptop.json("why", "--offline", "--machine", name)
        assert {row["session"]: round(row["points"], 6) for row in found["rows"]} == expected
    refused = laptop.run("why", "--offline", "--machine", "rakc")
    assert refused.code == 1 and "Nearest: rack" in refused.err


def test_history_names_a_sessions_machine_where_there_is_another(laptop):
    found = {row["id"]: row["machine"] for row in laptop.json("history")["sessions"]}
    assert found == {"Here": None, "Far": "rack", "Farther": "rack", "Old": "idle"}
    assert laptop.run("history", "--csv").out.count(",rack") == 2
    assert "rack" in laptop.run("history").out and "rack" not in laptop.run("history", "--redact").out
    assert "Machine" not in laptop.run("history", "--machine", "laptop").out
