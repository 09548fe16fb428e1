"""The plan's review and the forecast's range, in the window and the popover."""

import pyqtgraph as pg

from aiusagebar.model.time import DAY, HOUR
from tests.support.office import MONDAY, work
from tests.support.screen import words


def test_a_week_that_runs_out_shows_its_range_and_the_plan_that_would_help(home, start):
    home.now = MONDAY + 2 * DAY + 12 * HOUR
    work(home, 3.125)
    screen = start()
    assert "Up to 9% a day makes it last." in words(screen.popover())  # 40.6 points for four and a half days
    limits = screen.tab("limits")
    assert "Likely between Thu 1" in words(limits)  # the 32nd call fills it, on Thursday at 16:30
    assert any(isinstance(item, pg.FillBetweenItem) for item in limits.readings.scene().items())
    shown = words(screen.tab("advice"))
    assert "Max 20x would at least halve that." in shown and "Pro (replayed)" in shown
