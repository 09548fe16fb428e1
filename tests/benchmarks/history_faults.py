"""Kills and crowds among imports, exports, backups, restores and hooks. faults.py runs these.

Each function returns what went wrong.
"""

import json
import os
import random
import subprocess
import time
from pathlib import Path

from tests.benchmarks.measuring import ask, forget
from tests.support.home import tokens
from tests.support.logs import ClaudeLog


def figures(home):
    """Sums of floats depend on their order in the last digit, so the report gives only its tokens."""
    rows = ask(home, "report", "--all", "--by", "tool,day")["rows"]
    return {str(row["key"]): (tokens(row), row["calls"]) for row in rows}, ask(home, "agents", "--all")["sessions"]


def kills(home, arguments, rounds, prepare=lambda: None, seed=1):
    """Times a command, and then yields each time that it has been killed at a random moment of its run."""

    def start():
        prepare()
        return home.spawn(*arguments, stdout=subprocess.DEVNULL), time.perf_counter()

    chance, (process, began) = random.Random(seed), start()
    said = process.communicate()[1]
    assert process.returncode == 0, said
    length = time.perf_counter() - began
    while rounds:
        with start()[0] as process:
            try:
                process.wait(chance.uniform(0, length))
                length *= 0.9  # it may have been timed at a busy moment
                continue
            except subprocess.TimeoutExpired:
                process.kill()
            process.communicate()  # its workers hold the pipe, so this returns only if they end too
        rounds -= 1
        yield


def export_to(home, file, *flags):
    with open(file, "wb") as out, home.spawn("export", *flags, stdout=out) as process:
        said = process.communicate()[1]
    assert process.returncode == 0, said
    return file


def killed_imports(home, export, rounds):
    """What a killed import leaves can be shown, and importing again completes it."""
    ask(home, "import", export)
    expected, wrong = figures(home), []
    for _ in kills(home, ("import", export), rounds, lambda: forget(home)):
        ask(home, "report", "--all")
        ask(home, "import", export)
        wrong += ["figures differ"] if figures(home) != expected else []
    return wrong


def killed_exports(sender, receiver, rounds):
    """A call that a killed export was about to send comes with the next one."""
    file, log, wrong = receiver.path / "news", ClaudeLog(sender, "news"), []
    cursor = ask(receiver, "import", export_to(sender, file))["next_cursor"]
    moments = iter(range(sender.now - 600_000, sender.now, 1000))
    for _ in kills(sender, ("export", "--cursor", cursor), rounds, lambda: log.reply(next(moments), output=1)):
        cursor = ask(receiver, "import", export_to(sender, file, "--cursor", cursor))["next_cursor"]
        sent, received = (tokens(ask(each, "report", "--all")["totals"]) for each in (sender, receiver))
        wrong += [(sent, received)] if sent != received else []
    log.path.unlink()
    return wrong


def killed_backups(home, rounds):
    """The backup that a killed one was to replace can still be restored. `home` has no logs to make up for a loss."""
    expected, file, wrong = figures(home), home.path / "backup.sqlite", []
    for _ in kills(home, ("backup", file), rounds):
        ask(home, "restore", file)
        wrong += ["figures differ"] if figures(home) != expected else []
    return wrong


def killed_restores(home, rounds):
    """A killed restore leaves the history as it was, or as the backup has it. `home` has no logs."""
    whole, small, wrong = home.path / "whole.sqlite", home.path / "small.sqlite", []
    ask(home, "backup", whole)
    after = figures(home)
    forget(home)
    log = ClaudeLog(home, "only").reply(home.now - 1000_000_000, output=1)
    ask(home, "report")
    log.path.unlink()
    ask(home, "backup", small)
    before = figures(home)
    for _ in kills(home, ("restore", whole), rounds, lambda: ask(home, "restore", small)):
        is_sound = figures(home) in (before, after) and not ask(home, "debug")["damaged_store"]
        wrong += [] if is_sound else ["neither the history nor the backup"]
    return wrong


def start_hook(home, log):
    """Calls the hook as Claude Code does before a tool call."""
    given = {"session_id": log.common["sessionId"], "transcript_path": str(log.path), "cwd": log.common["cwd"]}
    read, write = os.pipe()
    os.write(write, json.dumps(given | {"hook_event_name": "PreToolUse"}).encode())
    os.close(write)
    try:
        return home.spawn("hook", "claude", "--timeout", 86_400, stdin=read)
    finally:
        os.close(read)


def killed_hooks(home, rounds, seed=1):
    """A hook is killed before or during a hold. The next one holds again, and ends at the release."""
    chance, wrong = random.Random(seed), []
    log = ClaudeLog(home, "held").prompt(home.now).reply(home.now, tool="Bash")

    def holders():
        notes = Path(home.host.hooks_dir, "threads").glob("[0-9a-f]" * 24)
        return [json.loads(note.read_bytes()).get("pid") for note in notes]

    for _ in range(rounds):
        ask(home, "hold", "held")
        with start_hook(home, log) as killed:
            time.sleep(chance.uniform(0, 0.5))
            killed.kill()
        with start_hook(home, log) as second:
            while second.pid not in holders() and second.poll() is None:
                time.sleep(0.02)
            was_held = second.poll() is None
            ask(home, "release", "held")
            if (outcome := (was_held, *second.communicate(timeout=60), second.returncode)) != (True, b"", b"", 0):
                wrong.append(outcome)
    return wrong


def _together(home, commands, hooks=()):
    """Starts all at once. A hook must stop its session, or say that it could not check it."""
    wrong = []
    running = [(each, home.spawn(*each, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)) for each in commands]
    for hook in [start_hook(home, log) for log in hooks]:
        out, err = hook.communicate()
        if hook.returncode or err or json.loads(out or "{}").get("continue") is not False:
            wrong.append(("hook", hook.returncode, err, out))
    for command, process in running:
        err = process.communicate()[1]
        if process.returncode or err:
            wrong.append((command, process.returncode, err[-400:]))
    return wrong


def mixed_crowds(home, export, expected):
    """Twenty calls at once: first with imports of one export and backups to one file, then with restores.

    `expected` is the output that `home` and the export have together.
    """
    logs = [ClaudeLog(home, f"costly-{number}").reply(home.now, input=1_000_000) for number in range(6)]
    ask(home, "budget", "set", "small", "--each", "session", "--usd", 1, "--action", "stop")
    ask(home, "report")
    file, others = home.path / "crowd.sqlite", [("export",), ("report", "--all"), ("status", "--offline")] * 2
    wrong = _together(home, [("import", export), ("backup", file)] * 4 + others, logs)
    ask(home, "restore", file)  # whichever backup came last, it is whole
    ask(home, "import", export)
    ask(home, "backup", file)
    wrong += _together(home, [("restore", file), ("import", export)] * 4 + others, logs)
    if (output := ask(home, "report", "--all")["totals"]["output"]) != expected:
        wrong.append(("afterwards", output, expected))
    return wrong
