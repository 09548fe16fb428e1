"""Writes an OpenCode database as release 1.19 does, with the tables of a recorded one."""

import json
import shutil
import sqlite3
from itertools import count

from tests.support.home import RECORDED

DATABASE = ".local/share/opencode/opencode.db"


class OpenCodeDatabase:
    """An OpenCode database that stays open, so that its new rows are only in the WAL until it is closed."""

    def __init__(self, home, name=DATABASE, has_counter=True):
        self.path, self._numbers, self._has_counter = home.path / name, count(), has_counter
        self.path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(RECORDED / "opencode/plain/home" / DATABASE, self.path)
        self.db = sqlite3.connect(self.path, isolation_level=None, timeout=0)
        home.callback(self.db.close)
        self.db.executescript("""PRAGMA journal_mode = DELETE; PRAGMA synchronous = OFF; PRAGMA page_size = 4096;
            DELETE FROM part; DELETE FROM message; DELETE FROM session; DELETE FROM event; DELETE FROM event_sequence;
            VACUUM; PRAGMA journal_mode = WAL""")
        if not has_counter:  # as in release 1.3
            self.db.execute("DROP TABLE event_sequence")

    def _count_change(self, session):
        if self._has_counter:
            add = "INSERT INTO event_sequence (aggregate_id, seq) VALUES (?, 0) ON CONFLICT DO UPDATE SET seq = seq + 1"
            self.db.execute(add, (session,))

    def session(self, at, parent=None, title="Tidy the shop", folder="/work/shop"):
        session = f"ses_{2**48 - at:012x}{next(self._numbers):014}"
        self.db.execute(
            """INSERT INTO session (id, project_id, parent_id, slug, directory, title, version, time_created,
            time_updated) VALUES (?, 'global', ?, 'slug', ?, ?, '1.19.5', ?, ?)""",
            (session, parent, folder, title, at, at),
        )
        self._count_change(session)
        return session

    def _message(self, session, at, data, parts, message=None):
        message = message or f"msg_{at:012x}{next(self._numbers):014}"
        self.db.execute("REPLACE INTO message VALUES (?, ?, ?, ?, ?)", (message, session, at, at, json.dumps(data)))
        rows = [(f"prt_{message}{n}", message, session, at, at, json.dumps(part)) for n, part in enumerate(parts)]
        self.db.executemany("REPLACE INTO part VALUES (?, ?, ?, ?, ?, ?)", rows)
        self._count_change(session)
        return message

    def prompt(self, session, at, text="Go on."):
        self.db.execute("UPDATE session SET time_updated = ? WHERE id = ?", (at, session))
        return self._message(session, at, {"role": "user", "time": {"created": at}}, [{"type": "text", "text": text}])

    def reply(self, session, at, end=None, parts=(), output=10, message=None, **fields):
        """Writes a reply, or replaces `message`. Without an `end` it is under way, and has no tokens yet."""
        tokens = {"input": 100, "output": output, "reasoning": 0, "cache": {"read": 0, "write": 0}}
        data = {"role": "assistant", "modelID": "claude-sonnet-5-5", "providerID": "anthropic", "agent": "build"}
        if end:
            finish = "tool-calls" if any(part["type"] == "tool" for part in parts) else "stop"
            data |= {"time": {"created": at, "completed": end}, "tokens": tokens, "finish": finish, "cost": 0.01}
        else:
            data |= {"time": {"created": at}, "tokens": tokens | {"input": 0, "output": 0}, "cost": 0}
        return self._message(session, at, data | fields, parts, message)

    def undo(self, session, since):
        for table in ("part", "message"):
            self.db.execute(f"DELETE FROM {table} WHERE session_id = ? AND time_created >= ?", (session, since))
        self._count_change(session)


def tool_part(start, end=None, name="bash", output="Done.", **given):
    state = {"status": "running", "input": given or {"command": "make test"}, "time": {"start": start}}
    if end:
        state |= {"status": "completed", "output": output, "time": {"start": start, "end": end}}
    return {"type": "tool", "tool": name, "callID": f"call{start}", "state": state}
