"""Text output on a terminal of 80 columns."""

import os
import subprocess
import sys

import pytest
from rich.cells import cell_len

from aiusagebar.cli.errors import wrapped
from aiusagebar.model.time import HOUR
from tests.support.home import USAGECTL
from tests.support.logs import ClaudeLog

TITLE = "Fix the login redirect loop after the callback from the provider"
SESSION = "de1efc35-d3d4-4000-8000-000000000001"


@pytest.fixture
def narrow(home, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    log = ClaudeLog(home, SESSION, cwd="/code/billing-service", model="claude-sonnet-4-5")
    log.common["gitBranch"] = "feature/login-redirect"
    log.prompt(home.now - HOUR, TITLE).reply(home.now - HOUR + 1000, output=123_000)
    ClaudeLog(home, "s2", model="qwen3-coder").prompt(home.now - HOUR).reply(home.now - HOUR + 1000, output=1000)
    return home


def lines(home, *arguments):
    found = home.run(*arguments).out.splitlines()
    assert max(map(cell_len, found)) <= 80
    return found


def test_many_groupings_stay_one_table_under_headings(narrow):
    shown = lines(narrow, "report", "--by", "repo,branch,model,agent,payer")
    row = shown[shown.index("billing-service · feature/login-redirect") + 1]
    assert row.split()[:8] == ["claude-sonnet-4-5", "The", "parent", "itself", "Claude", "plan", "1", "123K"]
    assert ["124K" in line for line in shown if line.startswith("Total")] == [True]


def test_a_sessions_title_gets_the_room(narrow):
    [row] = [line for line in lines(narrow, "report", "--by", "session") if line.startswith(SESSION[:13])]
    assert TITLE[:29] in row


def test_korean_evidence_is_wrapped_and_not_cut(narrow, monkeypatch):
    narrow.run("config", "set", "language", "ko")
    for width in range(70, 91):
        monkeypatch.setenv("COLUMNS", str(width))
        assert "있음(공급자“other”)" in "".join(narrow.run("payers").out.split())


@pytest.mark.parametrize(
    ("flags", "line"),
    [
        ([], "Period: Nov 26, 2026 – Dec 25, 2026. --all shows the whole history."),
        (["--all"], "Period: the whole history."),
        (["--month", "2026-12"], "Period: Dec 1, 2026 – Dec 31, 2026."),
        (["--since", "2026-12-02"], "Period: since Dec 2, 2026."),
    ],
)
def test_a_report_states_its_period(narrow, flags, line):
    assert line in lines(narrow, "report", *flags)


def test_a_search_shows_only_its_hits_with_ids_that_agents_takes(narrow):
    *_, hit, _, hint = shown = lines(narrow, "history", "--search", "login")
    assert (TITLE[:20] in hit, "By parent" in shown, "usagectl agents ID" in hint) == (True, False, True)
    assert narrow.json("agents", hit.split()[0])["sessions"][0]["id"] == SESSION


@pytest.mark.parametrize("width", range(20, 60, 7))
def test_wrapping_keeps_words_paths_and_commands_whole(width):
    whole = ("~/My Files/a b.toml", "usagectl payers unset 7", "TOOL_HOME='/a b' tool")
    message = "usagectl: There is a mistake in {}. To undo it, run {}. Or else run {} once.".format(*whole)
    shown = wrapped(message, width, whole[0])
    assert (shown.replace("\n", " "), all(each in shown for each in whole)) == (message, True)
    assert all(len(line) <= width or line.rstrip(".") in whole for line in shown.splitlines())


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_an_error_is_wrapped_on_a_terminal_and_not_in_a_pipe(home):
    import termios

    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    subprocess.run([*USAGECTL, "report", "--by", "x"], env=home.environ, stderr=terminal, check=False)
    written = b""
    while b"--help." not in written:
        written += os.read(screen, 4096)
    os.close(terminal)
    os.close(screen)
    message = home.run("report", "--by", "x").err.splitlines()[-2]
    shown = written.decode()[written.index(b"usagectl report: error") :].splitlines()[:-1]
    assert (" ".join(shown), len(message) > 80, max(map(len, shown)) <= 80) == (message, True, True)
