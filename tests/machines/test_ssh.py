"""Two homes, with a real OpenSSH server between them."""

import json
import os
import subprocess
import time

import pytest

from aiusagebar.model.time import HOUR, MINUTE, SECOND
from aiusagebar.store.ledger import Ledger
from tests.support.home import at
from tests.support.logs import ClaudeLog
from tests.support.openssh import OpenSsh, needs_sshd, new_key
from tests.support.replies import claude_reply, poll
from tests.support.screen import wait_until, words
from tests.support.server import sign_in

pytestmark = needs_sshd


@pytest.fixture
def ssh(home, box):
    return OpenSsh(home, box)


def problem(home, *arguments):
    result = home.run("machines", *arguments, "--json")
    assert result.code == 1
    return json.loads(result.out)["machines"][0]["problem"]


def test_a_recorded_session_shows_in_why_and_now_and_its_prompt_raises_an_alert(home, box, ssh, server, start):
    box.add_recording("claude/plain")
    [recorded] = box.json("agents", "--all")["sessions"]
    home.now = box.now = at(recorded["threads"][0]["start"]) + 10 * MINUTE
    box.install_usagectl()
    sign_in(home, "claude")
    poll(home, server, claude_reply(30, home.now + HOUR))
    assert home.json("machines", "add", "box", "--ssh", "box")["machines"][0]["machines"][0]["answering"]
    assert {row["session"] for row in home.json("why", "--offline")["rows"]} == {recorded["id"]}

    screen, alerts = start(), []
    screen.hub.needed.connect(alerts.extend)
    assert "on box" in words(screen.tab("now")) and recorded["title"] in words(screen.tab("now"))
    screen.app.window.hide()

    # The prompt opens just after a sync, which is the worst moment. The waiting is skipped, and the work is not.
    asked_at, began = home.now, time.monotonic()
    ClaudeLog(box, "far").prompt(asked_at - SECOND).reply(asked_at, tool="Bash", given={"command": "ls"}, input=9)
    Ledger(box.host).note_permission_prompt("far", asked_at)
    home.now = box.now = asked_at + 20 * SECOND
    box.install_usagectl()
    wait_until(lambda: alerts, seconds=60)
    assert [(each.session, each.machine, each.reason) for each in alerts] == [("far", "box", "permission")]
    if "AIUSAGEBAR_TEST_SSHD" in os.environ:  # as in .ci/run, where no other test competes for the processors
        assert 20 + time.monotonic() - began < 30


def test_orders_and_the_attach_command_reach_the_other_side(home, box, ssh):
    box.ask_permission()
    box.install_usagectl()
    home.json("machines", "add", "box", "--ssh", "box")
    held = home.run("hold", "far")
    assert held.code == 0 and "box: This has no effect in Claude" in held.err
    assert [(each.action, each.thread) for each in Ledger(box.host).orders()] == [("hold", "far")]
    assert not Ledger(home.host).orders()
    assert home.json("agents")["sessions"][0]["threads"][0]["pending_order"] == "hold"
    assert home.json("release", "far")["action"] == "release" and not Ledger(box.host).orders()
    command = home.json("focus", "far")["command"]
    typed = subprocess.run(command, shell=True, env=home.environ, capture_output=True, text=True, input="", check=True)
    assert "far last ran in /srv/shop" in typed.stdout


def test_each_refusal_is_named_and_no_host_key_is_accepted(home, box, ssh):
    assert "installer/install.py --no-qt" in problem(home, "add", "box", "--ssh", "box")["message"]
    trusted = ssh.known_hosts.read_text()
    for known in ("", f"box {new_key(home.path / 'other_key')}"):
        ssh.known_hosts.write_text(known)
        assert problem(home, "sync")["code"] == "machine_host_key"
        assert ssh.known_hosts.read_text() == known
    ssh.known_hosts.write_text(trusted)
    ssh.authorized_keys.write_text("")
    assert problem(home, "sync")["code"] == "machine_sign_in"
    ssh.process.kill()
    ssh.process.wait()
    assert "Connection refused" in problem(home, "sync")["message"]
    assert "127.0.0.1" not in home.run("machines", "--redact").out
