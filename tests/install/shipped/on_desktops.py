"""The installed app on real desktops, used with the mouse and read from the screen. .ci/desktops runs this."""

import os
import time
from pathlib import Path

import pytest

from aiusagebar.ui import theme
from tests.install.machine import ROOT, Installer, Places, install
from tests.install.shipped.sessions import Gnome, Plasma, Sway
from tests.install.shipped.viewer import PATIENCE
from tests.support.busy_day import SETTINGS, busy_day

# A step of one point is believed at once, so one refresh raises this alert, and no other covers the screen.
ALERTS = "[alerts]\nthresholds = [93]\nrunning_out = false\nneeds_you = false\n"


@pytest.fixture(params=[Gnome, Plasma, Sway], ids=lambda kind: kind.__name__.lower())
def session(request, user, tmp_path):
    results = Path(os.environ.get("AIUSAGEBAR_TEST_SHOTS", tmp_path), request.param.__name__.lower())
    results.mkdir(parents=True, exist_ok=True)
    with request.param(user, results) as made:
        yield made


@pytest.fixture
def app(user):
    """Installs the bundle that has been built, and returns its program."""
    places = Places("linux", user.path, user.environ)
    assert Installer(places, lambda: ROOT / "dist/AIUsageBar").run(install.parse(["--install"])) == 0
    return places.program(places.target())


def test_from_the_first_start_to_the_figures_and_a_notification(user, app, session):
    used = busy_day(user, user.server, round(time.time() * 1000))
    user.write(".config/aiusagebar/settings.toml", SETTINGS + ALERTS)
    session.log_in()
    viewer, process = session.viewer, session.start(app)

    viewer.read("Welcome to", "Nothing is sent", save_as="welcome")
    assert user.server.seen == []
    session.click(viewer.find_colour(theme.LIGHT.link))  # Continue

    # A click leads to the popover, which holds all five accounts down to its last line.
    icon = viewer.find_colour(theme.ICON_WARNING)
    session.click(icon)
    if session.menu_button == 1:
        session.click(viewer.read("Open summary")[0])
    session.point_at(viewer.read("Max 20x")[0])  # left on the icon, the pointer brings the panel's tooltip on top
    details, *_ = viewer.read("Details", "2 need you", "92%", "54%", "agent is working", save_as="popover")
    session.click(details)
    viewer.read("Usage", "History", save_as="window")

    # The menu alone says who is waiting and how much is used.
    session.click(icon, session.menu_button)
    _, refresh, *_ = viewer.read("Open details", "Refresh", "2 need you", "Week 92%", "Week 54%", save_as="menu")

    # This comes last, since a notification can cover other things and shift the icon.
    used[".claude-work"] = (5, 93)
    session.click(refresh)
    viewer.read("has passed", save_as="notification", fleeting=True)

    session.ask(app, "--quit")
    assert process.wait(PATIENCE) == 0
    [log] = user.path.rglob("app.log")
    assert "Traceback" not in log.read_text("utf-8")
