"""Machines at rest are synced by one process."""

from aiusagebar.model.sync import AT_REST
from aiusagebar.model.time import MINUTE, SECOND
from aiusagebar.monitor.remotes import due_for_sync
from tests.support.home import at
from tests.support.other_machine import OtherMachine
from tests.support.screen import wait_until


def tried(home):
    return [at(each["tried_at"]) for each in home.json("machines")["machines"]]


def test_they_fall_into_step_but_one_at_work_or_overdue_goes_alone(home, box, start):
    began, rack = home.now, OtherMachine(home, "rack")
    box.sync()
    home.now += MINUTE
    rack.sync()
    assert due_for_sync(home.monitor()) == []
    home.now += MINUTE
    assert due_for_sync(home.monitor()) == [AT_REST]
    box.ask_permission(), box.prepare_export()
    screen = start()
    wait_until(lambda: tried(home) == [began + 2 * MINUTE] * 2)
    screen.close()
    home.now += 20 * SECOND
    assert due_for_sync(home.monitor()) == ["box"]
    home.now += 10 * MINUTE
    assert due_for_sync(home.monitor()) == ["box", "rack"]
