"""Copilot CLI's files, to be written as a running session would."""

import shutil
import sqlite3
from contextlib import closing

from aiusagebar.model.demo import timestamp
from tests.support.home import RECORDED

DATABASE, ROWS = ".copilot/session-store.db", "assistant_usage_events"


class Database:
    """An empty session-store.db that its writer keeps open, so that all rows stay in the WAL.

    It has the tables of a recording, whose own rows are in `recorded`.
    """

    def __init__(self, home, like="copilot/plain"):
        copy = shutil.copytree(RECORDED / like / "home", home.path / "recorded", dirs_exist_ok=True)
        (home.path / DATABASE).parent.mkdir(exist_ok=True)
        self.connection = sqlite3.connect(home.path / DATABASE, isolation_level=None, timeout=0)
        home.callback(self.connection.close)
        self.connection.execute("PRAGMA journal_mode = WAL")
        with closing(sqlite3.connect(copy / DATABASE)) as source:
            source.row_factory = sqlite3.Row
            tables = dict(source.execute("SELECT name, sql FROM sqlite_master WHERE name IN ('sessions', ?)", (ROWS,)))
            self.recorded = {name: list(map(dict, source.execute(f"SELECT * FROM {name}"))) for name in tables}
        for definition in tables.values():
            self.connection.execute(definition)

    def add(self, table, **row):
        self.connection.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)

    def call(self, at, output, session="s1", **columns):
        row = {"model": "gpt-5.4", "input_tokens": 1000, "output_tokens": output, "created_at": timestamp(at)}
        self.add(ROWS, session_id=session, **row | columns)


class Events:
    """One session's events.jsonl. Each event comes a second after the last."""

    def __init__(self, home, session="s1", **context):
        self.home, self.folder, self.at = home, f".copilot/session-state/{session}", home.now - 600_000
        self.add("session.start", sessionId=session, context={"cwd": "/work/shop"} | context)

    def add(self, kind, agent=None, **data):
        self.at += 1000
        event = {"type": kind, "data": data, "id": f"{self.folder} {self.at}", "timestamp": timestamp(self.at)}
        self.home.write(f"{self.folder}/events.jsonl", [event | ({"agentId": agent} if agent else {})], append=True)
        return self

    def call(self, output, **usage):
        counts = {"model": "gpt-5.4", "inputTokens": 1000, "outputTokens": output}
        return self.add("session.usage_record", usage=counts | usage)
