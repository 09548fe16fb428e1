"""Times what tools that are not installed add to each command: tests/isolated python -m tests.benchmarks.absent_tools

Two copies of the program take turns. One has every tool, and the other only those with a usual service. The home has a
single short session, so that a command has as little else to do as it can.
"""

import argparse
import compileall
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from statistics import median

import aiusagebar
from aiusagebar.tools.registry import TOOLS
from tests.benchmarks.measuring import scratch_home
from tests.support.home import USAGECTL
from tests.support.logs import ClaudeLog

AIM = 0.05
COMMANDS = (
    "--version", "statusline", "hook claude", "payers", "gate", "status --offline", "report --json",
    "agents --json", "history --json",
)  # fmt: skip


def copy_of_program(folder, tools):
    package = shutil.copytree(Path(aiusagebar.__file__).parent, folder / "aiusagebar")
    classes = [type(tool) for tool in tools]
    lines = [f"from {each.__module__} import {each.__name__}" for each in classes]
    lines.append(
        f"TOOLS = {{tool.vendor.id: tool for tool in ({', '.join(f'{each.__name__}()' for each in classes)})}}"
    )
    (package / "tools/registry.py").write_text("\n".join(lines))
    compileall.compile_dir(package, quiet=1, force=True)
    return folder


def processor_seconds(home, program, command):
    """Runs the copy in this folder, which `python -m` puts first on its path."""
    given = {"session_id": "s1", "hook_event_name": "PreToolUse", "transcript_path": "", "cwd": str(home.path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*USAGECTL, *command.split()], env=home.environ, cwd=program, bufsize=0, **pipes) as process:
        process.stdin.write(json.dumps(given).encode())
        process.stdin.close()
        _, status, used = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in ((0, 3) if command.startswith("gate") else (0,)), command
    return used.ru_utime + used.ru_stime


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=40)
    turns, usual = parser.parse_args(arguments).turns, [tool for tool in TOOLS.values() if tool.has_usual_service]
    with tempfile.TemporaryDirectory() as folder, scratch_home() as home:
        programs = copy_of_program(Path(folder, "few"), usual), copy_of_program(Path(folder, "all"), TOOLS.values())
        ClaudeLog(home, "s1").reply(home.now, output=1)
        processor_seconds(home, programs[1], "status --offline")
        print(f"{len(TOOLS) - len(usual)} tools that are not installed: processor time, medians of {turns} turns")
        for command in COMMANDS:
            pairs = [[processor_seconds(home, each, command) for each in programs] for _ in range(turns)]
            without, added = median(few for few, _ in pairs), median(every / few - 1 for few, every in pairs)
            verdict = "" if added < AIM else "  misses the aim"
            print(f"  {command:18} {1000 * without:4.0f} ms {added:+6.1%}{verdict}", flush=True)


if __name__ == "__main__":
    main()
