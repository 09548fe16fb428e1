"""Generates the demo's made-up sessions, step by step."""

import random
from collections.abc import Iterator, Mapping
from typing import Literal

from aiusagebar.demo.repos import SUBFOLDER, WORKTREE, folder_of
from aiusagebar.model.demo import Agent, Step, ToolDemo
from aiusagebar.model.time import DAY, HOUR, MINUTE, SECOND, WEEK

AHEAD = 6 * HOUR  # for which the running agents go on
_TASKS = {
    "shop-api": ("Speed up the search index", "Add gift cards", "Upgrade the payment client", "Split the tax rules"),
    "docs-site": ("Rewrite the quick start", "Check every link", "Add a dark theme"),
    "mobile-app": ("Fix the offline queue", "Port the cart screen", "Cut the start-up time"),
    "data-jobs": ("Backfill the order history", "Retire the nightly export"),
}
_SIDE_JOBS = (
    ("mobile-app", "Update the release notes"),
    ("docs-site", "Translate the tutorial"),
    ("mobile-app", "Remove the unused icons"),
    ("docs-site", "Index the API reference"),
)
_BILLED_PROJECT = "data-jobs"  # a client's, whose own API account pays
_LOGIN_TASK = "Fix the login redirect loop"
# The tasks that are not done on the main branch, and those that are not done in the project's top folder.
_BRANCHES = {
    _LOGIN_TASK: "fix/login-redirect",
    "Add gift cards": "gift-cards",
    "Speed up the search index": "search-index",
    "Refactor the order pipeline": "order-pipeline",
    "Add a dark theme": "dark-theme",
    "Port the cart screen": "cart-screen",
}
_FOLDERS = {"Add gift cards": WORKTREE, "Upgrade the payment client": SUBFOLDER}
_ROLES = (
    "api_audit",
    "cart_fix",
    "test_writer",
    "lint_pass",
    "docs_sync",
    "type_check",
    "query_plan",
    "fixture_update",
)
_COMMANDS = ("pytest tests/test_cart.py", "rg -n reserve_stock src", "ruff check src", "git diff --stat", "make test")
_FILES = ("retry.py", "ledger.py", "orders.py", "test_cart.py")


class Script:
    """Generates every agent's steps, from two months before `now` until some hours after it."""

    def __init__(self, now: int, tools: Mapping[str, ToolDemo], home: str) -> None:
        self._random, self._tools, self._home = random.Random(7), tools, home
        self._tool_shares = [name for name, tool in tools.items() for _ in range(tool.share)]
        self.agents: list[Agent] = []
        for days_ago in range(29, 0, -1):
            self._day(now - days_ago * DAY)
        self._today(now)
        for days_ago in range(31, 62, 4):  # sparse, so that the demo starts quickly
            self._day(now - days_ago * DAY)
        self._last_week(now - WEEK)
        self.asking, self.held = self._ask_permission(now), self._looping_child(now)
        for index, name in enumerate(name for name, tool in tools.items() if not tool.share):
            self._side_job(name, _SIDE_JOBS[index % len(_SIDE_JOBS)], now - (85 + 35 * index) * MINUTE)
        for days_ago, runs in ((20, 240), (45, 160)):  # a habit for the advice to find, which is getting better
            self._repeating_session(now - days_ago * DAY, runs)

    def _new_id(self) -> str:
        return "{:08x}-{:04x}-4000-8000-{:012x}".format(*map(self._random.getrandbits, (32, 16, 48)))

    def _open(self, tool: str, project: str, name: str, at: int) -> Agent:
        agent = Agent(
            tool=tool,
            id=self._new_id(),
            folder=folder_of(self._home, _FOLDERS.get(name, project)),
            branch=_BRANCHES.get(name, "main"),
            name=name,
            model=self._tools[tool].main_model,
            at=at,
            billed_by_use=project == _BILLED_PROJECT,
            steps=[Step(at, "prompt", name)],
        )
        self.agents.append(agent)
        return agent

    def _open_child(self, parent: Agent, name: str, at: int) -> Agent:
        tool = self._tools[parent.tool]
        child = Agent(
            tool=parent.tool,
            model=self._random.choice(tool.child_models),
            id=self._new_id(),
            folder=parent.folder,
            branch=parent.branch,
            name=name,
            at=at,
            parent=parent,
            agent_type=tool.child_types[len(name) % len(tool.child_types)],  # the same for each name
            billed_by_use=parent.billed_by_use,
            steps=[Step(at, "prompt", name)],
        )
        self.agents.append(child)
        return child

    def _call(self, agent: Agent, kind: Literal["command", "edit", "wait", "answer"], text: str = "") -> None:
        pick = self._random.randint
        is_cold = agent.at - max((step.at for step in agent.steps[-3:] if step.output), default=agent.at) > HOUR / 2
        new, cached = pick(1500, 9000), agent.context * (not is_cold)
        agent.at += pick(15, 95) * SECOND
        agent.steps.append(Step(agent.at, kind, text, agent.context + new - cached, cached, pick(300, 3500)))
        agent.context = agent.context + new if agent.context < 190_000 else 60_000

    def _work(self, agent: Agent, until: int) -> None:
        while agent.at < until:
            is_edit = self._random.random() < 0.3
            self._call(agent, "edit" if is_edit else "command", self._random.choice(_FILES if is_edit else _COMMANDS))
            agent.at += self._random.randint(1, 3 if is_edit else 40) * SECOND
            agent.steps.append(Step(agent.at, "result"))

    def _run_tests(self, agent: Agent) -> None:
        self._call(agent, "command", "make test")
        agent.at += SECOND
        agent.steps.append(Step(agent.at, "result"))

    def _finish(self, agent: Agent, until: int) -> None:
        self._work(agent, until)
        self._call(agent, "answer", f"{agent.name} is done.\n\n- Changed 3 files\n- All 214 tests pass")

    def _interrupt(self, agent: Agent, at: int) -> None:
        self._work(agent, at)
        agent.at += SECOND
        agent.steps.append(Step(agent.at, "interrupt"))

    def _delegate(self, parent: Agent, *names: str) -> Iterator[Agent]:
        """Yields each child for the caller to play, and makes the parent wait until the last has ended."""
        self._call(parent, "wait")
        end = parent.at
        for index, name in enumerate(names, 1):
            child = self._open_child(parent, name, parent.at + index * 20 * SECOND)
            yield child
            end = max(end, child.at)
        parent.at = end + SECOND
        parent.steps.append(Step(parent.at, "result"))

    def _resume(self, agent: Agent, at: int) -> None:
        agent.at = max(at, agent.at + SECOND)
        agent.steps.append(Step(agent.at, "prompt", "Go on."))

    def _day(self, end: int) -> None:
        chance = self._random
        for _ in range(chance.choice((2, 4, 5, 6, 7, 8))):
            project = chance.choice([*_TASKS, "shop-api"])
            start = end - chance.randint(30, 540) * MINUTE
            agent = self._open(chance.choice(self._tool_shares), project, chance.choice(_TASKS[project]), start)
            self._work(agent, agent.at + chance.randint(5, 30) * MINUTE)
            if chance.random() < 0.6:
                for child in self._delegate(agent, *chance.sample(_ROLES, chance.randint(1, 4))):
                    ending = self._finish if chance.random() < 0.9 else self._interrupt
                    ending(child, child.at + chance.randint(4, 22) * MINUTE)
            self._finish(agent, agent.at + chance.randint(2, 15) * MINUTE)
            self._resume(agent, agent.at + chance.randint(2, 25) * MINUTE)
            self._finish(agent, agent.at + chance.randint(2, 15) * MINUTE)

    def _last_week(self, at: int) -> None:
        login = self._open(self._tool_shares[0], "shop-api", _LOGIN_TASK, at)
        self._work(login, at + 12 * MINUTE)
        for child in self._delegate(login, "api_audit", "test_writer"):
            self._finish(child, child.at + 10 * MINUTE)
        self._finish(login, login.at + 8 * MINUTE)

    def _side_job(self, tool: str, job: tuple[str, str], at: int) -> None:
        """Plays the one session of a tool that has no share of the history."""
        agent = self._open(tool, *job, at)
        self._work(agent, at + 6 * MINUTE)
        for child in self._delegate(agent, "docs_sync", "lint_pass") if self._tools[tool].child_models else ():
            self._finish(child, child.at + 7 * MINUTE)
        self._finish(agent, agent.at + 4 * MINUTE)

    def _ask_permission(self, now: int) -> Agent:
        """Returns an agent whose last call is still open."""
        agent = self._open(self._tool_shares[0], "shop-api", "Add gift cards", now - 14 * MINUTE)
        self._work(agent, now - 6 * MINUTE)
        self._call(agent, "command", "git push origin gift-cards")
        return agent

    def _looping_child(self, now: int) -> Agent:
        """Returns a child that has run one command again and again, and is about to do so once more."""
        parent = self._open(self._tool_shares[0], "mobile-app", "Port the cart screen", now - 24 * MINUTE)
        self._work(parent, now - 20 * MINUTE)
        self._call(parent, "wait")
        child = self._open_child(parent, "test_writer", parent.at + SECOND)
        while child.at < now - 5 * MINUTE:
            self._run_tests(child)
        self._call(child, "command", "make test")
        return child

    def _repeating_session(self, at: int, runs: int) -> None:
        agent = self._open(self._tool_shares[0], "mobile-app", "Fix the offline queue", at)
        for _ in range(runs):
            self._run_tests(agent)
        self._finish(agent, agent.at)

    def _today(self, now: int) -> None:
        def ago(minutes: int) -> int:
            return now - minutes * MINUTE

        first, second, *_ = self._tools
        flaky = self._open(first, "shop-api", "Fix the flaky cart test", ago(290))
        self._finish(flaky, ago(262))
        self._resume(flaky, ago(127))
        self._finish(flaky, ago(122))

        guide = self._open(first, "docs-site", "Write the migration guide", ago(262))
        self._finish(guide, ago(250))
        self._resume(guide, ago(126))
        self._finish(guide, ago(108))
        self._resume(guide, ago(22))
        self._finish(guide, ago(6))

        checkout = self.on_server = self._open(second, "shop-api", "Clear the open checkout issues", ago(225))
        for names, minutes in ((_ROLES[:2], 45), (_ROLES[2:5], 35)):
            self._work(checkout, checkout.at + 9 * MINUTE)
            for child in self._delegate(checkout, *names):
                self._finish(child, child.at + self._random.randint(minutes // 2, minutes) * MINUTE)
        self._finish(checkout, checkout.at + 8 * MINUTE)
        self._resume(checkout, ago(76))
        self._work(checkout, ago(62))
        for child in self._delegate(checkout, "review_worker", "payment_retry", "schema_check"):
            self._interrupt(child, ago(40)) if child.name == "schema_check" else self._finish(child, now + AHEAD)

        orders = self._open(first, "shop-api", "Refactor the order pipeline", ago(228))
        self._finish(orders, ago(205))
        self._resume(orders, ago(118))
        for names in (_ROLES[:3], _ROLES[5:7]):
            self._work(orders, orders.at + 8 * MINUTE)
            for child in self._delegate(orders, *names):
                self._finish(child, child.at + self._random.randint(14, 30) * MINUTE)
        self._work(orders, ago(34))
        for child in self._delegate(orders, "stock_reserver", "refund_flow"):
            self._finish(child, now + AHEAD)
