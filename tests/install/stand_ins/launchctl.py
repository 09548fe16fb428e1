"""A stand-in for launchctl, with the real one's exit codes. It runs the job for real.

As on a Mac, a job lingers after bootout, and loading it again fails for a while after that.
Its state is in launchd.json beside it, where tests can also set `disabled`, `stuck`, `broken`, and `ssh` to the
exit code that says that nobody is at the desktop.
"""

import json
import os
import plistlib
import subprocess
import sys
from pathlib import Path

STATE = Path(sys.argv[0]).with_name("launchd.json")
DOMAIN = f"gui/{os.getuid()}"
WORDS = {
    3: "No such process",
    5: "Input/output error\nTry re-running the command as root for richer errors.",
    37: "Operation already in progress",
    112: "Could not find domain",
    113: "Could not find service",
    125: "Domain does not support specified action",
}


def start(state):
    job = state["job"]
    bare = {"HOME": str(STATE.parents[1]), "PATH": "/usr/bin:/bin", "STARTED_BY": "launchd"}
    with open(job["StandardOutPath"], "ab") as out, open(job["StandardErrorPath"], "ab") as err:
        if os.path.exists(job["ProgramArguments"][0]):
            app = subprocess.Popen(job["ProgramArguments"], env=bare, cwd="/", stdout=out, stderr=err)
            state["pid"] = app.pid


def end(state):
    """Only a process that launchd started."""
    running = STATE.parents[1] / "app.pid"
    if running.exists() and running.read_text() == str(state.pop("pid", None)):
        subprocess.run([sys.executable, "-IS", Path(__file__).with_name("app"), "--quit"], capture_output=True)


def answer(state, verb, target, *more):
    target = more[0] if target == "-k" else target
    if state.get("ssh") or not (target + "/").startswith(DOMAIN + "/"):
        return state.get("ssh") or 112
    if state.get("lingering") and not state.get("stuck"):
        state["lingering"] -= 1
        if not state["lingering"]:
            end(state)
            state.update(job=None, refusals=[5, 37])
    loaded = bool(state.get("job")) and target == f"{DOMAIN}/{state['job']['Label']}"
    if verb == "print":
        return 0 if loaded or target == DOMAIN else 113
    if verb == "print-disabled":
        ours = "disabled" if state.get("disabled") else "enabled"
        print(f'disabled services = {{\n\t"com.example.other" => disabled\n\t"io.github.aiusagebar" => {ours}\n}}')
    elif verb == "enable":
        state["disabled"] = False
    elif verb == "bootout":
        if not loaded:
            return 3
        state["lingering"] = state.get("lingering") or 3
    elif verb == "bootstrap":
        if state.get("job") or state.get("disabled") or state.get("broken") or not os.path.exists(more[0]):
            return 5
        if state.get("refusals"):
            return state["refusals"].pop()
        state["job"] = plistlib.loads(Path(more[0]).read_bytes())
        start(state)
    elif verb == "kickstart":
        if not loaded:
            return 113
        end(state)
        start(state)
    else:
        return 1
    return 0


state = json.loads(STATE.read_text()) if STATE.exists() else {}
code = answer(state, *sys.argv[1:])
state.setdefault("calls", []).append([*sys.argv[1:], code])
STATE.write_text(json.dumps(state))
if code:
    print(f"{sys.argv[1].capitalize()} failed: {code}: {WORDS.get(code)}", file=sys.stderr)
sys.exit(code)
