"""Keeps a test process, and every Python child of it, away from the network and the real secret stores."""

import ipaddress
import os
import sys

from aiusagebar.system import quick_start

quick_start.load_msgspec()
sys.modules["httpx._main"] = None  # a slow import, which httpx makes only because a development tool brings click

from msgspec.structs import replace  # noqa: E402

from aiusagebar.system import host, secrets  # noqa: E402


def _refuse_beyond_loopback(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        name = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        name = arguments[0]
    else:
        return
    name = name.decode() if isinstance(name, bytes) else name
    try:
        allowed = name in (None, "localhost") or ipaddress.ip_address(name).is_loopback
    except ValueError:
        allowed = False
    if not allowed:
        raise OSError(f"tests may not reach {name}")


def _test_host():
    """The same folders on every system, and stand-in tools only."""
    home = os.environ["HOME"]
    folders = (os.path.join(home, ".aiusagebar", name) for name in ("data", "config", "log"))
    return replace(host.Host(home, os.environ, *folders), tools_dir=os.path.join(home, "bin"))


sys.addaudithook(_refuse_beyond_loopback)
host.this_host = _test_host
secrets.read_credential = lambda target: None
