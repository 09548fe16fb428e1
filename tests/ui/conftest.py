import os
from contextlib import closing

import pytest

from aiusagebar.monitor.core import Monitor
from tests.support.screen import Screen


@pytest.fixture
def start(qapp, home):
    """Starts the app, once the test has filled the home, and waits for its first refresh.

    Unless it is the `first_time`, the user has been welcomed and the logs have been scanned before.
    """

    def started(first_time=False, demo=None):
        if not first_time:
            home.write(".aiusagebar/data/window.ini", "[General]\nwelcomed=true\n")
            if not (demo or os.path.exists(home.host.store_path)):
                with closing(Monitor(home.host)) as monitor:  # a child would take longer, to load the price list
                    monitor.scan()
        screen = Screen(home, demo)
        home.callback(screen.close)
        return screen.settle()

    yield started
    home.close()  # while pytest-qt still listens for Qt's warnings
