"""Calls Claude Code's hook in a real process, on a made-up home's clock."""

import json
import subprocess
import sys

from aiusagebar.store.ledger import Ledger

HOOK = """\
import sys
from aiusagebar.hook.run import run
from aiusagebar.system.host import this_host
from msgspec.structs import replace
run(replace(this_host(), now=lambda: int(sys.argv[1])), "claude", 60)
"""


def call_hook(home, session_id, event, agent=None):
    """Returns its reply."""
    Ledger(home.host).claim_refresh(0)  # or it would start a scan on the real clock
    given = {"session_id": session_id, "hook_event_name": event, "cwd": "/code/shop", "tool_name": "Bash"}
    given |= {"transcript_path": str(home.path / f".claude/projects/p/{session_id}.jsonl")}
    given |= {"agent_id": agent} if agent else {}
    command = [sys.executable, "-c", HOOK, str(home.now)]
    done = subprocess.run(command, input=json.dumps(given).encode(), env=home.environ, check=True, capture_output=True)
    return json.loads(done.stdout or "{}")
