"""Who needs the user, runaways and what hooks have done, as the tray, the desktop and the alert command get them."""

import json
import os
import shlex
from unittest import mock

import pytest

from aiusagebar.model.control import Intervention, InterventionKind
from aiusagebar.model.limits import Severity
from aiusagebar.model.time import HOUR, MINUTE, SECOND
from aiusagebar.store.ledger import Ledger
from aiusagebar.ui.icon import tray_icon
from aiusagebar.ui.notices import Notice
from tests.support.logs import ClaudeLog
from tests.support.notifications import Notifications, desktop_notifications, needs_bus
from tests.support.replies import claude_reply
from tests.support.screen import wait_until, words
from tests.support.server import sign_in

pytestmark = needs_bus


@pytest.fixture
def desktop(home):
    return desktop_notifications(home)


@pytest.fixture
def commanded(home):
    """Sets an alert command, and returns a function that gives the alerts that it has had."""
    file = home.write("alerts", "")
    home.run("config", "set", "alerts.command", f"cat >> {shlex.quote(str(file))}")
    return lambda: [json.loads(line) for line in file.read_text().splitlines()]


def ask_permission(home, session="s1", cwd="/code/shop", command="rm <b>x</b> &amp;"):
    """Logs a call, and leaves the note that the hook does when a prompt opens."""
    log = ClaudeLog(home, session, cwd=cwd).prompt(home.now - MINUTE)
    log.reply(home.now, tool="Bash", given={"command": command}, input=10)
    Ledger(home.host).note_permission_prompt(session, home.now)
    return log


def menu(screen):
    return {action.text().strip(): action for action in screen.app.tray.menu.actions() if action.text()}


def test_a_prompt_behind_more_than_the_app_reads_itself_is_marked_before_the_next_tick(home, start):
    sign_in(home, "claude")
    tray = start().app.tray
    ask_permission(home)  # the first call of all, for which prices have to be loaded
    wait_until(lambda: tray.content.needs_you, seconds=15)
    assert tray.content.line.startswith("◆ 1 · ")


def test_hooks_notes_that_cannot_be_read_leave_the_limits_in_the_bar(home, server, start):
    sign_in(home, "claude")
    server.reply("claude", claude_reply(15, home.now + HOUR))
    home.write(home.host.hooks_dir, "not a folder")
    assert start().app.tray.content.line == "Claude 15%"


def test_a_prompt_is_marked_between_ticks_told_once_and_unmarked_when_answered(home, desktop, commanded, start):
    ClaudeLog(home, "earlier").reply(home.now - HOUR, input=10)
    screen = start()
    tray, log = screen.app.tray, ask_permission(home)
    wait_until(lambda: tray.content.needs_you, seconds=15)  # the next tick is later than that
    assert tray.content.line.startswith("◆ 1 · ") and not desktop.shown
    assert "shop · Asks permission: rm <b>x</b> &&amp;" in menu(screen)

    screen.tick(11 * SECOND).tick(11 * SECOND)
    wait_until(lambda: desktop.shown and commanded())
    [shown], [alert] = desktop.shown, commanded()
    assert (shown.title, shown.text) == ("shop needs you", "Asks permission: rm ‹b›x‹/b› ＆amp;")
    assert (alert["kind"], alert["session"]) == ("needs_you", "s1")

    desktop.click(shown)
    wait_until(lambda: screen.app.dialog)
    assert "s1 last ran in /code/shop" in words(screen.app.dialog)
    log.result(home.now)
    assert not screen.tick().app.tray.content.needs_you


def test_the_switch_ends_the_notification_and_leaves_the_mark(home, start):
    ask_permission(home)
    screen = start()
    with mock.patch.object(screen.app.tray, "notify") as notify:
        screen.press(screen.settings("alerts"), "An agent needs you").tick(MINUTE)
    assert screen.app.tray.content.needs_you and not notify.called


def test_a_row_of_the_menu_or_the_popover_leads_to_its_own_session(home, start):
    ask_permission(home, command="make")
    ask_permission(home, "s2", "/code/blog", "ls")
    screen = start()
    menu(screen)["blog · Asks permission: ls"].trigger()
    assert "s2 last ran in /code/blog" in words(screen.settle().app.dialog)
    screen.press(screen.popover(), "shop · Asks permission: make")
    assert "s1 last ran in /code/shop" in words(screen.app.dialog) and not screen.app.popover.isVisible()


@pytest.mark.parametrize("severity", Severity)
@pytest.mark.parametrize("figure", ["", "92"])
def test_the_mark_changes_the_icons_outline(qapp, figure, severity):
    def outline(needs_you):
        image = tray_icon(figure, "#808080", severity, needs_you).pixmap(22).toImage()
        return {(x, y) for x in range(22) for y in range(22) if image.pixelColor(x, y).alpha() > 127}

    assert len(outline(True) ^ outline(False)) > 22 * 22 // 10


def test_what_a_hook_has_just_done_is_told_and_can_be_released(home, desktop, commanded, start):
    def announce(step, at, thread, is_in_force=True):
        done = Intervention(step, at, "claude", "s1", thread, f"/code/{thread}", pid=os.getpid())
        ledger.announce(done)
        if is_in_force:
            ledger.note(done)

    ledger = Ledger(home.host)
    announce(InterventionKind.STOPPED, home.now - HOUR, "stale")
    announce(InterventionKind.HELD, home.now, "released", is_in_force=False)
    announce(InterventionKind.HELD, home.now, "fresh")
    screen = start()
    wait_until(lambda: desktop.shown)
    assert [each.text for each in desktop.shown] == ["fresh: Held on your order"]
    desktop.click(desktop.shown[0], "Release")
    wait_until(lambda: "fresh" not in screen.hub.watch_result.controlled)
    assert ([each.thread for each in ledger.interventions()], commanded()) == (["stale"], [])


@pytest.fixture
def runaway(home, server, desktop, commanded, start):
    """Three days of ordinary work, and then a child that takes nine tenths of ten points in six minutes."""
    sign_in(home, "claude")
    home.run("config", "set", "alerts.running_out", "false")
    parent, resets_at = ClaudeLog(home), home.now + 2 * HOUR
    for quarter in range(8, 288, 2):
        parent.reply(home.now - quarter * 15 * MINUTE, input=10_000)
    server.reply("claude", claude_reply(10, resets_at))
    screen = start()
    server.reply("claude", claude_reply(11, resets_at))
    screen.tick(6 * MINUTE)
    parent.reply(home.now + MINUTE, input=5000)
    child = ClaudeLog(home, agent="a1", description="Loop forever")
    for minute in (2, 3, 4):
        child.reply(home.now + minute * MINUTE, tool="Bash", call=f"t{minute}", input=15_000)
    server.reply("claude", claude_reply(21, resets_at))
    screen.tick(6 * MINUTE).tick(MINUTE)
    wait_until(lambda: desktop.shown, seconds=10)
    return screen


def test_a_runaway_is_held_from_its_notification_the_popover_or_the_menu(home, desktop, commanded, runaway):
    def held():
        runaway.settle()
        return [(each.thread, each.action) for each in Ledger(home.host).orders()]

    [shown] = desktop.shown
    wait_until(commanded)
    assert [(each["kind"], each["message"]) for each in commanded()] == [("runaway", shown.text)]
    desktop.click(shown, "Hold")
    wait_until(lambda: runaway.app.dialog)
    assert "until the tool is connected" in words(runaway.settle().app.dialog) and held() == []
    runaway.press(runaway.app.dialog, "Connect")

    desktop.click(shown, "Hold")
    wait_until(held)
    [(child, action)] = held()
    assert "a1" in child and action == "hold" and not any("runaway" in row for row in menu(runaway))
    desktop.click(shown)
    wait_until(runaway.app.popover.isVisible)
    assert not (runaway.press(runaway.popover(), "Release") and held())
    menu(runaway)["Hold the runaway “Loop forever”"].trigger()
    assert held() == [(child, "hold")]
    runaway.press(runaway.popover(), "Release").press(runaway.popover(), "Hold")
    assert held() == [(child, "hold")]


def test_without_a_server_or_a_bus_qt_shows_the_notification(home, start):
    bus = home.enter_context(Notifications())
    home.environ["DBUS_SESSION_BUS_ADDRESS"] = bus.address
    tray = start().app.tray
    with mock.patch.object(tray, "icon") as icon:
        tray.notify(Notice("No server"))
        wait_until(lambda: icon.showMessage.called)
        bus.daemon.kill()
        bus.daemon.wait()
        tray.notify(Notice("No bus"))
    assert [call.args[1] for call in icon.showMessage.call_args_list] == ["No server", "No bus"]
