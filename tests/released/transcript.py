"""Runs usagectl on a home and keeps what scripts may rely on: exit codes, JSON, CSV and a few plain lines."""

import contextlib
import json
import os
import shlex
import tempfile


@contextlib.contextmanager
def _standard_input(content):
    """Replaces the descriptor itself, which is what `statusline` reads."""
    original = os.dup(0)
    with tempfile.TemporaryFile() as file:
        file.write(content if isinstance(content, bytes) else json.dumps(content).encode())
        file.seek(0)
        os.dup2(file.fileno(), 0)
        try:
            yield
        finally:
            os.dup2(original, 0)
            os.close(original)


def _without_home(value, home):
    if isinstance(value, dict):
        return {key: _without_home(each, home) for key, each in value.items()}
    if isinstance(value, list):
        return [_without_home(each, home) for each in value]
    if isinstance(value, str) and value.startswith(home):
        return "<home>" + value.removeprefix(home).replace(os.sep, "/")
    return value


class Transcript:
    """Collects cases, each named "SCENE: COMMAND". Set `scene` when the home changes."""

    def __init__(self, home, scene):
        self.home, self.scene, self.cases = home, scene, {}

    def run(self, *commands):
        """Keeps each command's exit code, and its JSON or CSV. Text meant for people is not kept."""
        for command in commands:
            with _standard_input(b""):  # never a terminal, where a command might ask
                code, out, _ = self.home.run(*shlex.split(command))
            case = {"exit": code}
            if "--json" in command:
                case["json"] = _without_home(json.loads(out), str(self.home.path)) if out else None
            elif "--csv" in command:
                case["csv"] = out
            self.keep(command, case)

    def line(self, command, given=b""):
        """Keeps the exit code and the exact text of a command whose line is read by programs."""
        with _standard_input(given):
            code, out, _ = self.home.run(*shlex.split(command))
        self.keep(command, {"exit": code, "text": out})

    def keep(self, label, case):
        name = f"{self.scene}: {label}"
        assert name not in self.cases, f"two cases are named {name}"
        self.cases[name] = case
