import csv
import json

import pytest

from aiusagebar.model.time import HOUR
from tests.support.logs import ClaudeLog, CodexLog


def test_shared_flags_may_come_before_the_command(home):
    ClaudeLog(home).reply(home.now - HOUR, input=5)
    before = home.run("--json", "--redact", "report", "--by", "project")
    assert [row["key"] for row in json.loads(before.out)["rows"]] == ["Project 1"]
    assert "bar" in json.loads(home.run("--json", "--offline").out)
    by_account = home.run("--service", "claude", "--account=default", "--json", "report")
    assert json.loads(by_account.out)["totals"]["input"] == 5


def test_a_flag_may_not_be_shortened(home):
    assert [home.run(*call).code for call in (["report", "--b", "model"], ["--vers"], ["--service"])] == [2, 2, 2]


def test_unsetting_a_mistyped_key_mends_the_file_without_a_complaint(home):
    home.write(home.host.settings_path, "pol_minutes = 1\n")
    assert home.run("config", "unset", "pol_minutes") == (0, "", "")
    assert home.run("config").code == 0


def test_config_get_gives_the_value_asked_for(home):
    assert home.json("config", "get", "bar.show")["value"] == "used"


def test_historys_csv_names_its_figures_as_its_json_does(home):
    begun = home.now - HOUR
    parent = CodexLog(home, begun).prompt(begun).finish(begun + 9000, input=900, cached=800)
    CodexLog(home, begun + 1000, parent=parent.id).prompt(begun + 1000).finish(begun + 2000, input=100)

    def row(table):
        [found] = csv.DictReader(home.run("history", "--csv", "--min-sessions", 1, "--table", table).out.splitlines())
        return found

    assert row("sessions")["all_input"] == row("totals")["all_input"] == "1000"
    assert (row("by_parent")["model"], row("by_parent")["effort"]) == ("gpt-5.6-terra", "high")


def test_a_service_may_be_named_by_its_tool(home):
    ClaudeLog(home).reply(home.now - HOUR, input=5)
    assert home.run("--service", "Antigravity").out.startswith("Antigravity was not found")


def test_a_doubtful_setting_is_taken_with_a_warning_and_a_wrong_one_named_in_words(home):
    assert home.run("config", "set", "services.claude.log_folders", "~/nope")[::2] == (
        0,
        "There is no folder ~/nope at present.\n",
    )
    assert "nope is not set" in home.run("config", "unset", "nope").err
    assert "expected a whole number >= 1" in home.run("config", "set", "poll_minutes", 0).err


def test_projects_of_one_name_are_told_apart(home):
    for session, folder in enumerate(("/code/shop", "/other/shop", "/code/docs")):
        ClaudeLog(home, f"s{session}", cwd=folder).reply(home.now - HOUR, input=5)
    lines = home.run("report", "--by", "project").out.splitlines()
    assert {"code/shop", "other/shop", "docs"} <= {line.split()[0] for line in lines if line.strip()}


@pytest.mark.parametrize(
    ("call", "mistake", "command"),
    [
        ("agnets", "There is no command “agnets”. Did you mean agents?", "usagectl"),
        ("xyzzy\x1b", "There is no command “xyzzy\ufffd”.", "usagectl"),
        ("report --day 3", "“--day” is not understood here. Did you mean --days?", "usagectl report"),
        ("why weekly", "“weekly” is not understood here.", "usagectl why"),
        ("gate --prefer expiring", "--prefer needs --pick", "usagectl gate"),
    ],
)
def test_a_mistake_gets_two_lines_that_lead_to_its_commands_help(home, call, mistake, command):
    assert home.run(*call.split()) == (2, "", f"{command}: error: {mistake}\nSee {command} --help.\n")


@pytest.mark.parametrize(("word", "flag"), [("help", "-h"), ("help why", "why -h"), ("version", "--version")])
def test_help_and_version_work_as_words(home, word, flag):
    assert home.run(*word.split()) == (0, home.run(*flag.split()).out, "")
