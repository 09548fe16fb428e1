"""Claude's sign-in on a Mac, against a stand-in for `security`."""

import os

import pytest

from aiusagebar.model.time import HOUR, MINUTE, SECOND
from aiusagebar.system import secrets
from tests.support.replies import claude_reply, entry
from tests.support.secret_stores import asked, may_fork, move_to_store, needs_sh, stand_in
from tests.support.server import sign_in

pytestmark = [needs_sh, may_fork]


def keep_item_under(home, account):
    stand_in(home, "security", f'[ "$5" = "{account}" ] || exit 44; /bin/cat "$HOME/item"')


@pytest.mark.parametrize(
    ("user", "account"),
    [
        ("kim@example.com", "claude-code-user"),
        ("Kim Lee", "claude-code-user"),
        ("김", "claude-code-user"),
        ("kim.lee-2_", "kim.lee-2_"),
    ],
)
def test_an_unusual_user_name_is_replaced_as_claude_code_replaces_it(home, server, user, account):
    move_to_store(home, server, "claude")
    home.environ["USER"] = user
    keep_item_under(home, account)
    assert entry(home)["headline_percent"] == 16


def test_with_no_user_variable_the_name_comes_from_the_password_database(home, server, monkeypatch):
    move_to_store(home, server, "claude")
    del home.environ["USER"]
    monkeypatch.setattr("pwd.getpwuid", {os.getuid(): type("Entry", (), {"pw_name": "kim"})}.get)
    keep_item_under(home, "kim")
    assert entry(home)["headline_percent"] == 16


def test_over_ssh_the_file_serves_unless_it_has_expired(home, server):
    server.reply("claude", claude_reply(16, home.now + HOUR))
    stand_in(home, "security", "exit 36")
    sign_in(home, "claude")
    assert (home.run("gate").code, entry(home)["problem"]) == (0, None)
    sign_in(home, "claude", expires=1_700_000_000)
    assert entry(home, "claude", "refresh")["problem"]["code"] == "keychain_locked"


def test_a_command_over_ssh_does_not_pause_the_desktops_polls(home, server):
    move_to_store(home, server, "claude")
    stand_in(home, "security", "exit 36")
    assert entry(home)["problem"]["code"] == "keychain_locked"
    stand_in(home, "security")
    home.now += 30 * SECOND
    assert entry(home, "claude", "refresh", "--due")["tier"] == "live"


def test_a_good_file_does_not_bring_an_unanswered_dialog_back_at_every_poll(home, server, monkeypatch):
    monkeypatch.setattr(secrets, "GIVE_UP_SECONDS", 0.5)
    sign_in(home, "claude")
    stand_in(home, "security", "exec /bin/sleep 4")
    for _ in range(3):
        assert entry(home)["problem"]["code"] == "keychain_locked"
        home.now += 10 * MINUTE
    assert len(asked(home)) == 1
