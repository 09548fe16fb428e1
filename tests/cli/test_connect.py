"""connect adds only what it has shown, and disconnect takes out only that."""

import io
import json
import os
import shutil
import sys

import pytest

from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.monitor import connect
from tests.support.installed import Installed, states

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="there it needs Git Bash")

SETTINGS = ".claude/settings.json"
THEIRS = """\
{
    "env": {"ANTHROPIC_API_KEY": "sk-made-up", "N": 1.50, "NAME": "\\u00e9é"},
    "statusLine": {
        "command": "~/my line.sh | tr -d \\"'\\"",
        "type": "command",
        "padding": 0
    },
    "hooks": {
        "PreToolUse": [
            {"matcher": "Bash", "hooks": [{"type": "command", "command": "usagectl gate"}]}
        ],
        "PostToolUse": []
    },
    "unknown": [1,2,   3]
}
"""
AS_SAVED = {
    "by hand": THEIRS,
    "windows": "\ufeff" + THEIRS.replace("\n", "\r\n"),
    "tabs": THEIRS.replace("    ", "\t").rstrip(),
    "one line": json.dumps(json.loads(THEIRS), separators=(",", ":")),
    "escaped": json.dumps({"statusLine": {"type": "command", "command": "~/é.sh"}}),
    "empty object": "{}",
    "empty hooks": '{"hooks": {}}\n',
    "own interval": '{"statusLine": {"type": "command", "command": "date", "refreshInterval": 5}}',
}


def read(path):
    return json.loads(path.read_bytes())


def test_each_tool_gets_its_parts_and_loses_them_again(home):
    folders = {"claude": ".claude", "codex": ".codex", "gemini": ".gemini/antigravity-cli"}
    found = {}
    for tool, folder in folders.items():
        (home.path / folder).mkdir(parents=True)
        assert home.run("connect", tool, "--yes").code == 0
        (file,) = (home.path / folder).iterdir()
        content = read(file)
        hooks = {
            event: (group.get("matcher"), group["hooks"][0]["timeout"])
            for event, (group,) in content.get("hooks", {}).items()
        }
        found[tool] = (file.name, hooks, sorted(content.get("statusLine", ())))
    short, long = (None, 15), (None, 86_400)
    assert found == {
        "claude": (
            "settings.json",
            {"PreToolUse": long, "PostToolUse": ("Agent|Task", 15), "UserPromptSubmit": short},
            ["command", "refreshInterval", "type"],
        ),
        "codex": (
            "hooks.json",
            {
                "PreToolUse": long,
                "Stop": long,
                "SubagentStop": long,
                "UserPromptSubmit": short,
                "PermissionRequest": short,
            },
            [],
        ),
        "gemini": ("settings.json", {}, ["command", "stack_with_default", "type"]),
    }
    assert states(home) == {"claude": "connected", "codex": "untrusted", "gemini": "connected"}
    assert home.run("disconnect", "--all", "--yes").code == 0
    assert [path for path in home.path.rglob("*") if path.is_file()] == []


@pytest.mark.parametrize("text", AS_SAVED.values(), ids=AS_SAVED)
def test_connecting_twice_changes_nothing_and_disconnecting_gives_back_every_byte(home, text):
    file = home.write(SETTINGS, text)
    (first,) = home.json("connect", "claude", "--yes")["connections"]
    connected = file.read_bytes()
    (second,) = home.json("connect", "claude")["connections"]
    assert (first["applied"], first["state"], second["edits"], file.read_bytes()) == (True, "connected", [], connected)
    home.json("disconnect", "claude", "--yes")
    assert file.read_bytes() == text.encode()


def test_the_users_later_edits_outlive_disconnecting(home):
    file = home.write(SETTINGS, THEIRS)
    home.json("connect", "claude", "--yes")
    edited, expected, added = read(file), json.loads(THEIRS), {"type": "command", "command": "say done"}
    edited["hooks"]["UserPromptSubmit"][0]["hooks"].append(added)
    expected["hooks"]["UserPromptSubmit"] = [{"hooks": [added]}]
    for content in (edited, expected):
        content["model"] = "opus"
        content["statusLine"] |= {"padding": 2, "refreshInterval": 30}
    home.write(SETTINGS, edited)
    assert states(home) == {"claude": "connected"}
    home.json("disconnect", "claude", "--yes")
    assert read(file) == expected


@pytest.mark.parametrize("command", ["my-new-line", "{ours} | cut -c-40", "usagectl statusline --then date"])
def test_a_status_line_that_the_user_sets_later_stays(home, command):
    file = home.write(SETTINGS, "{}")
    home.json("connect", "claude", "--yes")
    line = {"type": "command", "command": command.format(ours=read(file)["statusLine"]["command"])}
    home.write(SETTINGS, read(file) | {"statusLine": line})
    assert states(home) == {"claude": "outdated" if command == "my-new-line" else "connected"}
    home.json("connect", "claude", "--yes")
    assert read(file)["statusLine"]["command"].count(" statusline") == 1
    home.json("disconnect", "claude", "--yes")
    assert read(file) == {"statusLine": line}


def test_a_link_and_the_files_mode_are_kept_and_two_accounts_can_share_the_file(home):
    real = home.write("dotfiles/claude.json", THEIRS)
    real.chmod(0o640)
    links = [home.path / folder / "settings.json" for folder in (".claude", "work")]
    for link in links:
        link.parent.mkdir()
        link.symlink_to(real)
    home.run("config", "set", "services.claude.accounts.work.folder", "~/work")
    assert [each["state"] for each in home.json("connect", "claude", "--yes")["connections"]] == ["connected"] * 2
    assert (all(map(os.path.islink, links)), real.stat().st_mode & 0o777) == (True, 0o640)
    assert len(read(real)["hooks"]["PreToolUse"]) == 2
    home.json("disconnect", "claude", "--yes")
    assert (all(map(os.path.islink, links)), real.read_text("utf-8")) == (True, THEIRS)


def test_an_account_is_disconnected_even_with_our_settings_and_history_broken(home):
    usual, work = home.write(SETTINGS, "{}"), home.write("work/settings.json", "{}")
    home.run("config", "set", "services.claude.accounts.work.folder", "~/work")
    home.json("connect", "claude", "--account", "work", "--yes")
    assert (read(usual), list(read(work))) == ({}, ["statusLine", "hooks"])
    home.write(home.host.settings_path, "not = toml = at all")
    home.write(home.host.store_path, "not a database" * 100)
    assert (home.run("disconnect", "--all", "--yes").code, read(work)) == (0, {})


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ('{\n  // mine\n  "a": 1}', "line 2 column 3"),
        ('{"hooks": {}, "hooks": {}}', '"hooks" is there twice'),
        ('{"a": NaN}', "NaN is not JSON"),
        ("[]", "not a JSON object"),
        ('{"hooks": []}', "hooks has the wrong kind"),
        ('{"hooks": {"PreToolUse": "x"}}', "hooks.PreToolUse has the wrong kind"),
        ('{"statusLine": "date"}', "statusLine has the wrong kind"),
        ('{"statusLine": {"type": "static"}}', "not a command"),
        ("{}".encode("utf-16"), "UTF-8"),
        pytest.param("[" * 100_000, "while decoding a JSON array", id="deep"),
        pytest.param("{}" + " " * (1 << 20), "too large", id="large"),
    ],
)
def test_a_file_that_is_not_understood_is_refused_with_the_cause(home, content, reason):
    file = home.write(SETTINGS, content)
    before, result = file.read_bytes(), home.run("connect", "claude", "--yes")
    assert (result.code, reason in result.err, file.read_bytes()) == (1, True, before), result.err


def test_a_read_only_file_is_refused_and_the_other_account_is_connected(home):
    usual, work = home.write(SETTINGS, "{}"), home.write("work/settings.json", "{}")
    usual.chmod(0o444)
    home.run("config", "set", "services.claude.accounts.work.folder", "~/work")
    result = home.run("connect", "claude", "--yes", "--json")
    found = [
        (each["applied"], each["problem"] and each["problem"]["code"]) for each in json.loads(result.out)["connections"]
    ]
    assert (result.code, found, read(usual), "hooks" in read(work)) == (
        1,
        [(False, "read_only"), (True, None)],
        {},
        True,
    )


@pytest.mark.parametrize(
    ("flags", "typed", "code", "changed"),
    [(["--dry-run", "--yes"], None, 0, False), ([], None, 1, False), ([], "\n", 1, False), ([], "Y\n", 0, True)],
)
def test_the_change_is_shown_without_the_rest_of_the_file_and_needs_a_yes(
    home, monkeypatch, flags, typed, code, changed
):
    file, keyboard = home.write(SETTINGS, AS_SAVED["one line"]), io.StringIO(typed or "y\n")
    keyboard.isatty = lambda: typed is not None
    monkeypatch.setattr(sys, "stdin", keyboard)
    result = home.run("connect", "claude", *flags)
    assert (result.code, "aiusagebar" in file.read_text()) == (code, changed)
    assert '- statusLine.command: "~/my line.sh' in result.out and "+ hooks.PreToolUse: " in result.out
    assert "sk-made-up" not in result.out


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_redact_hides_folders_accounts_and_commands(home, flags):
    home.write("secret/settings.json", THEIRS)
    home.run("config", "set", "services.claude.accounts.secret.folder", "~/secret")
    out = home.run("connect", "claude", "--yes", "--redact", *flags).out
    assert "hooks.PreToolUse" in out and not any(word in out for word in ("secret", "my line", str(home.path)))


def test_an_edit_after_the_preview_is_kept_or_else_refused(home):
    file = home.write(SETTINGS, "{}")
    (target,) = connect.targets(home.monitor(), "claude")
    change = connect.preview(home.host, target, connects=True)
    home.write(SETTINGS, THEIRS)
    with pytest.raises(ProblemError) as refusal:
        connect.apply(home.host, change)
    assert (refusal.value.problem.code, file.read_text("utf-8")) == (Code.TOOL_SETTINGS_CHANGED, THEIRS)
    home.write(SETTINGS, {"model": "opus"})
    connect.apply(home.host, change)
    assert list(read(file)) == ["model", "statusLine", "hooks"]


def test_a_tool_that_is_not_there_or_an_unknown_account_is_named(home):
    assert "Codex has no folder at ~/.codex" in home.run("connect", "codex", "--yes").err
    assert "no account named work" in home.run("connect", "codex", "--account", "work").err
    assert not (home.path / ".codex").exists()


def test_on_windows_only_a_tool_with_git_bash_is_connected(home):
    home.platform, home.environ["PATH"] = "win32", ""
    home.write(SETTINGS, "{}"), home.write(".codex/hooks.json", "{}")
    assert "Git Bash" in home.run("connect", "claude", "--yes").err
    home.environ["CLAUDE_CODE_GIT_BASH_PATH"] = str(home.write("bash.exe", ""))
    assert [home.run("connect", tool, "--yes").code for tool in ("claude", "codex")] == [0, 1]


def findings(home):
    checks = json.loads(home.run("doctor", "--offline", "--json").out)["checks"]
    return [(each["health"], each["code"]) for each in checks if each["area"] == "connection"]


def test_the_doctor_follows_a_connection_through_its_faults(home, monkeypatch):
    file, installed = home.write(SETTINGS, "{"), Installed(home, monkeypatch)
    assert findings(home) == [("note", "bad_tool_settings")]
    home.write(SETTINGS, "{}")
    assert findings(home) == [("note", "not_connected")]
    installed.connect("claude")
    assert findings(home) == [("ok", None)]
    shutil.rmtree(installed.path.parent)
    assert findings(home) == [("problem", "program_missing")]
    home.json("connect", "claude", "--yes")
    connected = read(file)
    assert (findings(home), len(connected["hooks"]["PreToolUse"])) == ([("ok", None)], 1)
    for change, code in (({"hooks": {}}, "outdated"), ({"disableAllHooks": True}, "switched_off")):
        home.write(SETTINGS, connected | change)
        assert findings(home) == [("problem", code)]
    home.write(SETTINGS, "{")
    assert findings(home) == [("problem", "bad_tool_settings")]


@pytest.mark.parametrize(
    ("config", "code"),
    [
        ("", "untrusted"),
        ('hooks.state."FILE:pre_tool_use:0:0".trusted_hash = "sha256:of an earlier hook"', "untrusted"),
        ('hooks.state."FILE:pre_tool_use:0:0".enabled = false', "switched_off"),
        ("features.hooks = false", "switched_off"),
        ("features.hooks =", "bad_tool_settings"),
    ],
)
def test_codexs_trust_is_read_and_never_written(home, config, code):
    config = config.replace("FILE", str(home.path / ".codex/hooks.json"))
    file = home.write(".codex/config.toml", config)
    home.json("connect", "codex", "--yes")
    assert (findings(home), file.read_text()) == ([("problem", code)], config)
