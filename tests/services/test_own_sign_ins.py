"""The sign-ins that Copilot's, Cursor's, Kimi's and MiniMax's own programs keep."""

import base64
import json
import os
import sqlite3
from contextlib import closing, suppress

import pytest

from aiusagebar.model.problems import ProblemError
from aiusagebar.model.time import HOUR, iso
from aiusagebar.services.base import SignInContext
from aiusagebar.services.registry import SERVICES
from tests.services.test_live_fuzz import damaged
from tests.support.replies import EVERY_REPLY, EXAMPLES, entry
from tests.support.secret_stores import asked, may_fork, needs_sh, stand_in

APPS, HOSTS = ((EXAMPLES / "credentials" / name).read_bytes() for name in ("copilot-apps.json", "copilot-gh-hosts.yml"))
USER = {"host": "https://github.com", "login": "tester"}
CLI = {"lastLoggedInUser": USER, "copilotTokens": {"https://github.com:tester": "fake-token"}}
GH_USERS = "github.com:\n    users:\n        other:\n            oauth_token: no\n    oauth_token: fake-token\n"
KIMI = {"access_token": "fake-token", "refresh_token": "no", "expires_at": 4e9}
DATABASE = "Cursor/User/globalStorage/state.vscdb"
STORED = [
    ("copilot", "global", ".config/github-copilot/apps.json", APPS),
    ("copilot", "global", ".config/github-copilot/hosts.json", b"\xef\xbb\xbf" + APPS),
    ("copilot", "global", ".config/gh/hosts.yml", HOSTS),
    ("copilot", "global", ".config/gh/hosts.yml", HOSTS.replace(b"\n", b"\r\n").rstrip()),
    ("copilot", "global", ".config/gh/hosts.yml", GH_USERS),
    ("copilot", "global", ".copilot/config.json", "// Managed by the CLI\n" + json.dumps(CLI)),
    ("cursor", "global", ".config/cursor/auth.json", {"accessToken": "fake-token", "refreshToken": "no"}),
    ("kimi", "china", ".kimi-code/credentials/kimi-code.json", KIMI),
    ("kimi", "china", ".kimi/credentials/kimi-code.json", KIMI),
    ("kimi", "global", ".kimi-code/credentials/kimi-code-env-0e4f99c69cc27850.json", KIMI),
    ("minimax", "china", ".mmx/config.json", {"region": "cn", "api_key": "fake-token"}),
    ("minimax", "global", ".mmx/config.json", {"oauth": {"access_token": "fake-token", "expires_at": iso(4 * 10**12)}}),
]


def status(home, server, service):
    home.run("config", "set", f"services.{service}.live", "true")
    server.reply(service, EVERY_REPLY[service](16, home.now + HOUR))
    return entry(home, service, "refresh")


def tokens_sent(server):
    return {request.headers["Authorization"] for request in server.seen}


def jwt(**claims):
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.fake"


@pytest.mark.parametrize(("service", "region", "file", "content"), STORED, ids=range(len(STORED)))
def test_a_stored_sign_in_is_found_with_its_region_and_used(home, server, service, region, file, content):
    home.write(file, content)
    assert status(home, server, service)["headline_percent"] == 16
    assert tokens_sent(server) == {"token fake-token" if service == "copilot" else "Bearer fake-token"}
    assert [place.region for place in home.monitor().accounts(service)[0].keys] == [region]


@pytest.mark.parametrize(("service", "region", "file", "content"), STORED, ids=range(len(STORED)))
def test_a_damaged_file_breaks_nothing(home, service, region, file, content):
    path, found = home.write(file, content), 0
    for each in damaged([path.read_bytes()], 60):
        path.write_bytes(each)
        for key in SERVICES[service].own_keys(home.host):
            found += 1
            if key.secret or service == "cursor":
                with suppress(ProblemError):
                    assert SERVICES[service].sign_in_with(key, home.host, SignInContext()).token.isascii()
    path.unlink()
    path.mkdir()
    assert found and not any(key.secret for key in SERVICES[service].own_keys(home.host))


@pytest.mark.parametrize(
    ("service", "file", "content"),
    [
        ("copilot", ".config/github-copilot/apps.json", APPS.replace(b'"github.com', b'"github.com.example')),
        ("copilot", ".config/gh/hosts.yml", HOSTS.replace(b"github.com", b"my.github.com")),
        ("copilot", ".copilot/config.json", {**CLI, "lastLoggedInUser": {**USER, "host": "https://acme.example"}}),
        ("kimi", ".kimi-code/credentials/kimi-code-env-0123456789abcdef.json", KIMI),
        ("minimax", ".mmx/config.json", {"base_url": "https://relay.example", "api_key": "fake-token"}),
        ("minimax", ".mmx/config.json", {"api_key": "sk-api-fake"}),
    ],
    ids=range(6),
)
def test_a_key_for_another_server_or_for_no_plan_is_left_alone(home, server, service, file, content):
    home.write(file, content)
    home.run("config", "set", f"services.{service}.live", "true")
    assert (home.json("refresh")["services"], server.seen) == ([], [])


def test_an_expired_sign_in_is_not_sent(home, server):
    home.write(".kimi-code/credentials/kimi-code.json", {**KIMI, "expires_at": home.now / 1000 - 1})
    home.write(".config/cursor/auth.json", {"accessToken": jwt(exp=home.now // 1000 - 1)})
    assert [status(home, server, name)["problem"]["code"] for name in ("kimi", "cursor")] == ["expired"] * 2
    assert not server.seen


@needs_sh
@may_fork
@pytest.mark.parametrize("tool", ["security", "secret-tool"])
def test_the_secret_store_is_asked_for_ghs_token_only_once_turned_on(home, server, tool):
    home.write(".config/gh/hosts.yml", "github.com:\n    git_protocol: https\n    user: tester\n")
    home.write("item", b"go-keyring-base64:" + base64.b64encode(b"fake-token"))
    stand_in(home, tool)
    home.run("refresh")
    assert not (home.path / "asked").exists()
    assert status(home, server, "copilot")["headline_percent"] == 16
    assert tokens_sent(server) == {"token fake-token"}
    assert all("gh:github.com" in line for line in asked(home))


@needs_sh
@may_fork
@pytest.mark.parametrize(
    ("service", "file", "tool", "item"),
    [
        ("copilot", ".copilot/config.json", "secret-tool", "service copilot-cli username https://github.com:tester"),
        ("copilot", ".copilot/config.json", "secret-tool", "service copilot-cli account https://github.com:tester"),
        ("copilot", ".copilot/config.json", "security", "-s copilot-cli -a https://github.com:tester"),
        ("cursor", ".cursor/cli-config.json", "security", "-s cursor-access-token -a cursor-user"),
    ],
)
def test_a_clis_token_is_found_in_the_secret_store(home, server, service, file, tool, item):
    home.write(file, {"lastLoggedInUser": USER})
    stand_in(home, tool, f'case "$*" in *"{item}"*) echo fake-token;; *) exit 44;; esac')
    assert status(home, server, service)["headline_percent"] == 16
    assert [each.split()[1] for each in tokens_sent(server)] == ["fake-token"]


def editor(home, value, folder=".config"):
    path = home.write(f"{folder}/{DATABASE}", b"")
    database = sqlite3.connect(path, isolation_level=None, timeout=0)
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
    database.execute("INSERT INTO ItemTable VALUES ('cursorAuth/accessToken', ?)", (value,))
    return path, closing(database)


@pytest.mark.parametrize(
    ("platform", "folder", "encoding"),
    [("linux", ".config", None), ("darwin", "Library/Application Support", "utf-8"), ("linux", ".config", "utf-16-le")],
)
def test_a_closed_editors_database_is_read_and_left_as_it_was(home, server, platform, folder, encoding):
    token, home.platform = jwt(sub="someone"), platform
    path, database = editor(home, token.encode(encoding) if encoding else token, folder)
    database.thing.close()
    before = path.read_bytes()
    assert status(home, server, "cursor")["headline_percent"] == 16
    assert tokens_sent(server) == {f"Bearer {token}"}
    assert (os.listdir(path.parent), path.read_bytes()) == ([path.name], before)


def test_a_running_editors_token_is_seen_in_its_wal_while_it_writes(home, server):
    path, opened = editor(home, "fake-token")
    with opened as database:
        assert b"fake-token" not in path.read_bytes()
        database.execute("BEGIN IMMEDIATE")
        database.execute("INSERT INTO ItemTable VALUES ('cursorAuth/accessToken', 'not-yet')")
        assert status(home, server, "cursor")["headline_percent"] == 16
        database.execute("COMMIT")
        assert database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0  # no reader is left in its way
    assert tokens_sent(server) == {"Bearer fake-token"}


def test_a_damaged_database_is_named_as_the_cause(home, server):
    home.write(f".config/{DATABASE}", b"not a database" * 100)
    assert status(home, server, "cursor")["problem"]["code"] == "sign_in_unreadable"
