"""The MCP server as a real process, and its entry in the tools' settings."""

import json
import sys
import tomllib
from importlib.util import find_spec

import psutil
import pytest

from aiusagebar.system.host import wall_clock
from tests.support.logs import ClaudeLog

needs_mcp = pytest.mark.skipif(
    not find_spec("mcp"), reason="needs the optional package mcp, which scripts/test installs"
)
JSON, TOML = ".claude.json", ".codex/config.toml"
OTHER = '# mine\nmodel = "x"  # keep\n\n[mcp_servers.other]\ncommand = "other"\nenv = { KEY = "sk-made-up" }\n'
AS_SAVED = {
    "json with a server": (JSON, '{\n    "a": 1.50,\n    "mcpServers": {"other": {"env": {"KEY": "sk-made-up"}}}\n}'),
    "json with none": (JSON, '{"projects":{},"name":"é"}'),
    "json with an empty list": (JSON, '{"mcpServers": {}}\n'),
    "no json": (JSON, None),
    "toml": (TOML, OTHER),
    "toml from windows": (TOML, "\ufeff" + OTHER.replace("\n", "\r\n")),
    "toml with no last newline": (TOML, 'model = "x"'),
    "no toml": (TOML, None),
}


class Client:
    def __init__(self, process):
        self._process = process
        info = {"name": "test", "version": "1"}
        self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=info)
        self._send(method="notifications/initialized")

    def _send(self, **message):
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._process.stdin.flush()

    def ask(self, method, **params):
        self._send(id=1, method=method, params=params)
        return json.loads(self._process.stdout.readline())["result"]

    def call(self, name, **arguments):
        """Returns the answer, or the text of an error."""
        result = self.ask("tools/call", name=name, arguments=arguments)
        text = result["content"][0]["text"]
        return text if result.get("isError") else json.loads(text)


@needs_mcp
def test_the_server_only_reads_answers_as_the_commands_do_and_ends_with_its_input(home):
    now = wall_clock()
    ClaudeLog(home).reply(now - 2000, input=100_000)
    ClaudeLog(home, agent="a1", description="Secret plan").reply(now - 1000, input=200_000)
    with home.spawn("mcp", "--redact") as process:
        client = Client(process)
        tools = client.ask("tools/list")["tools"]
        assert {each["name"]: each["annotations"]["readOnlyHint"] for each in tools} == dict.fromkeys(
            ("status", "spent", "report"), True
        )
        spent = client.call("spent", session="s1")
        assert (spent["calls"], spent["cost_usd"]) == (2, 1.5)
        assert [each["cost_usd"] for each in spent["threads"]] == [0.5, 1]
        assert "Secret" not in json.dumps(spent)
        assert client.call("report", days=2)["totals"]["input"] == 300_000
        assert [row["input"] for row in client.call("report", days=2, by="machine")["rows"]] == [300_000]
        assert "could not be found" in client.call("spent")
        assert "--help" in client.call("spent", session="--help")  # as the id that matches nothing
        assert "invalid choice" in client.call("status", service="nobody")
        assert psutil.Process(process.pid).net_connections("inet") == []
        assert process.communicate(timeout=20)[0] == b""
    assert process.returncode == 0


@pytest.mark.parametrize(("is_frozen", "advice"), [(False, "-m pip install 'mcp"), (True, "This build leaves it out")])
def test_without_the_package_it_says_what_to_do_and_connects_nothing(home, monkeypatch, is_frozen, advice):
    monkeypatch.setitem(sys.modules, "mcp", None)
    monkeypatch.setattr(sys, "frozen", is_frozen, raising=False)
    (home.path / ".claude").mkdir()
    for call in (["mcp"], ["connect", "claude", "--mcp", "--yes"]):
        result = home.run(*call)
        assert (result.code, result.out, advice in result.err) == (1, "", True)
    assert not (home.path / JSON).exists()


def servers(path):
    text = path.read_bytes().decode("utf-8-sig")
    return tomllib.loads(text)["mcp_servers"] if path.suffix == ".toml" else json.loads(text)["mcpServers"]


@needs_mcp
@pytest.mark.parametrize(("name", "content"), AS_SAVED.values(), ids=AS_SAVED)
def test_connecting_adds_the_server_once_and_disconnecting_leaves_the_file_as_it_was(home, name, content):
    tool, path = "claude" if name == JSON else "codex", home.path / name
    (home.path / f".{tool}").mkdir()
    if content is not None:
        home.write(name, content)
    first = home.run("connect", tool, "--mcp", "--yes")
    assert (first.code, "sk-made-up" in first.out) == (0, False)
    assert servers(path)["aiusagebar"]["args"][-1] == "mcp"
    assert [each["applied"] for each in home.json("connect", tool, "--mcp", "--yes")["connections"]] == [False]
    listed = {each["mcp"]: each["state"] for each in home.json("connect")["connections"]}
    assert listed == {False: "not_connected", True: "connected"}
    assert home.run("disconnect", "--all", "--yes").code == 0
    assert (path.read_bytes().decode() if path.exists() else None) == content


@needs_mcp
def test_a_list_of_servers_with_only_a_byte_order_mark_counts_as_empty(home):
    (home.path / ".claude").mkdir()
    path = home.write(JSON, "\ufeff\r\n")
    assert home.run("connect", "claude", "--mcp", "--yes").code == 0
    assert list(servers(path)) == ["aiusagebar"]


@needs_mcp
def test_later_edits_outlast_disconnecting_and_so_do_the_hooks(home):
    path = home.write(TOML, OTHER)
    home.run("connect", "codex", "--yes")
    home.run("connect", "codex", "--mcp", "--yes")
    home.write(TOML, 'enabled = false # for now\n\n[projects."/a"]\ntrust_level = "trusted"\n', append=True)
    assert home.run("disconnect", "codex", "--mcp", "--yes").code == 0
    assert tomllib.loads(path.read_text()) == tomllib.loads(OTHER) | {"projects": {"/a": {"trust_level": "trusted"}}}
    assert (home.path / ".codex/hooks.json").exists()


@needs_mcp
@pytest.mark.parametrize(
    "content", ["model = ", "mcp_servers = 3", "mcp_servers = {a = {}}", "[mcp_servers.aiusagebar]"]
)
def test_a_file_that_cannot_take_the_server_is_refused_and_left_alone(home, content):
    path = home.write(TOML, content)
    result = home.run("connect", "codex", "--mcp", "--yes")
    assert (result.code, "config.toml" in result.err, path.read_text()) == (1, True, content)
