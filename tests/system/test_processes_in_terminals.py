"""Finds real processes on real terminals."""

import contextlib
import os
import shutil
import signal
import sys

import psutil
import pytest

from aiusagebar.system import processes
from aiusagebar.system.terminals import show_process
from tests.install.machine import wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs setsid")


@pytest.fixture
def program(tmp_path):
    """A shell, under a name that no other process has."""
    return shutil.copy(shutil.which("sh"), tmp_path / f"tool-{os.getpid()}")


@contextlib.contextmanager
def in_new_terminal(*command):
    """Runs a command on a terminal whose name did not exist when the terminals were last looked at."""
    with contextlib.ExitStack() as stack:
        processes.terminal_of(psutil.Process())
        known, device = os.listdir("/dev/pts"), None
        while device is None or os.path.basename(device) in known:
            ours, theirs = os.openpty()
            stack.callback(os.close, ours)
            stack.callback(os.close, theirs)
            device = os.ttyname(theirs)
        process = stack.enter_context(psutil.Popen(["setsid", "--ctty", *command], stdin=theirs))
        stack.callback(os.killpg, process.pid, signal.SIGKILL)
        wait_for(lambda: process.cmdline() == list(map(str, command)))
        yield process, device


def pids_of(program):
    return [pid for pid, _, _ in processes.in_terminals(program.name)]


def test_a_terminal_opened_since_the_last_look_is_found(program, home):
    with in_new_terminal(program, "-c", "read line") as (process, _):
        assert pids_of(program) == [process.pid]
    with in_new_terminal(program, "-c", "read line") as (process, device):
        assert show_process(process.pid, home.host).device == device


def test_a_helper_that_a_program_runs_under_its_own_name_is_left_out(program):
    with in_new_terminal(program, "-c", f"'{program}' -c 'read line'; true") as (process, _):
        wait_for(process.children)
        assert pids_of(program) == [process.pid]
