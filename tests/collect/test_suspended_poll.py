"""A real process that is stopped in the middle of its poll, as by Ctrl-Z."""

import json
import signal
import sys
import threading
import time

import pytest

from aiusagebar.model.time import HOUR
from tests.support.replies import claude_reply, entry
from tests.support.server import sign_in

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGSTOP")


@pytest.fixture
def poller(home, server):
    """A `refresh` that has sent its request. The vendor answers 16% once `poller.answer` is set."""
    home.now = round(time.time() * 1000)
    sign_in(home, "claude")
    asked, answer = threading.Event(), threading.Event()

    def reply(request):
        asked.set()
        answer.wait(60)
        return claude_reply(16, home.now + HOUR)

    server.reply("claude", reply)
    with home.spawn("refresh", "--json") as process:
        try:
            assert asked.wait(30)
            process.answer = answer
            yield process
        finally:
            answer.set()
            process.kill()


def test_a_suspended_poll_is_named_and_its_old_answer_is_not_taken_as_new(home, server, poller):
    poller.send_signal(signal.SIGSTOP)
    poller.answer.set()
    server.reply("claude", claude_reply(100, home.now + HOUR))
    problem = entry(home)["problem"]
    assert problem["code"] == "poll_held"
    assert f"(id {poller.pid})" in problem["message"]
    poller.send_signal(signal.SIGCONT)
    [found] = json.loads(poller.communicate(timeout=30)[0])["services"]
    assert (found["headline_percent"], found["problem"]) == (100, None)


def test_polls_go_on_as_soon_as_the_suspended_process_is_ended(home, server, poller):
    poller.send_signal(signal.SIGSTOP)
    server.reply("claude", claude_reply(20, home.now + HOUR))
    assert entry(home)["problem"]["code"] == "poll_held"
    poller.kill()
    poller.wait()
    found = entry(home)
    assert (found["headline_percent"], found["problem"]) == (20, None)


def test_a_poll_that_is_only_slow_is_waited_for(home, server, poller):
    threading.Timer(4, poller.answer.set).start()  # longer than a suspended process is given
    found = entry(home)
    assert (found["headline_percent"], found["problem"], server.count("claude")) == (16, None, 1)


def test_the_doctor_names_a_suspended_poll_with_no_request_of_its_own(home, poller):
    assert "has not finished its poll" not in home.run("doctor", "--offline").out
    poller.send_signal(signal.SIGSTOP)
    result = home.run("doctor", "--offline")
    assert (result.code, f"(id {poller.pid}) has not finished its poll" in result.out) == (1, True)
