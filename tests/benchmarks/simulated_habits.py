"""Writes a seeded month of thrifty use, with one costly habit planted in it.

The habit's cost is known without the product: the same month is played twice, with the habit and with the advice
taken, and each is priced from the table below.
"""

import json
import random
from collections import defaultdict
from itertools import count

from aiusagebar.model.time import DAY, HOUR, MINUTE, SECOND
from tests.support.logs import ClaudeLog, CodexLog

HABITS = ("long_context", "cache_rebuild", "child_model", "waiting", "startup_context", "large_results", "repeats")
# List prices of December 2026, in dollars a million: input, cache read, output.
PRICES = {
    "claude-opus-5": (5, 0.5, 25),
    "claude-sonnet-5": (2, 0.2, 10),
    "gpt-5.6-sol": (5, 0.5, 30),
    "gpt-5.6-terra": (2, 0.2, 12),
}
MODELS = {"claude": ("claude-opus-5", "claude-sonnet-5"), "codex": ("gpt-5.6-sol", "gpt-5.6-terra")}
REPOS = ("shop", "docs", "mobile", "billing")
SWOLLEN_TOOL = "mcp__browser__snapshot"


class Files:
    """Stands in for a home, and gathers each log so that it is written once."""

    def __init__(self, home):
        self.path, self._home, self._lines = home.path, home, defaultdict(list)

    def write(self, name, content, append=False):
        self._lines[name] += content if append else [content]

    def flush(self):
        for name, lines in self._lines.items():
            self._home.write(name, lines)


class Thread:
    """One agent, whose context grows and whose cache expires."""

    def __init__(self, month, name, repo, at, start, model, parent=None):
        self.month, self.name, self.at, self.model = month, name, at, model
        self.random = random.Random(name)  # its own, so that both plays draw the same work
        self.start, self.context, self.cached, self.last_at = start, start, 0, at
        self.compact_at, self.calls = month.compact_at, count()
        self.cache_life = 5 * MINUTE if parent and month.tool == "claude" else month.cache_life
        folder = f"/code/{repo}"
        if month.files is None:
            self.log = None
        elif month.tool == "claude":
            self.log = ClaudeLog(month.files, (parent or self).name, parent and name, folder, model)
        else:
            self.log = CodexLog(month.files, at, id=name, parent=parent and parent.name, cwd=folder)
        self.prompt()

    def prompt(self):
        if self.log:
            self.log.prompt(self.at, *(["Do it.", self.model] if self.month.tool == "codex" else []))

    def call(self, tool=None, command="", result=0, output=300, takes=10 * SECOND):
        """Makes one model call, which ends the turn unless it uses a tool."""
        if self.context > self.compact_at:
            self._compact()
        self.at += 5 * SECOND
        read = self._pay(output)
        if self.log:
            (self._log_claude if self.month.tool == "claude" else self._log_codex)(tool, command, read, output, result)
        self.context += output + result
        self.at += takes

    def _pay(self, output):
        read = self.cached if self.at - self.last_at < self.cache_life or self.month.cache_is_kept else 0
        fresh_price, read_price, output_price = PRICES[self.model]
        if self.month.tool == "claude":  # it pays for cache writes
            fresh_price *= 2 if self.cache_life == HOUR else 1.25
        elif self.context > 272_000:
            fresh_price, read_price, output_price = 2 * fresh_price, 2 * read_price, 1.5 * output_price
        self.month.cost += ((self.context - read) * fresh_price + read * read_price + output * output_price) / 1e6
        self.cached, self.last_at = self.context, self.at
        return read

    def _compact(self):
        self._pay(self.month.summary)
        self.context, self.cached = self.start + self.month.kept_by_compaction, 0

    def _log_claude(self, tool, command, read, output, result):
        call, written = f"{self.name}-{next(self.calls)}", self.context - read
        usage = {"cache_creation": {"ephemeral_1h_input_tokens": written * (self.cache_life == HOUR)}}
        name = {"shell": "Bash", "wait": "TaskOutput"}.get(tool, tool)
        counts = {"write": written, "read": read, "output": output}
        self.log.reply(self.at, tool=name, given={"command": command}, call=call, usage=usage, **counts)
        if tool:
            self.log.result(self.at + SECOND, call, "x" * (result % 200))

    def _log_codex(self, tool, command, read, output, result):
        call, counts = f"{self.name}-{next(self.calls)}", {"input": self.context, "cached": read, "output": output}
        if tool is None:
            self.log.finish(self.at, **counts)
            return
        name = {"shell": "exec_command", "wait": "wait_agent"}.get(tool, tool)
        self.log.call(self.at, name, call, json.dumps({"cmd": command})).count(self.at, **counts)
        self.log.add(
            self.at + SECOND, "response_item", type="function_call_output", call_id=call, output="x" * (result % 200)
        )

    def work(self, calls):
        draw = self.random
        for _ in range(calls):
            result = (
                draw.randint(10_000, 16_000) if draw.random() < 0.004 else min(9000, int(draw.expovariate(1 / 900)))
            )
            tool, command = draw.choice(("shell", "shell", "Read", "Edit")), f"step {draw.randrange(12)}"
            self.call(tool, command, result, draw.randint(60, 900), draw.randint(1, 60) * SECOND)


class Month:
    """One user's month. `cost` is its price, compactions included."""

    def __init__(self, seed, habit, end, files=None, mended=False):
        self.seed, self.habit, self.files, self.mended, self.cost = seed, habit, files, mended, 0.0
        draw = random.Random(seed)
        self.tool = draw.choice(("claude", "claude", "codex"))
        self.cache_life = 30 * MINUTE if self.tool == "codex" else draw.choice((HOUR, HOUR, 5 * MINUTE))
        self.cache_is_kept = habit == "cache_rebuild" and mended
        self.dear, self.cheap = MODELS[self.tool]
        self.lean = draw.randint(14_000, 26_000) if self.tool == "claude" else draw.randint(9000, 18_000)
        self.excess = draw.randint(35_000, 60_000)
        self.summary, self.kept_by_compaction = draw.randint(3000, 7000), draw.randint(12_000, 28_000)
        # Sessions end before this, but for those that are planted.
        self.compact_at = 150_000 if habit == "long_context" and mended else 10**6
        for number in range(draw.randint(24, 40)):
            at = end - draw.randint(1, 23) * DAY - draw.randint(0, 600) * MINUTE
            self._session(f"s{seed}-{end}-{number}", REPOS[number % len(REPOS)], at, number)

    def _start(self, repo, draw):
        is_heavy = self.habit == "startup_context" and repo == REPOS[0] and not self.mended
        return self.lean + self.excess * is_heavy + draw.randint(0, 1500)

    def _child(self, parent, name, repo, model):
        draw = parent.random
        child = Thread(self, f"{parent.name}-{name}", repo, parent.at, self._start(repo, draw), model, parent)
        child.work(draw.randint(8, 30))
        child.call()
        return child

    def _session(self, name, repo, at, number):
        draw = random.Random(f"{self.seed} session {number}")
        thread = Thread(self, name, repo, at, self._start(repo, draw), self.dear)
        thread.work(draw.randint(8, 25))
        if self.habit and self.habit != "startup_context" and number % 5 == 0:
            getattr(self, f"_plant_{self.habit}")(thread, repo, random.Random(f"{self.seed} habit {number}"))
        # What thrifty people also do now and then: retry, delegate, and go to lunch.
        if draw.random() < 0.2:
            for _ in range(draw.randint(2, 4)):
                thread.call("shell", "make test", 150)
        if draw.random() < 0.3:
            child = self._child(thread, "helper", repo, self.dear if draw.random() < 0.1 else self.cheap)
            thread.call("wait", result=800, takes=min(4 * MINUTE, child.at - thread.at))
        thread.call()
        thread.at += draw.randint(70, 120) * MINUTE if draw.random() < 0.08 else draw.randint(10, 200) * SECOND
        thread.prompt()
        thread.work(draw.randint(5, 25))
        thread.call()

    def _plant_long_context(self, thread, repo, draw):
        thread.work(draw.randint(140, 260 if self.tool == "claude" else 150))

    def _plant_cache_rebuild(self, thread, repo, draw):
        for _ in range(draw.randint(4, 9)):
            thread.work(draw.randint(2, 5))
            thread.call()
            thread.at += self.cache_life + draw.randint(2, 40) * MINUTE
            thread.prompt()

    def _plant_child_model(self, thread, repo, draw):
        for number in range(draw.randint(4, 8)):
            self._child(thread, number, repo, self.cheap if self.mended else self.dear)

    def _plant_waiting(self, thread, repo, draw):
        for number in range(draw.randint(2, 4)):
            self._child(thread, number, repo, self.cheap)
            polls, every = draw.randint(15, 45), draw.randint(15, 40) * SECOND
            left, longest = polls * every, 280 * SECOND if self.cache_life == 5 * MINUTE else 10 * MINUTE
            while left > 0:
                takes = min(left, longest if self.mended else every)
                thread.call("wait", result=20, output=40, takes=takes)
                left -= takes
            thread.work(2)

    def _plant_large_results(self, thread, repo, draw):
        for number in range(draw.randint(3, 6)):
            size = draw.randint(14_000, 25_000)
            thread.call(SWOLLEN_TOOL, f"page {number}", 5000 if self.mended else size)
            thread.work(draw.randint(2, 6))

    def _plant_repeats(self, thread, repo, draw):
        runs = draw.randint(40, 110)
        for _ in range(2 if self.mended else runs):
            thread.call("shell", "make check", 60, output=60)


def write_month(home, seed, habit=None, end=None):
    """Writes the month before `end` into the home, and returns what its habit costs, in dollars."""
    files, end = Files(home), end or home.now
    planted = Month(seed, habit, end, files)
    files.flush()
    return planted.cost - Month(seed, habit, end, mended=True).cost
