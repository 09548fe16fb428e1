"""Writes plain turns in the logs of OpenCode, pi, Copilot CLI and Gemini CLI."""

from tests.support.logs import stamp
from tests.support.opencode import OpenCodeDatabase

TOOLS = ("opencode", "pi", "copilot", "gemini-cli")
INPUT, OUTPUT = 100, 10  # tokens of each turn's one call


class Session:
    """One session in one of these tools. OpenCode's needs its `database`."""

    def __init__(self, home, tool, name, at, database=None):
        self.home, self.tool, self.name, self.database = home, tool, name, database
        if tool == "opencode":
            self.name = database.session(at)
            return
        context = {"sessionId": name, "context": {"cwd": "/code/shop"}}
        self.log, first = {
            "pi": (f".pi/agent/sessions/shop/{name}.jsonl", {"type": "session", "id": name, "cwd": "/code/shop"}),
            "copilot": (f".copilot/session-state/{name}/events.jsonl", {"type": "session.start", "data": context}),
            "gemini-cli": (f".gemini/tmp/shop/chats/session-{name}.jsonl", {"sessionId": name, "startTime": stamp(at)}),
        }[tool]
        self.path = home.write(self.log, [first if tool == "gemini-cli" else first | {"timestamp": stamp(at)}])

    def turn(self, at, text="Done."):
        """Writes a prompt, and half a second later a reply with this text."""
        if self.tool == "opencode":
            self.database.prompt(self.name, at)
            self.database.reply(self.name, at + 1, at + 500, [{"type": "text", "text": text}], output=OUTPUT)
            return self
        records = {"pi": _pi, "copilot": _copilot, "gemini-cli": _gemini_cli}[self.tool](at, text)
        for number, record in enumerate(records):
            record |= {"id": f"{self.name}-{at}-{number}", "timestamp": stamp(at + 500 * bool(number))}
        self.home.write(self.log, records, append=True)
        return self


def _pi(at, text):
    reply = {"role": "assistant", "provider": "anthropic", "model": "claude-sonnet-5-5", "stopReason": "stop"}
    reply |= {"content": [{"type": "text", "text": text}], "usage": {"input": INPUT, "output": OUTPUT}}
    messages = ({"role": "user", "content": "Go on."}, reply)
    return [{"type": "message", "message": each | {"timestamp": at}} for each in messages]


def _copilot(at, text):
    usage = {"model": "gpt-5.4", "inputTokens": INPUT, "outputTokens": OUTPUT}
    return [
        {"type": "user.message", "data": {"content": "Go on."}},
        {"type": "session.usage_record", "data": {"usage": usage}},
        {"type": "assistant.message", "data": {"model": "gpt-5.4", "content": text}},
        {"type": "assistant.turn_end", "data": {}},
    ]


def _gemini_cli(at, text):
    tokens = {"input": INPUT, "output": OUTPUT}
    return [
        {"type": "user", "content": "Go on."},
        {"type": "gemini", "content": text, "model": "gemini-3.1-pro-preview", "tokens": tokens},
    ]


def add_sessions(home, sessions, turns):
    """Gives each tool this many sessions, an hour apart and ending now. Returns how many calls that makes in all."""
    database = OpenCodeDatabase(home)
    database.db.execute("BEGIN")
    for tool in TOOLS:
        for number in range(1, sessions + 1):
            start = home.now - number * 3_600_000
            session = Session(home, tool, f"{tool}-{number}", start, database)
            for turn in range(turns):
                session.turn(start + 1000 * (turn + 1), "A line of the answer.\n" * 100)
    database.db.execute("COMMIT")
    database.db.close()
    return len(TOOLS) * sessions * turns
