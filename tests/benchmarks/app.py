"""Times the app's views, and weighs it at rest and at work, on a desktop of its own.

Needs Xvfb, openbox, trayer and dbus. Processor time includes the app's children, but not the other machine's side.
"""

import argparse
import itertools
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil

from aiusagebar.model.time import HOUR, SECOND
from aiusagebar.system.host import wall_clock
from aiusagebar.tools.registry import TOOLS
from tests.benchmarks.measuring import ask, corpora, scratch_home
from tests.install.shipped.desktop import Desktop
from tests.support.home import RECORDED
from tests.support.logs import ClaudeLog
from tests.support.replies import EVERY_REPLY
from tests.support.server import Server, sign_in

PARTS = ("views", "idle", "now")
CHILDREN, CHILDREN_AT_WORK, CALLS_OF_A_CHILD, LINES_A_SECOND = 2000, 10, 5, 10
OTHER_TOOLS = ("antigravity/basic", "copilot/plain", "gemini-cli/plain", "opencode/plain", "pi/plain")
SETTLING_SECONDS = 15


@contextmanager
def desktop_home(corpus=None, services=("claude", "codex")):
    with scratch_home(corpus) as home, Server() as server:
        home.environ["AIUSAGEBAR_API_URL"] = server.url
        for service in services:
            sign_in(home, service)
            server.reply(service, EVERY_REPLY[service](40, home.now + HOUR))
        home.write(".local/share/aiusagebar/window.ini", "[General]\nwelcomed=true\n")
        home.enter_context(Desktop(home.environ, home.path)).start("trayer", "--edge", "top")
        yield home, server


def processor_seconds(app):
    """With the children that have ended."""
    return sum(app.cpu_times()[:4])


def views(corpus):
    with desktop_home(corpus) as (home, _):
        subprocess.run([sys.executable, "-m", "tests.benchmarks.timed_app"], env=home.environ, check=True)


def add_second_machine(home):
    """Adds one that is at rest. Its answers are made beforehand, as its work would not be this machine's."""
    with scratch_home() as other:
        ClaudeLog(other, "far").prompt(other.now - 5 * HOUR).reply(other.now - 4 * HOUR, output=100)
        ask(other, "config", "set", "machine_name", "second")
        answer = home.write("second-machine/answer", other.spawn("export").communicate()[0])
        cursor = ask(home, "import", answer)["next_cursor"]
        answer.write_bytes(other.spawn("export", "--cursor", cursor).communicate()[0])
    ask(home, "machines", "add", "second", "--command", shlex.join(["sh", "-c", f"cat {shlex.quote(str(answer))}"]))


def idle(corpus, minutes):
    with desktop_home(corpus, ("claude", "codex", "gemini")) as (home, server):
        for name in OTHER_TOOLS:
            shutil.copytree(RECORDED / name / "home", home.path, dirs_exist_ok=True)
        ask(home, "refresh")
        add_second_machine(home)
        assert len(ask(home, "report", "--all", "--by", "tool")["rows"]) == len(TOOLS)
        with psutil.Popen([sys.executable, "-m", "aiusagebar.ui"], env=home.environ) as app:
            time.sleep(SETTLING_SECONDS)
            before, written, polls = processor_seconds(app), app.io_counters().write_bytes, server.count("claude")
            memory = []
            for _ in range(minutes * 60):
                time.sleep(1)
                memory.append(app.memory_info().rss)
            spent, written = processor_seconds(app) - before, app.io_counters().write_bytes - written
            app.terminate()
        [second] = ask(home, "machines")["machines"]
        assert second["problem"] is None
        print(
            f"  idle for {minutes} min with {len(TOOLS)} tools and a second machine, "
            f"{server.count('claude') - polls} polls a service: {100 * spent / (60 * minutes):.2f}% of a core, "
            f"{max(memory) / 1e6:.0f} MB resident at most, {written / 1e3:.0f} kB written"
        )


def write_large_session(home):
    """Returns the logs of the children that are still at work. Each call so far has had one output token."""
    at = home.now - HOUR
    parent, at_work = ClaudeLog(home).prompt(at), []
    for number in range(CHILDREN):
        at += HOUR // CHILDREN - 1
        call, task = f"task{number}", f"Check part {number}"
        parent.reply(at, tool="Agent", call=call, given={"description": task}, read=50_000, output=1)
        child = ClaudeLog(home, agent=f"a{number}", description=task).prompt(at + 1)
        for step in range(1, CALLS_OF_A_CHILD):
            child.reply(at + step * SECOND // 5, tool="Read", read=9000, output=1).result(at + step * SECOND // 5 + 50)
        if number < CHILDREN - CHILDREN_AT_WORK:
            child.reply(at + SECOND, read=9000, output=1)
            parent.result(at + SECOND + 1, call)
        else:
            at_work.append(child.reply(at + SECOND, tool="Read", read=9000, output=1))
    return at_work


def keep_working(children, seconds):
    """Adds a result to each log, then a call to each, and so on. Returns the number of calls."""
    start, calls = time.monotonic(), 0
    steps = itertools.cycle(itertools.product((False, True), children))
    for line, (is_call, child) in zip(range(seconds * LINES_A_SECOND), steps, strict=False):
        time.sleep(max(0, start + line / LINES_A_SECOND - time.monotonic()))
        child.reply(wall_clock(), tool="Read", read=9000, output=1) if is_call else child.result(wall_clock())
        calls += is_call
    return calls


def now(seconds):
    with desktop_home() as (home, _):
        children, command = write_large_session(home), [sys.executable, "-m", "tests.benchmarks.app_on_now"]
        with psutil.Popen(command, env=home.environ, stdout=subprocess.PIPE, text=True) as app:
            assert app.stdout.readline() == "loaded\n"
            calls = CHILDREN * (1 + CALLS_OF_A_CHILD) + keep_working(children, 6)
            before = processor_seconds(app)
            calls += keep_working(children, seconds)
            spent = processor_seconds(app) - before
            time.sleep(5)  # for the last lines to show
            app.terminate()
            assert int(app.stdout.read()) == calls
    print(
        f"Now, open for {seconds} s on a session with {CHILDREN:,} children and {LINES_A_SECOND} new lines a second: "
        f"{100 * spent / seconds:.1f}% of a core"
    )


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="*")
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--idle-minutes", type=int, default=10, help="0 leaves that measure out")
    parser.add_argument("--now-seconds", type=int, default=60)
    options = parser.parse_args(arguments)
    if options.only in (None, "now"):
        now(options.now_seconds)
    if options.only == "now":
        return
    with corpora(options.corpus) as folders:
        for corpus in folders:
            print(corpus, flush=True)
            if options.only != "idle":
                views(corpus)
            if options.only != "views" and options.idle_minutes:
                idle(corpus, options.idle_minutes)


if __name__ == "__main__":
    main()
