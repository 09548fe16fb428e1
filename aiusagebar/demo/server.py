"""Simulates the demo's second machine: a second home folder, synced within this process without any connection."""

import io
import os
from contextlib import closing

from msgspec.structs import replace

from aiusagebar.model.sync import Peer, SyncState, pace_for
from aiusagebar.monitor import exchange
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.machines.report import live_report
from aiusagebar.store import sync_states
from aiusagebar.system.host import Host

NAME = FOLDER = "build-server"


def sync_server(monitor: Monitor) -> None:
    if (entry := monitor.settings.machines.get(NAME)) is None:
        return
    cursor = next((each.cursor for each in exchange.known_machines(monitor)), None)
    with closing(Monitor(_host(monitor.host))) as server, io.BytesIO() as export:
        if server.settings.machine_name != NAME:
            server.change_settings({("machine_name",): NAME})
        server.scan()
        live = live_report(server)
        exchange.write_export(server, export, cursor)
        export.seek(0)
        exchange.merge_export(monitor, export)
        peer = Peer(exchange.own_id(server), NAME, live.at, live)
    sync_states.save(monitor.host, NAME, entry, SyncState(tried_at=live.at, wait=pace_for(live), peers=(peer,)))


def _host(first: Host) -> Host:
    home = os.path.join(first.home, FOLDER)
    data, config, log = (os.path.join(home, name) for name in ("data", "config", "log"))
    return replace(first, home=home, data_dir=data, config_dir=config, log_dir=log)
