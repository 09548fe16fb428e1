import sys

import pytest

from tests.support.other_machine import OtherMachine
from tests.ui.conftest import start  # noqa: F401


@pytest.fixture
def box(home):
    if sys.platform == "win32":
        pytest.skip("the other machine is started by a shell script")
    home.run("config", "set", "machine_name", "laptop")
    return OtherMachine(home)
