"""Made-up machines, and the exports that pass between them."""

import io
import json
import zlib
from contextlib import closing

from aiusagebar.model.export import Detail
from aiusagebar.monitor import exchange
from aiusagebar.monitor.core import Monitor
from tests.support.home import Home


def machine(folder, name):
    home = Home(folder / name)
    assert home.run("config", "set", "machine_name", name).code == 0
    return home


def export(home, since=None, detail=Detail.FULL):
    stream = io.BytesIO()
    with closing(Monitor(home.host)) as monitor:
        monitor.refresh([], None)
        exchange.write_export(monitor, stream, since, detail)
    return stream.getvalue()


def merge(home, content):
    with closing(Monitor(home.host)) as monitor:
        return exchange.merge_export(monitor, io.BytesIO(content))


def own_id(home):
    with closing(Monitor(home.host)) as monitor:
        return exchange.own_id(monitor)


def cursor_for(home, other):
    with closing(Monitor(home.host)) as monitor:
        return {each.id: each.cursor for each in exchange.known_machines(monitor)}.get(own_id(other))


def sync(home, other):
    result = merge(home, export(other, cursor_for(home, other)))
    assert result.is_complete and not result.has_gap, result
    return result


def forget(home, other):
    with closing(Monitor(home.host)) as monitor:
        return exchange.forget_machine(monitor, own_id(other))


def records(content):
    return [json.loads(line) for line in content.split(b"\n") if line]


def as_export(found):
    """Writes records with the checksums that docs/export.md describes."""
    crc, lines = 0, []
    for record in found:
        body = json.dumps({name: value for name, value in record.items() if name != "crc"}).encode()[1:]
        crc = zlib.crc32(body, crc)
        lines.append(b'{"crc":"%08x",%s\n' % (crc, body))
    return b"".join(lines)
