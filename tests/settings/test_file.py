"""The settings file, as people write and save it."""

import re
import sys
from pathlib import Path

import msgspec
import pytest

from aiusagebar.settings import schema
from tests.support.server import sign_in

NAME = ".aiusagebar/config/settings.toml"
OWN = """# Mine: 한국어
poll_minutes = 10  # gentler

[services.codex]
enabled = false

[services.claude.accounts.work]
folder = 'C:\\Users\\me\\work'  # the office
"""


def settings(home):
    return home.json("config")["settings"]


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_saved_on_windows_reads_the_same_and_keeps_its_comments(home, mark, newline):
    path = home.write(NAME, mark + OWN.replace("\n", newline))
    found = settings(home)
    assert (found["poll_minutes"], found["services"]["codex"]["enabled"]) == (10, False)
    assert found["services"]["claude"]["accounts"]["work"]["folder"] == "C:\\Users\\me\\work"
    home.run("config", "set", "poll_minutes", "15")
    assert path.read_bytes().decode("utf-8-sig") == OWN.replace("10", "15").replace("\n", newline)


@pytest.mark.parametrize(
    "text",
    [OWN, "services.claude.pin = '5h'\nbar.compact = true", "services = { claude = { pin = '5h' } }\n",
     "[services.claude]\npin = '5h'\n[bar]\ncompact = true\n[services.codex]\nlive = false\n"],
    ids=["tables", "dotted", "inline", "out of order"],
)  # fmt: skip
def test_any_layout_of_the_file_can_be_changed(home, text):
    home.write(NAME, text)
    expected = settings(home)
    for key, value in {"language": "en", "services.claude.live": "off", "services.gemini.live": "on"}.items():
        assert home.run("config", "set", key, value).code == 0
    home.run("config", "set", "bar.show", "left")
    expected["language"], expected["bar"]["show"] = "en", "left"
    expected["services"]["claude"]["live"], expected["services"]["gemini"]["live"] = False, True
    assert settings(home) == expected


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("pol_minutes = 5", "pol_minutes: unknown setting (poll_minutes?)"),
        ("poll_minutes = 0", "poll_minutes = 0"),
        ("poll_minutes = '5'", "poll_minutes = '5'"),
        ("language = 'de'", "language = 'de': expected one of"),
        ("[services.cluade]\nlive = false", "services.cluade"),
        ("[services.claude]\nlive = 'no'", "services.claude.live = 'no'"),
        ("[services.claude.accounts.work]\nbaseline_5h = 1", "services.claude.accounts.work"),
        ("[services.claude.accounts.default]\nfolder = 'x'", "choose another name"),
        ('[services.claude.accounts.a]\nfolder = "D:\\new"', "services.claude.accounts.a.folder"),
        ("[alerts]\nthresholds = [80, 195]", "alerts.thresholds"),
        ("[prices.m]\ninput = nan", "prices.m.input"),
        ("# fine\nlanguage = ko\n", "line 2"),
        ("language = 'ko'".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_mistake_names_itself_and_nothing_is_sent_or_overwritten(home, server, text, named):
    sign_in(home, "claude")
    path = home.write(NAME, text)
    saved = path.read_bytes()
    for command in (["status"], ["calibrate"], ["config", "set", "hide_names", "true"]):
        result = home.run(*command)
        assert (result.code, named in result.err) == (1, True), result.err
    assert (path.read_bytes(), server.seen) == (saved, [])


@pytest.mark.parametrize(
    ("key", "value"),
    [("poll_minutes", "soon"), ("bar.show", "both"), ("nope", "1"), ("poll_minutes.x", "1"), ("bar", "1"),
     ("alerts.thresholds", "0"), ("poll_minutes", "5\nhide_names = true"), ("services.claude.pin", "\udcff")],
)  # fmt: skip
def test_a_wrong_change_is_refused_by_name(home, key, value):
    path = home.write(NAME, OWN)
    result = home.run("config", "set", key, value)
    assert (result.code, key in result.err, path.read_bytes().decode()) == (1, True, OWN)
    assert [each.name for each in path.parent.iterdir()] == ["settings.toml"]


@pytest.mark.parametrize(
    ("key", "typed", "shown"),
    [
        ("alerts.thresholds", "50, 90", "[50, 90]"),
        ("services.gemini.live", "On", "true"),
        ("services.gemini.client_version", "1.4", '"1.4"'),
        ("services.codex.log_folders", "~/a b", '["~/a b"]'),
        ("services.codex.log_folders", '["a", "b"]', '["a", "b"]'),
        ('services.codex.accounts."acme.com".folder', "~/acme", '"~/acme"'),
        ("prices.gpt-5.5.input", "2.5", "2.5"),
        ('prices."gpt-5.5".input', "2", "2.0"),
    ],
)
def test_a_typed_value_takes_its_settings_type(home, key, typed, shown):
    assert home.run("config", "set", key, typed).code == 0
    assert home.run("config", "get", key).out == f"{shown}\n"


def test_unset_removes_a_wrong_key_and_adds_nothing_for_one_that_is_not_there(home):
    path = home.write(NAME, "# kept\npol_minutes = 5\n")
    assert home.run("config", "unset", "pol_minutes").code == 0
    assert home.run("config", "unset", "services.claude.accounts.work.log_folders").code == 0
    assert path.read_text() == "# kept\n"


def test_an_edit_applies_without_a_restart_and_a_mistake_keeps_the_last_good_settings(home):
    monitor, seen = home.monitor(), []
    for text in ("poll_minutes = 7", "poll_minutes = ", "poll_minutes = 120"):
        home.write(NAME, text)
        monitor.reload_settings()
        seen.append((monitor.settings.poll_minutes, monitor.settings_problem is None))
    assert seen == [(7, True), (7, False), (120, True)]


def test_changes_made_at_once_are_all_kept(home):
    processes = [home.spawn("config", "set", f"prices.m{number}.input", number) for number in range(6)]
    assert {process.communicate(timeout=60)[1] for process in processes} == {b""}
    assert sorted(settings(home)["prices"]) == [f"m{number}" for number in range(6)]


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
def test_a_link_into_a_dotfiles_folder_stays_a_link(home):
    real, link = home.write("dotfiles/usage.toml", OWN), home.write(NAME, "")
    link.unlink()
    link.symlink_to(real)
    home.run("config", "set", "poll_minutes", "15")
    assert (link.is_symlink(), "= 15" in real.read_text("utf-8")) == (True, True)


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[2] / "docs/settings.md").read_text("utf-8")
    listed = {key.rpartition(".")[2] for key in re.findall(r"^\| `([^`]+)`", manual, re.MULTILINE)}
    fields = [field for table in schema.Table.__subclasses__() for field in msgspec.structs.fields(table)]
    # A table of further settings has a section in the manual, and no row.
    assert listed == {field.name for field in fields if schema.__name__ not in str(field.type)}
