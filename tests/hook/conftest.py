import json
import subprocess
import time

import pytest

from aiusagebar.system.host import wall_clock
from tests.support.home import USAGECTL


class Hook:
    """Calls the hook as a tool does: a real process, with JSON on its standard input."""

    def __init__(self, home):
        self.home = home

    def start(self, log, event="PreToolUse", tool="claude", timeout=86_400, **fields):
        if tool == "codex":
            given = {"session_id": log.id, "transcript_path": str(log.path), "cwd": "/code/shop"}
        else:
            root = str(log.path).partition("/subagents/")[0].removesuffix(".jsonl") + ".jsonl"
            given = {"session_id": log.common["sessionId"], "transcript_path": root, "cwd": log.common["cwd"]}
            given |= {"agent_id": log.common["agentId"]} if "agentId" in log.common else {}
        return self.feed(json.dumps({**given, "hook_event_name": event, **fields}).encode(), tool, timeout)

    def feed(self, content, tool="claude", timeout=86_400):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen([*USAGECTL, "hook", tool, "--timeout", str(timeout)], env=self.home.environ, **pipes)
        self.home.enter_context(process)
        self.home.callback(process.kill)
        process.stdin.write(content)
        process.stdin.close()
        return process

    def answer(self, process):
        assert (process.wait(30), process.stderr.read()) == (0, b"")
        return json.loads(process.stdout.read() or "{}")

    def call(self, log, *arguments, **options):
        return self.answer(self.start(log, *arguments, **options))

    def stops(self, log, **options):
        reply = self.call(log, **options)
        assert "not enforcing" not in reply.get("systemMessage", "")
        return reply.get("continue") is False

    def held(self, log, **options):
        """Starts the hook, and returns its process once that says that it holds the thread."""
        from aiusagebar.monitor.control import controls

        process, deadline = self.start(log, **options), time.monotonic() + 60
        while process.pid not in [each.pid for each in controls(self.home.host).interventions.values()]:
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.02)
        return process


@pytest.fixture
def hook(home):
    """No scan starts in the background, unless a test removes the ledger's note of the last one."""
    from aiusagebar.store.ledger import Ledger

    home.now = wall_clock()
    ledger = Ledger(home.host)
    ledger.claim_refresh(0)
    made = Hook(home)
    made.last_refresh = ledger._path("", "refresh")
    feed = made.feed
    made.feed = lambda *arguments: (made.last_refresh and ledger.claim_refresh(0), feed(*arguments))[1]
    return made
