"""What every registered service must do, against a real server on loopback."""

import json
import logging
import re
import subprocess
import sys

import httpx
import pytest

from aiusagebar.model.keys import Key, KeyPlace
from aiusagebar.model.time import MINUTE
from aiusagebar.monitor.alerts import raise_alerts
from aiusagebar.monitor.limits import statuses
from aiusagebar.monitor.names import Names
from aiusagebar.services.base import KeyService
from aiusagebar.services.registry import SERVICES
from tests.support.home import RECORDED, at
from tests.support.replies import EVERY_REPLY, entry, poll
from tests.support.server import TOKEN, sign_in, turn_on

RESET = at("2027-01-01T00:00:00")
KEY_SERVICES = {name: service for name, service in SERVICES.items() if isinstance(service, KeyService)}
DOCS = RECORDED.parents[1] / "docs"


@pytest.fixture(params=SERVICES)
def service(request, home, server):
    """A service that is turned on, and reads 16% with an hour to go."""
    home.now = RESET - 60 * MINUTE
    turn_on(home, request.param)
    server.reply(request.param, EVERY_REPLY[request.param](16, RESET))
    return request.param


def renamed(value, is_chosen):
    """Returns a reply in which the chosen keys have new names."""
    if isinstance(value, dict):
        return {f"new_{key}" if is_chosen(each) else key: renamed(each, is_chosen) for key, each in value.items()}
    return [renamed(each, is_chosen) for each in value] if isinstance(value, list) else value


def test_services_can_be_told_apart():
    for part in ("name", "initial", "colour"):
        assert len({getattr(each.vendor, part) for each in SERVICES.values()}) == len(SERVICES)


@pytest.mark.parametrize("name", SERVICES)
def test_the_manual_names_every_server_and_variable(name):
    service = SERVICES[name]
    manual = "".join((DOCS / page).read_text("utf-8") for page in ("privacy.md", "accounts.md"))
    named = [service.api_host, *([service.status_page.host] if service.status_page else [])]
    named += [*service.hosts.values(), *service.variables] if name in KEY_SERVICES else []
    assert [each for each in named if each not in manual] == []


def test_start_up_loads_no_services_parser():
    code = "import sys, aiusagebar.services.registry; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "aiusagebar.services.base" in loaded
    assert not re.findall(r"aiusagebar\.services\.\w+\.(?:live|sign_in|demo)|httpx(?!\.)|sqlite3", loaded)


def test_with_polling_off_nothing_is_sent(home, server, service):
    home.run("config", "set", f"services.{service}.live", "false")
    for command in ("status", "refresh", "gate", "doctor"):
        home.run(command)
    assert not server.seen


@pytest.mark.parametrize("name", KEY_SERVICES)
def test_a_key_that_is_only_found_changes_nothing(home, server, name):
    sign_in(home, "claude")
    server.reply("claude", EVERY_REPLY["claude"](16, home.now + 60 * MINUTE))
    sign_in(home, name)
    assert home.json("refresh")["bar"] == "Claude 16%"
    assert home.run("gate").code == 0
    assert {request.service for request in server.seen} == {"claude"}


def test_a_reply_that_is_not_understood_is_never_a_figure(home, server, service):
    good = EVERY_REPLY[service](16, RESET)
    assert poll(home, server, good, 0, service)["headline_percent"] == 16
    changed = [{}, [], b"null", b"", {"error": "x"}, json.dumps(good).encode()[:-1], renamed(good, lambda _: True)]
    if service != "gemini":  # whose replies leave out the figure of a bucket that is spent
        changed.append(renamed(good, lambda value: type(value) in (int, float)))
    for reply in changed:
        found = poll(home, server, reply, MINUTE, service)
        assert (found["headline_percent"], found["problem"]["code"]) == (16, "reply_changed"), reply


def test_a_fault_is_explained_and_leaves_the_last_figure(home, server, service):
    entry(home, service)
    for status, code in ((401, "rejected"), (503, "server_error"), (429, "rate_limited"), (200, "rate_limited")):
        server.reply(service, {}, status)
        found = entry(home, service, "refresh")
        assert (found["headline_percent"], found["problem"]["code"]) == (16, code)
        assert not re.search("None|  ", found["problem"]["message"])
    assert server.count(service) == 4  # none during the 429's wait


def test_its_token_is_sent_but_never_shown_or_copied(home, server, service, caplog):
    def holders():
        return {path for path in home.path.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()}

    caplog.set_level(logging.DEBUG)
    before, printed = holders(), []
    for status in (200, 403):
        server.reply(service, {**EVERY_REPLY[service](16, RESET), "echo": TOKEN}, status)
        printed += [home.run(command, "--json") for command in ("refresh", "debug")]
    assert all(TOKEN in each.headers["Authorization"] for each in server.seen if each.service == service)
    assert server.count(service) == 2 and "refresh-" not in repr(server.seen)
    assert TOKEN not in repr(printed) + caplog.text
    assert holders() == before


@pytest.mark.parametrize(
    ("variable", "server"),
    [(variable, each.hosts[region]) for each in KEY_SERVICES.values() for variable, region in each.variables.items()],
)
def test_a_key_goes_only_to_its_own_vendor_and_region(home, monkeypatch, variable, server):
    sent = set()

    def stop_before_the_socket(transport, request):
        sent.add((request.url.scheme, request.url.host))
        return httpx.Response(500)

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", stop_before_the_socket)
    del home.environ["AIUSAGEBAR_API_URL"]
    home.environ[variable] = TOKEN
    home.write(".aiusagebar/config/settings.toml", "".join(f"services.{name}.live = true\n" for name in KEY_SERVICES))
    home.run("refresh")
    assert sent == {("https", server)}


@pytest.mark.parametrize("name", KEY_SERVICES)
def test_a_key_of_an_unknown_region_is_not_taken(name):
    assert not SERVICES[name].accepts(Key(KeyPlace(name, "elsewhere", "a tool"), TOKEN))


def test_forecast_alerts_and_gate_follow_its_window(home, server, service):
    def watch():
        return [each.alert.kind for each in raise_alerts(monitor, statuses(monitor, monitor.accounts()), names)]

    entry(home, service)
    monitor = home.monitor()
    length = statuses(monitor, monitor.accounts())[0].headline.window.minutes * MINUTE
    home.run("reset", "--erase", "--yes")
    home.now, monitor = RESET - length, home.monitor()
    names, raised = Names(monitor, False), []
    for used in range(10, 91, 10):  # at twice an even pace, so that it runs out halfway
        found = poll(home, server, EVERY_REPLY[service](used, RESET), length // 20, service)
        raised += watch()
    assert abs(at(found["windows"][0]["forecast"]["runs_out_at"]) - (RESET - length // 2)) <= MINUTE
    assert sorted(raised) == ["running_out", "threshold"]
    assert (home.run("gate").code, home.run("gate", "--max", "90").code) == (0, 1)
    found = poll(home, server, EVERY_REPLY[service](100, RESET), length // 20, service)
    assert at(found["blocked"]["until"]) == RESET
    assert (home.run("gate").code, watch()) == (1, ["threshold"])
    poll(home, server, EVERY_REPLY[service](0, RESET + length), RESET + MINUTE - home.now, service)
    assert (home.run("gate").code, watch()) == (0, ["free_again"])
