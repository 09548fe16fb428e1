"""The secret stores, against stand-ins for `security` and `secret-tool` and for Windows' CredReadW."""

import base64
import json
import logging

import pytest

from aiusagebar.model.time import HOUR, MINUTE
from aiusagebar.system import secrets
from tests.support.replies import REPLIES, entry
from tests.support.secret_stores import asked, may_fork, move_to_store, needs_sh, stand_in
from tests.support.server import TOKEN, sign_in

pytestmark = may_fork


@needs_sh
@pytest.mark.parametrize(
    ("service", "tool", "arguments"),
    [
        ("claude", "security", "find-generic-password -s Claude Code-credentials -a tester -w"),
        ("gemini", "security", "find-generic-password -s gemini -a antigravity -w"),
        ("codex", "security", "find-generic-password -s Codex Auth -a cli|"),
        ("gemini", "secret-tool", "lookup service gemini username antigravity"),
        ("codex", "secret-tool", "lookup service Codex Auth username cli|"),
    ],
)
def test_a_token_is_read_through_the_systems_tool_and_never_logged(home, server, caplog, service, tool, arguments):
    caplog.set_level(logging.DEBUG)
    stored = move_to_store(home, server, service).read_text()
    home.write(".codex/config.toml", 'cli_auth_credentials_store = "keyring"')
    stand_in(home, tool)
    assert entry(home, service, "refresh")["headline_percent"] == 16
    assert [line[: len(arguments)] for line in asked(home) if not line.startswith("search ")] == [arguments]
    assert caplog.text
    assert TOKEN not in caplog.text
    assert stored[:20] not in caplog.text


@needs_sh
def test_the_keychain_outranks_a_stale_file_which_serves_when_there_is_no_item(home, server):
    move_to_store(home, server, "claude")
    sign_in(home, "claude", expires=1_700_000_000)
    stand_in(home, "security")
    assert entry(home)["problem"] is None
    stand_in(home, "security", "exit 44")
    assert entry(home, "claude", "refresh")["problem"]["code"] == "expired"
    (home.path / ".claude/.credentials.json").unlink()
    assert entry(home, "claude", "refresh")["problem"]["code"] == "signed_out"


@needs_sh
@pytest.mark.parametrize("script", ["/bin/sleep 4", '/bin/cat "$HOME/item"; exit 128', "kill -9 $$"])
def test_an_unanswered_keychain_is_left_alone_for_half_an_hour_or_until_refresh(home, server, monkeypatch, script):
    move_to_store(home, server, "claude")
    stand_in(home, "security")
    entry(home)
    with monkeypatch.context() as patch:
        patch.setattr(secrets, "GIVE_UP_SECONDS", 0.7)
        stand_in(home, "security", script)
        home.now += 11 * MINUTE
        found = entry(home)
    assert (found["tier"], found["headline_percent"], found["problem"]["code"]) == ("observed", 16, "keychain_locked")
    assert "Unlock it" in found["problem"]["message"]
    stand_in(home, "security", "exit 51")
    for wait, command, total in ((29 * MINUTE, "status", 2), (MINUTE, "status", 3), (0, "gate", 3), (0, "refresh", 4)):
        home.now += wait
        home.run(command)
        assert len(asked(home)) == total


@needs_sh
def test_a_locked_keychain_leaves_a_service_with_its_sign_in_in_a_file_alone(home, server):
    move_to_store(home, server, "claude")
    stand_in(home, "security", "exit 36")
    sign_in(home, "codex")
    server.reply("codex", REPLIES["codex"](38, home.now + HOUR))
    status = home.json("status")
    assert status["bar"] == "Claude – Codex 38%"
    assert [each["problem"] and each["problem"]["code"] for each in status["services"]] == ["keychain_locked", None]


@needs_sh
def test_a_token_renewed_in_the_keychain_is_used_as_soon_as_someone_looks(home, server):
    item = move_to_store(home, server, "claude")
    good = item.read_bytes()
    sign_in(home, "claude", expires=1_700_000_000).replace(item)
    stand_in(home, "security")
    assert entry(home)["problem"]["code"] == "expired"
    item.write_bytes(good)
    assert entry(home)["tier"] == "live"


@needs_sh
def test_a_missing_secret_tool_is_named(home, server):
    move_to_store(home, server, "gemini")
    assert "install secret-tool" in entry(home, "gemini")["problem"]["message"]


def test_a_long_windows_credential_is_put_together_from_its_pieces(home, server, monkeypatch):
    packed = base64.b64encode(move_to_store(home, server, "claude").read_bytes())
    target = "Claude Code-credentials/claude-code-user"
    store = {"#m": json.dumps({"n": 2, "l": len(packed)}).encode(), "#0": packed[:101], "#1": packed[101:]}
    monkeypatch.setattr(secrets, "read_credential", {target + key: value for key, value in store.items()}.get)
    home.platform = "win32"
    assert entry(home)["headline_percent"] == 16
