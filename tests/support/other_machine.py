"""A second made-up home, and ways in which the first can reach it."""

import pickle
import shlex
import sys

from aiusagebar.model.time import SECOND
from aiusagebar.monitor import exchange
from aiusagebar.monitor.machines.report import live_report
from aiusagebar.store.ledger import Ledger
from tests.support.home import Home
from tests.support.logs import ClaudeLog


def script(home, name, text):
    path = home.write(name, f"#!/bin/sh\n{text}\n")
    path.chmod(0o700)
    return shlex.quote(str(path))


class OtherMachine(Home):
    def __init__(self, home, name="box", folder=None):
        super().__init__(folder or home.path.parent / name)
        home.enter_context(self)
        self.now, self._home, self.name = home.now, home, name
        self.run("config", "set", "machine_name", name)

    def ask_permission(self, session="far", cwd="/srv/shop"):
        log = ClaudeLog(self, session, cwd=cwd).prompt(self.now - 60 * SECOND, "Ship the secret thing")
        log.reply(self.now - 20 * SECOND, tool="Bash", given={"command": "make deploy"}, input=1000)
        Ledger(self.host).note_permission_prompt(session, self.now - 19 * SECOND)
        return log

    def install_usagectl(self):
        """Returns the command for its real usagectl, whose clock stands at the present `now`."""
        host = self.host
        folders = (host.data_dir, host.config_dir, host.log_dir)
        clock = self.write(
            "clock", pickle.dumps((host.home, folders, self.now, host.zone, host.platform, host.tools_dir))
        )
        variables = [f"{name}={self.environ[name]}" for name in ("HOME", "PYTHONPATH")]
        words = ["env", *variables, sys.executable, "-m", "tests.support.clocked_cli", str(clock)]
        return script(self, ".local/bin/usagectl", f'exec {shlex.join(words)} "$@"')

    def answer_with(self, text):
        """Lets a shell script stand in for its usagectl, and adds it to the first home if need be."""
        command = script(self, "stand-in", text)
        self._home.run("config", "set", f"machines.{self.name}.command", command)

    def prepare_export(self):
        """Answers with an export that is made now, in this process, which is much quicker than a real usagectl."""
        monitor, path = self.monitor(), self.path / "export"
        monitor.scan()
        with path.open("wb") as file:
            exchange.write_export(monitor, file, live=live_report(monitor))
        self.answer_with(f"cat {shlex.quote(str(path))}")
        return path

    def sync(self):
        self.prepare_export()
        return self._home.json("machines", "sync", self.name)["machines"]
