"""The Machines page, the app's own syncs, and orders from Now."""

import psutil

from aiusagebar.model.control import Action
from aiusagebar.model.time import HOUR, MINUTE
from aiusagebar.monitor.control import Target
from aiusagebar.store.ledger import Ledger
from aiusagebar.ui import steering
from tests.support.replies import claude_reply
from tests.support.screen import wait_until, words
from tests.support.server import sign_in


def test_a_machine_is_added_steered_and_removed(home, box, start):
    box.ask_permission()
    screen, said = start(), []
    screen.hub.said.connect(said.append)
    page = screen.settings("machines")
    screen.press(page, "Add a machine…").type(page, "Name", "box", None).type(page, "Host", "-oProxyCommand=id")
    assert "Give the host alone" in words(screen.app.settings)
    screen.press(page, "Command").type(page, "Command", box.install_usagectl())
    wait_until(lambda: "synced" in words(page))
    wait_until(lambda: screen.app.tray.content.needs_you)

    steering.order(screen.hub, Target("claude", "far", "far"), Action.STOP)
    wait_until(lambda: said)
    assert "box: This has no effect" in said[0] and "far" in screen.settle().hub.watch_result.controlled
    assert ([each.action for each in Ledger(box.host).orders()], Ledger(home.host).orders()) == (["stop"], [])

    assert "Keep its history on this machine?" in words(screen.press(page, "Remove…") and page)
    screen.press(page, "Erase history")
    wait_until(lambda: "No other machine is set up." in words(page))
    assert home.json("agents")["sessions"] == []


def test_a_hung_connection_delays_neither_a_poll_nor_a_view_and_ends_with_the_app(home, box, server, start):
    pid = box.write("pid", "")
    box.answer_with(f"echo $$ > {pid}; exec sleep 300")
    sign_in(home, "claude")
    server.reply("claude", claude_reply(15, home.now + HOUR))
    screen = start()
    wait_until(pid.read_text)
    server.reply("claude", claude_reply(42, home.now + HOUR))
    assert "42%" in screen.tick(6 * MINUTE).app.tray.content.line
    assert "has not answered yet" in words(screen.settings("machines"))
    assert psutil.pid_exists(int(pid.read_text()))
    screen.close()
    assert not psutil.pid_exists(int(pid.read_text()))
