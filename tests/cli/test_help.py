"""--help lists the commands by task."""

import re
from pathlib import Path

import pytest
from rich.cells import cell_len

from aiusagebar.cli.commands import ABOUT


def listed(text):
    return re.findall(r"^  (\w+)  ", text, re.MULTILINE)


def test_what_one_plan_needs_comes_first(home):
    first_group = home.run("--help").out.split("\n\n")[1]
    assert listed(first_group) == ["status", "why", "report", "agents", "connect", "doctor"]


@pytest.mark.parametrize(
    ("language", "heading"), [("en", "Start here"), ("ko", "처음이라면"), ("ja", "まずはここから")]
)
def test_each_command_is_listed_once_in_the_chosen_language_within_80_columns(home, language, heading):
    home.run("config", "set", "language", language)
    result = home.run("--json", "-h")
    assert result.code == 0 and f"\n{heading}:\n" in result.out
    assert listed(result.out) == list(ABOUT)
    assert max(map(cell_len, result.out.splitlines())) <= 80


@pytest.mark.parametrize(
    ("content", "heading"),
    [
        (b'\xef\xbb\xbflanguage = "ja"\r\n', "まずはここから"),
        (b'language = "ja"\npoll_minutes = 0\n', "まずはここから"),
        (b'# language = "ja"\n', "Start here"),
        (b'language = ["ja"]\n', "Start here"),
        (b'language = "ja\n', "Start here"),
        (b'language = "\xff"\n', "Start here"),
    ],
)
def test_help_works_whatever_the_settings_file_holds(home, content, heading):
    path = Path(home.host.settings_path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    assert heading in home.run("--help").out


@pytest.mark.parametrize("command", ABOUT)
def test_each_command_has_help_of_its_own(home, command):
    result = home.run(command, "--help")
    assert result.code == 0 and result.out.startswith(f"usage: usagectl {command} ")
