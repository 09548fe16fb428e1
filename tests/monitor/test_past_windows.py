"""Earlier windows are found however long ago they were."""

from aiusagebar.model.time import DAY, HOUR
from tests.support.logs import CodexLog


def test_each_step_back_reaches_the_window_before_across_long_pauses(home):
    ages = [HOUR, 14 * HOUR, 20 * HOUR, 3 * DAY, 40 * DAY, 600 * DAY]
    for used, age in enumerate(ages, 10):
        at = home.now - age
        CodexLog(home, at).limits(at, 1, at + 2 * HOUR).limits(at + HOUR // 2, used, at + 2 * HOUR)
    steps = [home.json("why", "--offline", "--back", back)["used_percent"] for back in range(len(ages))]
    assert steps == [10, 11, 12, 13, 14, 15]
    assert "ends at --back 5" in home.run("why", "--offline", "--back", 10**6).err
