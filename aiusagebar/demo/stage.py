"""Sets up a temporary home for the demo, and adds its logs and readings as time passes."""

import json
import os
import tempfile
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from msgspec.structs import replace

from aiusagebar.demo import server
from aiusagebar.demo.meters import Meter
from aiusagebar.demo.repos import make_repos
from aiusagebar.demo.script import Script
from aiusagebar.model.control import Action, Budget, BudgetScope, Intervention, InterventionKind
from aiusagebar.model.demo import Line, ToolDemo
from aiusagebar.model.problems import ProblemError
from aiusagebar.model.time import SECOND
from aiusagebar.monitor import connect
from aiusagebar.monitor.core import VENDORS, Monitor
from aiusagebar.services.base import KeyService
from aiusagebar.services.registry import SERVICES
from aiusagebar.settings import budgets
from aiusagebar.settings.file import SettingsFile
from aiusagebar.store.ledger import Ledger
from aiusagebar.store.reports import save_second_hand
from aiusagebar.system.host import Host
from aiusagebar.tools.registry import TOOLS

_BUDGETS = {
    "runaway": Budget(each=BudgetScope.CHILD, action=Action.STOP, usd=5),
    "reserve": Budget(
        each=BudgetScope.WINDOW, action=Action.HOLD, percent=90, except_repo=("example.com/acme/shop-api",)
    ),
    "daily": Budget(each=BudgetScope.DAY, action=Action.WARN, usd=100),
}


class Demo:
    def __init__(self, host: Host) -> None:
        self.host = host
        self._start = host.now()
        self._lines: deque[Line] | None = None
        self._meters: dict[int, Meter] = {}

    def advance(self, monitor: Monitor) -> None:
        """Writes the logs and the readings whose times have come, and scans them."""
        now = self.host.now()
        if self._lines is None:
            demos = {name: demo for name, tool in TOOLS.items() if (demo := tool.demo())}
            script = Script(self._start, demos, self.host.home)
            self._lines = deque(sorted(_all_lines(script, demos), key=lambda line: line[0]))
            self._simulate_hooks(script)
            for target in connect.targets(monitor, script.held.tool):
                if not (change := connect.preview(self.host, target, connects=True)).problem:
                    connect.apply(self.host, change)
        due: dict[str, list[str]] = defaultdict(list)
        while self._lines and self._lines[0][0] <= now:
            _, name, record = self._lines.popleft()
            due[name].append(json.dumps(record, separators=(",", ":")) + "\n")
        for name, texts in due.items():
            os.makedirs(os.path.dirname(path := os.path.join(self.host.home, name)), exist_ok=True)
            with open(path, "a", encoding="utf-8", newline="") as log:
                log.writelines(texts)
        monitor.reload_settings()
        monitor.scan()
        server.sync_server(monitor)
        with monitor.store.writing() as db:
            for account in monitor.all_accounts():
                if account.id not in self._meters and (part := SERVICES[account.vendor.id].demo()):
                    self._meters[account.id] = Meter(db, part, account.id, self._start)
            for account_id, meter in self._meters.items():
                save_second_hand(db, account_id, meter.reports(db, now), now)

    def _simulate_hooks(self, script: Script) -> None:
        """Records what a hook would: a permission prompt, and a child that the user has held."""
        ledger, asking, held = Ledger(self.host), script.asking, script.held
        session = (held.parent or held).id
        ledger.note_permission_prompt(asking.id, asking.at + SECOND)
        ledger.note(Intervention(InterventionKind.HELD, held.at + SECOND, held.tool, session, held.id, pid=os.getpid()))


def _all_lines(script: Script, demos: Mapping[str, ToolDemo]) -> Iterator[Line]:
    """Yields every line of the script, with its file's path under the home folder."""
    for agent in script.agents:
        is_remote = (agent.parent or agent) is script.on_server
        folder = os.path.join(server.FOLDER if is_remote else "", *TOOLS[agent.tool].default_folder)
        for at, name, record in demos[agent.tool].log_lines(agent):
            yield at, os.path.join(folder, name), record


@contextmanager
def temporary_demo(real: Host) -> Iterator[Demo]:
    """Makes the demo's home, and removes it afterwards. Only the user's language and theme carry over."""
    with tempfile.TemporaryDirectory(prefix="aiusagebar-demo-", ignore_cleanup_errors=True) as folder:
        home = os.path.realpath(folder)
        data, config, log = (os.path.join(home, name) for name in ("data", "config", "log"))
        by_key = {name: each for name, each in SERVICES.items() if isinstance(each, KeyService) and each.demo()}
        keys = {next(iter(each.variables)): "made-up" for each in by_key.values()}
        host = replace(real, home=home, environ=keys, data_dir=data, config_dir=config, log_dir=log)
        for tool in TOOLS.values():
            if tool.has_usual_service or tool.demo():
                os.makedirs(os.path.join(home, *tool.default_folder), exist_ok=True)
        make_repos(home)
        file = SettingsFile(host.settings_path, tuple(VENDORS))
        shown = (name for name, each in SERVICES.items() if each.demo())
        file.change({("services", name, "live"): True for name in shown})  # the demo never polls
        for name, budget in _BUDGETS.items():
            budgets.save(host.budgets_path, name, budget)
        file.change({("machine_name",): "laptop", ("machines", server.NAME, "ssh"): f"me@{server.NAME}.example"})
        try:
            own = SettingsFile(real.settings_path, tuple(VENDORS)).load()
            file.change({("language",): own.language, ("theme",): own.theme})
        except ProblemError:
            pass  # the app itself reports a mistake in the file
        yield Demo(host)
