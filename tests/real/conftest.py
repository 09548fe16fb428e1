"""Fixtures for tests with the real Claude Code and Codex. `.ci/vendors` installs the two and runs these tests."""

import os
import shutil
import socket
from pathlib import Path

import pytest
from msgspec.structs import replace

from aiusagebar.system.host import wall_clock
from tests.real.model import Model
from tests.real.processes import Tmux
from tests.real.vendors import Claude, Codex
from tests.support.home import Home

VENDORS = "AIUSAGEBAR_TEST_VENDORS"


class LiveHome(Home):
    """A home on the real clock, which the real tools write into their logs."""

    @property
    def host(self):
        return replace(super().host, now=wall_clock)


def _network_is_isolated():
    """Tells whether loopback is the only way out. An idle tunnel device, which has no route, is none."""
    routes = Path("/proc/net/route")
    if not routes.exists():
        return False
    routed = routes.read_text().split() + Path("/proc/net/ipv6_route").read_text().split()
    return not any(name in routed for _, name in socket.if_nameindex() if name != "lo")


@pytest.fixture(scope="session")
def node_modules():
    if not os.environ.get(VENDORS):
        pytest.skip(f"needs the real Claude Code and Codex: run .ci/vendors, or set {VENDORS} to their node_modules")
    if not _network_is_isolated():
        pytest.skip("the real tools run only where the network is isolated: use tests/isolated")
    assert shutil.which("tmux"), "these tests need tmux"
    return Path(os.environ[VENDORS])


@pytest.fixture
def home(node_modules, tmp_path):
    with LiveHome(tmp_path / "home") as made:
        yield made


@pytest.fixture
def model(home):
    return home.enter_context(Model())


@pytest.fixture
def tmux(home, model):
    server = Tmux(home.environ)
    home.callback(server.close)
    return server


@pytest.fixture
def claude(node_modules, home, tmux, model):
    # An older npm also installs the build for musl, whose name ends otherwise.
    (program,) = node_modules.glob("@anthropic-ai/claude-code-linux-*64/claude")
    return Claude(program, home, tmux, model.url)


@pytest.fixture
def codex(node_modules, home, tmux, model):
    # The binary itself, not its launcher for Node, so that a run's pid is Codex's.
    (program,) = node_modules.glob("@openai/codex-linux-*/vendor/*/bin/codex")
    return Codex(program, home, tmux, model.url)
