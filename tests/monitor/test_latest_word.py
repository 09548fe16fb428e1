"""Plays a vendor, its tool and a wrong clock in any order, and holds the gate to the vendor's latest word."""

import json
import tempfile
from collections import Counter

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from aiusagebar.analysis.gate import Answer, Rule, decide
from aiusagebar.collect.schedule import PollReason
from aiusagebar.model.time import DAY, HOUR, MINUTE, SECOND, WEEK
from aiusagebar.monitor.limits import record_status_line, statuses
from tests.support.home import Home
from tests.support.logs import ClaudeLog, CodexLog
from tests.support.replies import claude_reply, claude_status_line, codex_reply
from tests.support.server import Server, sign_in

MOST = 90
LENGTHS = (5 * HOUR, WEEK)
SOURCES = {"claude": ("poll", "status_line", "cache", "hit"), "codex": ("poll", "log", "synced_log", "refusal")}
# Waits and clock errors share their sizes, so that a wrongly dated figure often comes to look current.
SPANS = (MINUTE, 4 * MINUTE, HOUR, 9 * HOUR)
ERRORS = (0, *(sign * span for span in (*SPANS, 2 * DAY) for sign in (1, -1)))


class World:
    """`time` is the true time, which only the vendor knows."""

    def __init__(self, home, server, service):
        self.home, self.server, self.service = home, server, service
        self.time, self.error, self.other_machines_error = home.now, 0, 0
        self.used, self.resets = [5, 5], [self.time + length for length in LENGTHS]
        self.word_is_full = self.refused = False
        self.lines_shown, self.cached = [], None
        home.environ["AIUSAGEBAR_API_URL"] = server.url
        sign_in(home, service)
        self.monitor = home.monitor()

    def wait(self, span):
        self.time += span
        self.home.now = self.time + self.error
        for index, length in enumerate(LENGTHS):
            if self.time >= self.resets[index]:
                self.used[index], self.resets[index] = 1, self.time + length

    def set_clock(self, error):
        self.error = error

    def set_other_machines_clock(self, error):
        self.other_machines_error = error

    def reset_early(self, index):
        self.used[index], self.resets[index] = 1, max(self.time + LENGTHS[index], self.resets[index] + 5 * MINUTE)

    def tell(self, source, index, points):
        self.used[index] = min(100, self.used[index] + (100 if source == "hit" else points))
        figures = self.used[0], self.resets[0], self.used[1], self.resets[1]
        getattr(self, source)(figures, index)
        self.word_is_full = self.refused or max(self.used) >= MOST

    def poll(self, figures, index, refused=False):
        if self.service == "claude":
            reply = claude_reply(*figures)
        else:
            reply, week = codex_reply(*figures[:2]), codex_reply(*figures[2:], WEEK // SECOND)
            reply["rate_limit"] |= {"allowed": not refused, "secondary_window": week["rate_limit"]["primary_window"]}
        self.refused = refused and max(self.used) < 100
        self.server.reply(self.service, reply)
        self.monitor.refresh(self.monitor.accounts(), PollReason.REFRESH)

    def refusal(self, figures, index):
        self.poll(figures, index, refused=True)

    def status_line(self, figures, index):
        self.lines_shown.append(json.dumps(claude_status_line(*figures)).encode())
        self.repeat_line(-1)

    def repeat_line(self, index):
        if self.lines_shown:
            record_status_line(self.monitor, self.lines_shown[index % len(self.lines_shown)], None)

    def cache(self, figures, index):
        self.cached = {"fetchedAtMs": self.home.now, "accountUuid": "account-a", "utilization": claude_reply(*figures)}
        self.touch_cache()

    def touch_cache(self):
        if self.cached:
            config = {"oauthAccount": {"accountUuid": "account-a"}, "cachedUsageUtilization": self.cached}
            self.home.write(".claude.json", config | {"changes": "." * (self.time // SECOND % 997)})

    def hit(self, figures, index):
        log = ClaudeLog(self.home, f"s{self.time}").prompt(self.home.now)
        log.limit_hit(self.home.now, self.resets[index], ("five_hour", "seven_day")[index])

    def log(self, figures, index):
        CodexLog(self.home, self.home.now).limits(self.home.now, *figures)

    def synced_log(self, figures, index):
        there = self.time + self.other_machines_error
        CodexLog(self.home, there).limits(there, *figures)

    def reset(self, erase):
        self.monitor.reset(erase)
        self.refused = False  # the user has asked to forget it, and no log repeats it
        self.word_is_full = self.word_is_full and max(self.used) >= MOST

    def restart(self):
        self.monitor.close()
        self.monitor = self.home.monitor()

    def gate(self):
        """What `usagectl gate` does when no poll is due."""
        self.monitor.refresh([], None)
        answer = decide(statuses(self.monitor, self.monitor.accounts()), Rule(MOST), pick=False).answer
        assert not (self.word_is_full and answer is Answer.ROOM)
        return answer


def step(name, *arguments):
    return st.tuples(st.just(name), *map(st.sampled_from, arguments))


def steps(service):
    tell = step("tell", SOURCES[service], (0, 1), (1, 2, 30, 83, 100))
    clock = step("set_clock", ERRORS)
    own = [step("repeat_line", range(4)), step("touch_cache")]
    if service == "codex":
        own = [step("set_other_machines_clock", ERRORS)]
    others = st.one_of(step("reset", (False, True)), step("reset_early", (0, 1)), step("restart"), *own)
    kinds = (tell, tell, tell, clock, clock, step("wait", SPANS), step("gate"), others)
    return st.lists(st.sampled_from(kinds).flatmap(lambda kind: kind), min_size=8, max_size=20)


def play(service, server, played):
    """Returns the gate's answer at the end."""
    with tempfile.TemporaryDirectory() as folder, Home(folder) as home:
        world = World(home, server, service)
        for name, *arguments in played:
            getattr(world, name)(*arguments)
            world.wait(37 * SECOND)
        answer = world.gate()
        world.set_clock(0)
        for span in (0, HOUR, 8 * HOUR):
            world.wait(span)
            world.gate()
        return answer


@pytest.mark.parametrize("service", SOURCES)
def test_the_gate_never_has_room_while_the_vendors_latest_word_is_full(service):
    answers = Counter()

    @settings(max_examples=30)
    @given(steps(service))
    @example([("tell", "poll", 0, 1)])
    @example([("set_clock", HOUR), ("tell", "poll", 0, 1), ("set_clock", 0), ("tell", SOURCES[service][1], 0, 100)])
    def check(played):
        answers[play(service, server, played)] += 1

    with Server() as server:
        check()
    assert answers[Answer.ROOM]  # a gate that never opened would pass the check above
