"""Gathers what `usagectl debug` shows."""

import os
import sys
from collections.abc import Sequence
from typing import Any

from aiusagebar import __version__
from aiusagebar.model.accounts import Account
from aiusagebar.model.problems import Code
from aiusagebar.model.sources import Source
from aiusagebar.model.time import SECOND, iso
from aiusagebar.monitor.core import PAIRED, Monitor
from aiusagebar.monitor.limits import next_poll
from aiusagebar.monitor.names import shown_account
from aiusagebar.store import logs, migrations, readings
from aiusagebar.store.limit_hits import limit_hits
from aiusagebar.store.polls import poll_state
from aiusagebar.store.sql import get_meta
from aiusagebar.tools.registry import TOOLS

_MOST_FAULTS = 50


def diagnose(monitor: Monitor, accounts: Sequence[Account], hide: bool) -> dict[str, Any]:
    host, db = monitor.host, monitor.store.db
    sources = {account.id: source for account, source in monitor.configured()}

    def path(value: str | None) -> str | None:
        return "…" if hide and value else value

    def logs_of(source: Source) -> dict[str, Any]:
        roots = [*TOOLS[source.tool.id].log_roots(source, host), *source.log_folders]
        inside = tuple(root + os.sep for root in roots)
        unlisted = [folder for folder in monitor.unlisted_folders if (folder + os.sep).startswith(inside)]
        faults = [logs.Fault(source.id, folder, 0, Code.LOG_UNREADABLE) for folder in unlisted]
        faults += [logs.Fault(source.id, each.path, 0, each.code) for each in monitor.folder_problems(source)]
        faults += logs.faults(db, [source.id])
        return {
            "folder": path(source.folder),
            "log_folders": [path(root) for root in roots if os.path.exists(root)],
            **logs.figures(db, source.id),
            "faults": [
                {"path": path(fault.path), "unreadable_lines": fault.unreadable, "problem": fault.problem or None}
                for fault in faults[:_MOST_FAULTS]
            ],
        }

    def about(account: Account) -> dict[str, Any]:
        state, source = poll_state(db, account.id), sources.get(account.id)
        no_logs: dict[str, Any] = {"folder": None, "log_folders": [], **logs.figures(db, 0), "faults": []}
        return {
            "service": account.vendor.id,
            "account": shown_account(account, hide).name,
            **(logs_of(source) if source else no_logs),
            "polling": account.live,
            "token_expires_at": iso(state.token_expires_at),
            "last_poll_at": iso(state.attempted_at or None),
            "next_poll_at": iso(next_poll(monitor, account)),
            "problem": state.problem and state.problem.code,
            "readings": [
                {
                    "label": window.label,
                    "used_percent": window.used_percent,
                    "resets_at": iso(window.resets_at),
                    "observed_at": iso(at),
                }
                for window, at in readings.current_windows(db, account.id)[0]
            ],
            "limit_hits": [
                {
                    "window": hit.label,
                    "at": iso(hit.at),
                    "until": iso(hit.until),
                    "blocked_seconds": hit.blocked_for(host.now()) // SECOND,
                }
                for hit in limit_hits(db, account.id)
            ],
        }

    services = [about(account) for account in accounts]
    tools = [{"tool": each.tool.id, **logs_of(each)} for each in monitor.local_sources() if each.tool.id not in PAIRED]
    return {
        "version": __version__,
        "platform": host.platform,
        "python": sys.version.split()[0],
        "settings": path(host.settings_path),
        "store": path(host.store_path),
        "store_version": migrations.VERSION,
        "damaged_store": path(get_meta(db, "set_aside")),
        "store_problem": monitor.scan_problem and monitor.scan_problem.code,
        "app_log": path(host.app_log_path),
        "unreadable_lines": sum(each["unreadable_lines"] for each in services + tools),
        "services": services,
        **({"other_tools": tools} if tools else {}),
    }
