"""Real processes that stand in for a running Claude Code, with the state files that it would keep."""

import os
import subprocess
import sys
from pathlib import Path

from aiusagebar.system.host import wall_clock


def start_process(home, *command):
    process = subprocess.Popen(command or [sys.executable, "-c", "import time; time.sleep(300)"])
    home.callback(process.wait)
    home.callback(process.kill)
    return process


class Running:
    def __init__(self, home, session="s1", pid=None, root=".claude"):
        home.platform = sys.platform
        self.process = None if pid else start_process(home)
        self.home, self.pid = home, pid or self.process.pid
        self.name = f"{root}/sessions/{self.pid}.json"
        self.fields = {"pid": self.pid, "sessionId": session, "startedAt": wall_clock()}
        if sys.platform == "linux":
            machine = Path("/etc/machine-id")
            name = machine.read_text().strip() if machine.exists() else ""
            self.fields |= {
                "procStart": Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[19],
                "pidDomain": f"linux:{name}:{os.readlink('/proc/self/ns/pid')}",
            }

    def say(self, status, since, **fields):
        self.home.write(self.name, self.fields | {"status": status, "statusUpdatedAt": since} | fields)
        return self

    def ask(self, since, **fields):
        return self.say("waiting", since, **{"waitingFor": "permission prompt"} | fields)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def exit(self):
        self.kill()
        (self.home.path / self.name).unlink()
