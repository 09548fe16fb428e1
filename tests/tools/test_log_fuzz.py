"""Seeded damage to recorded logs: no crash, no absurd figure from one wild value, and no loss of undamaged calls."""

import json
import os
import random
import sqlite3
from contextlib import closing

import pytest

from aiusagebar.model.time import DAY, SECOND
from aiusagebar.tools.reader import MOST_TOKENS
from tests.support.damage import ROUNDS, places
from tests.support.exchange import export, machine, merge
from tests.support.figures import seconds
from tests.support.home import TOKEN_FIELDS, recordings_of, tokens

RECORDINGS = recordings_of("claude", "codex", "copilot", "gemini-cli", "pi")
NUMBERS = [-1, -(2**63), 10**10, 2**63, 10**30, 1e308, -1e308, float("nan"), float("inf"), 0.5]
DATES = ["0001-01-01T00:00:00Z", "1970-01-01T00:00:00Z", "9999-12-31T23:59:59-23:59", "2099-01-01T00:00:00Z"]
OTHERS = [None, True, 0, "", "\0", "\ud800", "x" * 5000, [], [None], [[]], {}, {"type": None}, "2026-12-25T10:00:00"]


def spoil_value(line, chance):
    record = json.loads(line)
    everywhere = list(places(record))
    numbers = [(holder, key) for holder, key in everywhere if type(holder[key]) in (int, float)]
    holder, key, wild = chance.choice(
        [
            (record, "timestamp", DATES + NUMBERS),
            (*chance.choice(numbers or everywhere), NUMBERS),
            (*chance.choice(everywhere), NUMBERS + OTHERS),
            (*chance.choice(everywhere), OTHERS),
        ]
    )
    holder[key] = chance.choice(wild)
    return json.dumps(record).encode()


def spoil_bytes(content, chance):
    start = chance.randrange(len(content))
    return content[:start] + chance.randbytes(chance.choice([0, 1, 9])) + content[start + chance.choice([0, 1, 500]) :]


def output_at(holder, key):
    if key == "tokens" and isinstance(holder[key], dict):  # Gemini CLI's
        return holder[key]["output"] + holder[key]["thoughts"]
    if key == "usage" and isinstance(holder[key], dict) and "cacheRead" in holder[key]:  # pi's
        return holder[key]["output"]
    return holder[key] if key in ("output_tokens", "outputTokens") else None


def output_counts(lines):
    """Returns every count of output tokens in these lines, at any depth."""
    records = map(json.loads, lines)
    return {count for record in records for holder, key in places(record) if (count := output_at(holder, key))}


def check(home, most_tokens, longest):
    for call in (["status", "--offline"], ["report", "--all", "--by", "block"], ["history", "--all"], ["agents"]):
        assert home.run(*call).code == 0
    report = home.json("report", "--all")
    if ROUNDS > 1:  # too slow for every run
        assert home.run("advise", "--all").code == home.run("plan", "--all").code == 0
        other = machine(home.path.parent, "other")
        other.now = home.now
        assert merge(other, export(home)).problem is None
        assert tokens(other.json("report", "--all")["totals"]) == tokens(report["totals"])
    assert all(0 <= report["totals"][name] <= most_tokens for name in TOKEN_FIELDS)
    assert all("2023" <= row["key"] < "2028" for row in report["rows"])
    for session in home.json("agents", "--all")["sessions"]:
        for thread in session["threads"]:
            assert 0 <= thread["seconds"]["total"] <= longest / SECOND
            assert all(each is None or each >= 0 for each in seconds(thread))
    for service in home.json("status", "--offline")["services"]:
        assert all(0 <= (window["used_percent"] or 0) <= 100 for window in service["windows"])


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize("name", RECORDINGS)
def test_wild_values_and_broken_bytes_in_a_log(home, name, seed):
    truth, chance = home.add_recording(name), random.Random(f"{name} {seed}")
    originals, damaged = [], []
    for path in home.path.rglob("session-store.db*") if chance.random() < 0.5 else ():
        path.unlink()  # Copilot CLI's rows would make up for any loss
    for path in sorted(home.path.rglob("*.json*")):
        if path.suffix == ".zst":
            path.write_bytes(spoil_bytes(path.read_bytes(), chance))
            continue
        lines = path.read_bytes().splitlines()
        chosen = chance.sample(range(len(lines)), 1 + len(lines) // 5)
        if path.suffix == ".jsonl":
            damaged += [lines[index] for index in chosen]
            # In a Codex fork, only the start of a turn tells where the copy of its parent ends.
            if not (b'"forked_from_id"' in lines[0] and any(b'"task_started"' in lines[index] for index in chosen)):
                originals += lines
        for index in chosen:
            if path.suffix == ".json" or chance.random() < 0.2:
                lines[index] = spoil_bytes(lines[index], chance)
            else:
                lines[index] = spoil_value(lines[index], chance)
        path.write_bytes(b"\n".join(lines) + b"\n")
    # A copy whose id is spoilt counts again, so a total can grow by a few times.
    check(home, 4 * sum(truth["totals"].values()), DAY)
    # A request is known by its count of output tokens. If none of its lines was damaged, it must still be counted.
    untouched = output_counts(originals) - output_counts(damaged)
    least = sum(request["output"] for request in truth["requests"] if request.get("output") in untouched)
    assert home.json("report", "--all")["totals"]["output"] >= least


@pytest.mark.parametrize("seed", range(10 * ROUNDS))
def test_damage_to_a_copilot_database(home, seed):
    truth, chance = home.add_recording("copilot/subagents"), random.Random(seed)
    path = home.path / ".copilot/session-store.db"
    with closing(sqlite3.connect(path)) as database, database:
        for table in ("sessions", "assistant_usage_events") if seed % 2 else ():
            columns = [column[1] for column in database.execute(f"PRAGMA table_info({table})")][1:]
            for (row,) in database.execute(f"SELECT rowid FROM {table}").fetchall():
                for column in chance.sample(columns, 4):
                    value = chance.choice([-1, 10**10, 0.5, 1e308, None, "", "\0", "x" * 5000, b"\xff", *DATES])
                    database.execute(f"UPDATE OR IGNORE {table} SET {column} = ? WHERE rowid = ?", (value, row))
    if not seed % 2:  # closing has moved the rows out of the WAL
        content = bytearray(path.read_bytes())
        for place in chance.sample([index for index, byte in enumerate(content) if byte], 20):
            content[place] = chance.randrange(256)
        path.write_bytes(content)
    os.utime(path, (home.now // SECOND,) * 2)
    check(home, MOST_TOKENS, 4 * 365 * DAY)
    assert home.json("report", "--all")["totals"]["output"] >= truth["totals"]["output"]  # its events have them all


def spoil_opencode_rows(path, chance):
    """Damages a fifth of the rows in each table, and returns the ids of those rows."""
    damaged, wild = set(), [-1, 10**10, 2**62, 0.5, 1e308, None, "", "\0", "x" * 5000, b"\xff"]
    with closing(sqlite3.connect(path)) as database, database:
        for table in ("session", "session_v2", "message", "session_message", "part", "kv", "event_sequence"):
            columns = [column[1] for column in database.execute(f"PRAGMA table_info({table})")]
            rows = database.execute(f"SELECT rowid, * FROM {table}").fetchall() if columns else []
            for number, *row in (row for row in rows if chance.random() < 0.2):
                column, value = chance.choice(columns), chance.choice(wild)
                if "data" in columns and chance.random() < 0.7:
                    spoil = chance.choice([spoil_bytes, spoil_value, spoil_value])
                    column, value = "data", spoil(row[columns.index("data")].encode(), chance)
                database.execute(f"UPDATE OR IGNORE {table} SET {column} = ? WHERE rowid = ?", (value, number))
                damaged.add(row[0])
    return damaged


def opencode_outputs(path):
    """Returns each message's id, session and logged output, but not those of forks or of an upgrade's copies."""
    with closing(sqlite3.connect(path)) as database:
        is_release_1 = database.execute("SELECT 1 FROM sqlite_master WHERE name = 'message'").fetchone()
        messages, sessions = ("message", "session") if is_release_1 else ("session_message", "session_v2")
        return database.execute(
            f"""SELECT one.id, session_id, coalesce(json_extract(data, '$.tokens.output'), 0) FROM {messages} AS one
            JOIN {sessions} AS its ON its.id = session_id WHERE one.time_created >= its.time_created"""
        ).fetchall()


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize("name", recordings_of("opencode"))
def test_wild_values_and_broken_bytes_in_opencodes_stores(home, name, seed):
    truth, chance, least = home.add_recording(name), random.Random(f"{name} {seed}"), 0
    for path in sorted(home.path.glob("**/storage/*/*/*.json")):
        if chance.random() < 0.2:
            path.write_bytes(chance.choice([spoil_bytes, spoil_value])(path.read_bytes(), chance))
    for path in home.path.rglob("opencode.db"):
        outputs, damaged = opencode_outputs(path), spoil_opencode_rows(path, chance)
        least = sum(output for message, session, output in outputs if not {message, session} & damaged)
    check(home, 4 * sum(truth["totals"].values()), DAY)
    assert home.json("report", "--all")["totals"]["output"] >= least


@pytest.mark.parametrize("seed", range(6 * ROUNDS))
def test_damage_to_the_pages_of_an_opencode_database(home, seed):
    home.add_recording("opencode/v2-session" if seed % 2 else "opencode/subagents")
    chance, (path,) = random.Random(seed), home.path.rglob("*.db")
    content = bytearray(path.read_bytes())
    for place in chance.sample([index for index, byte in enumerate(content) if byte], chance.choice([6, 60])):
        content[place] = chance.randrange(256)
    path.write_bytes(content)
    os.utime(path, (home.now // SECOND,) * 2)
    check(home, MOST_TOKENS, 4 * 365 * DAY)


@pytest.mark.parametrize("seed", range(30 * ROUNDS))
def test_damage_to_an_antigravity_database(home, seed):
    home.add_recording("antigravity/basic")
    chance, (path,) = random.Random(seed), home.path.rglob("*.db")
    if seed % 3:
        wild = [b"\xff" * 9 + b"\x01", b"\xff" * 40, b"\x0b" * 5000, b"\x80\x80\x80\x80\x80\x01", b"\0"]
        with closing(sqlite3.connect(path)) as database, database:
            for table, column in (
                ("steps", "metadata"),
                ("gen_metadata", "data"),
                ("trajectory_metadata_blob", "data"),
            ):
                for row, blob in database.execute(
                    f"SELECT rowid, {column} FROM {table} WHERE {column} > ''"
                ).fetchall():
                    place = chance.randrange(len(blob))
                    changed = [
                        blob[:place] + each + blob[place + 1 :] for each in (chance.randbytes(1), chance.choice(wild))
                    ]
                    value = chance.choice([*changed, *changed, blob, blob[:place], "text", 7, 0.5])
                    database.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (value, row))
    else:
        content = bytearray(path.read_bytes())
        for place in chance.sample([index for index, byte in enumerate(content) if byte], 6):
            content[place] = chance.randrange(256)
        path.write_bytes(content)
    os.utime(path, (home.now // SECOND,) * 2)
    check(home, MOST_TOKENS, 4 * 365 * DAY)
