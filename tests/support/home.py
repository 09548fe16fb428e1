"""A made-up user's home folder, with a clock of its own."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from aiusagebar.cli.main import run
from aiusagebar.monitor.core import Monitor
from aiusagebar.system.host import Host

RECORDED = Path(__file__).parents[1] / "recorded"
USAGECTL = [sys.executable, "-m", "aiusagebar.cli"]
TOKEN_FIELDS = ("input", "cache_write", "cache_read", "output")


def at(text):
    """Parses an ISO 8601 time, in UTC unless it has an offset, into milliseconds."""
    moment = datetime.fromisoformat(text)
    return round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)


def recordings_of(*tools):
    """Returns the names of these tools' recorded homes, such as "claude/plain"."""
    return sorted(f"{tool}/{truth.parent.name}" for tool in tools for truth in (RECORDED / tool).glob("*/truth.json"))


def tokens(row):
    return {name: row[name] for name in TOKEN_FIELDS}


class Result(NamedTuple):
    code: int
    out: str
    err: str


class Home(contextlib.ExitStack):
    def __init__(self, path):
        super().__init__()
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self.now = at("2026-12-25T19:00:00")  # two hours after the last recording
        self.zone = UTC
        self.platform = "linux"
        self.environ = {**os.environ, "HOME": str(self.path), "USERPROFILE": str(self.path)}

    @property
    def host(self):
        folders = (str(self.path / ".aiusagebar" / name) for name in ("data", "config", "log"))
        tools = str(self.path / "bin")
        return Host(str(self.path), self.environ, *folders, lambda: self.now, self.zone, self.platform, tools)

    def monitor(self):
        return self.enter_context(contextlib.closing(Monitor(self.host)))

    def add_recording(self, name):
        """Copies in a recorded home, such as "claude/plain", and returns its truth."""
        shutil.copytree(RECORDED / name / "home", self.path, dirs_exist_ok=True)
        truth = json.loads((RECORDED / name / "truth.json").read_bytes())
        ends = [each["end"] for each in truth.get("requests", ()) if isinstance(each.get("end"), int | float)]
        if (end := max(ends, default=0)) * 1000 > self.now:
            self.now = round(end + 2 * 3600) * 1000  # it was recorded later than the first ones
        return truth

    def write(self, name, content, append=False):
        """Writes a file in the home, from bytes, text, a list of JSON lines or a JSON object."""
        if isinstance(content, list):
            content = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in content)
        elif isinstance(content, dict):
            content = json.dumps(content)
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab" if append else "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
        return path

    def run(self, *arguments):
        """Runs usagectl in this process, on this home's clock."""
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            try:
                code = run([str(each) for each in arguments], self.host)
            except SystemExit as stop:
                code = stop.code
        return Result(code, out.getvalue(), err.getvalue())

    def json(self, *arguments):
        result = self.run(*arguments, "--json")
        assert result.code == 0, result.err
        return json.loads(result.out)

    def spawn(self, *arguments, **options):
        """Starts usagectl as a real process, on the real clock."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen([*USAGECTL, *map(str, arguments)], env=self.environ, **{**pipes, **options})
