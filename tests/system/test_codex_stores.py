"""Codex's sign-in is taken from where Codex itself would take it."""

import hashlib
import json

import pytest

from aiusagebar.model.time import HOUR, MINUTE
from aiusagebar.services.codex.sign_in import keyring_account
from aiusagebar.system import secrets
from tests.support.replies import codex_reply, entry
from tests.support.secret_stores import asked, may_fork, move_to_store, needs_sh, stand_in
from tests.support.server import sign_in

pytestmark = may_fork
ENCRYPTING = "[features]\nsecret_auth_storage = true"


def configure(home, store, more=""):
    home.write(".codex/config.toml", f'cli_auth_credentials_store = "{store}"\n{more}')


def outcome(home, server, *command):
    """The code of the problem, or else the account that was asked about."""
    problem = entry(home, "codex", *command)["problem"]
    return problem["code"] if problem else server.seen[-1].headers["ChatGPT-Account-Id"]


@needs_sh
@pytest.mark.parametrize(
    ("store", "keyring", "expected"),
    [
        ("file", "has it", "in-file"),
        ("auto", "has it", "account-a"),
        ("auto", "is empty", "in-file"),
        ("auto", "is absent", "in-file"),
        ("keyring", "has it", "account-a"),
        ("keyring", "is empty", "signed_out"),
        ("keyring", "is absent", "no_secret_tool"),
        ("ephemeral", "has it", "signed_out"),
    ],
)
def test_the_keyring_and_the_file_are_tried_in_codexs_order(home, server, store, keyring, expected):
    move_to_store(home, server, "codex")
    sign_in(home, "codex", account="in-file")
    configure(home, store)
    if keyring != "is absent":
        stand_in(home, "secret-tool", *(["exit 1"] if keyring == "is empty" else []))
    assert outcome(home, server) == expected


@pytest.mark.parametrize(("mode", "expected"), [("apikey", "api_key"), ("chatgpt", "account-a")])
def test_tokens_left_beside_an_api_key_are_not_used(home, server, mode, expected):
    server.reply("codex", codex_reply(16, home.now + HOUR))
    stored = json.loads(sign_in(home, "codex").read_bytes())
    home.write(".codex/auth.json", {**stored, "auth_mode": mode})
    assert outcome(home, server) == expected
    assert server.count("codex") == (mode == "chatgpt")


@pytest.mark.parametrize(
    ("platform", "store", "more", "old_file"),
    [
        ("linux", "file", "", False),
        ("linux", "keyring", ENCRYPTING, False),
        ("linux", "auto", ENCRYPTING, True),
        ("win32", "auto", "", True),
    ],
)
def test_an_encrypted_sign_in_is_not_called_missing(home, server, platform, store, more, old_file):
    home.platform = platform
    home.write(".codex/secrets/codex_auth.age", "age-encryption.org/v1\n")
    configure(home, store, more)
    if old_file:
        sign_in(home, "codex")
    problem = entry(home, "codex")["problem"]
    assert (problem["code"], server.seen) == ("sign_in_encrypted", [])
    assert "Limits come from its logs" in problem["message"]


def test_on_windows_the_folder_is_hashed_in_its_long_form(home, server, monkeypatch):
    item = move_to_store(home, server, "codex").read_text().encode("utf-16-le")
    configure(home, "keyring", "[features]\nsecret_auth_storage = false")
    digest = hashlib.sha256(rf"\\?\{(home.path / '.codex').resolve()}".encode()).hexdigest()
    monkeypatch.setattr(secrets, "read_credential", {f"cli|{digest[:16]}.Codex Auth": item}.get)
    home.platform = "win32"
    assert outcome(home, server) == "account-a"


@pytest.mark.parametrize("folder", [r"\\files\kim\.codex", r"\\?\UNC\files\kim\.codex"])
def test_a_network_share_has_a_long_form_of_its_own(folder):
    assert keyring_account(folder, "win32") == "cli|" + hashlib.sha256(rb"\\?\UNC\files\kim\.codex").hexdigest()[:16]


def guard_item(home, on_read):
    """The keychain shows a dialog for the secret (-w), but tells anyone that the item is there."""
    stand_in(home, "security", f'[ "$6" = -w ] || exit 0; {on_read}')


def dialogs(home):
    return sum(line.endswith(" -w") for line in asked(home))


@needs_sh
@pytest.mark.parametrize("store", ["keyring", "auto"])
def test_the_macs_password_dialog_comes_only_on_refresh_with_time_to_type(home, server, monkeypatch, store):
    monkeypatch.setattr(secrets, "GIVE_UP_SECONDS", 0.7)
    move_to_store(home, server, "codex")
    configure(home, store)
    guard_item(home, '/bin/sleep 1; /bin/cat "$HOME/item"')
    for command in (["status"], ["refresh", "--due"]):
        home.now += HOUR
        assert "Always Allow" in entry(home, "codex", *command)["problem"]["message"]
    assert dialogs(home) == 0
    assert outcome(home, server, "refresh") == "account-a"
    guard_item(home, '/bin/cat "$HOME/item"')
    home.now += 5 * MINUTE
    assert (outcome(home, server, "refresh", "--due"), server.count("codex")) == ("account-a", 2)


@needs_sh
@pytest.mark.parametrize("refusal", ["exit 128", "exit 51", "exec /bin/sleep 4"])
def test_after_a_refusal_the_timer_asks_no_more(home, server, monkeypatch, refusal):
    monkeypatch.setattr(secrets, "GIVE_UP_SECONDS", 0.7)
    move_to_store(home, server, "codex")
    configure(home, "keyring")
    guard_item(home, '/bin/cat "$HOME/item"')
    assert outcome(home, server, "refresh") == "account-a"
    guard_item(home, refusal)
    for _ in range(3):
        home.now += HOUR
        assert outcome(home, server, "refresh", "--due") == "keychain_needs_approval"
    assert dialogs(home) == 2


@needs_sh
def test_on_a_mac_with_no_item_the_file_serves_with_no_refresh(home, server):
    server.reply("codex", codex_reply(16, home.now + HOUR))
    sign_in(home, "codex")
    configure(home, "auto")
    stand_in(home, "security", "exit 44")
    assert outcome(home, server) == "account-a"
