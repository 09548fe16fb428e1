"""Real shells complete commands, flags and values from the scripts."""

import os
import pty
import select
import shutil
import subprocess

import pytest

CASES = [("usagectl pay", "payers"), ("usagectl report --mac", "--machine"), ("usagectl report --by bra", "branch")]


def script(home, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    return home.write(f"usagectl.{shell}", home.run("completion", shell).out)


@pytest.mark.parametrize(("typed", "offered"), CASES)
def test_bash(home, typed, offered):
    ask = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _shtab_usagectl; echo "${COMPREPLY[@]}"'
    done = subprocess.run(["bash", "-c", ask, script(home, "bash"), *typed.split()], capture_output=True, text=True)
    assert done.stdout.split() == [offered]


@pytest.mark.parametrize(("typed", "offered"), CASES)
def test_fish(home, typed, offered):
    command = ["fish", "--no-config", "-c", "source $argv[1]; complete -C $argv[2]", script(home, "fish"), typed]
    done = subprocess.run(command, env=home.environ, capture_output=True, text=True)
    assert [line.split("\t")[0] for line in done.stdout.splitlines()] == [offered]


@pytest.mark.parametrize(("typed", "offered"), CASES)
def test_zsh(home, typed, offered):
    """zsh completes only at a terminal."""
    home.write(".zshrc", f"autoload -U compinit; compinit -u -D; source {script(home, 'zsh')}; PS1='ready> '")
    ours, theirs = pty.openpty()
    environ, shown = {**home.environ, "TERM": "xterm"}, b""
    with subprocess.Popen(
        ["zsh", "-d"], stdin=theirs, stdout=theirs, stderr=theirs, env=environ, process_group=0
    ) as zsh:
        try:
            # The line is run with echo put before it, so that the completed word is printed whole.
            for awaited, keys in ((b"ready> ", f"{typed}\t\x01echo got \n"), (f"{offered}\r\n".encode(), "")):
                while awaited not in shown and select.select([ours], [], [], 30)[0]:
                    shown += os.read(ours, 4096)
                os.write(ours, keys.encode())
        finally:
            zsh.kill()
            os.close(ours)
            os.close(theirs)
    assert f"got {typed.rpartition(' ')[0]} {offered}\r\n".encode() in shown
