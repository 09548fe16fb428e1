"""Decides when an account is next polled."""

from collections.abc import Iterable
from enum import Enum

from aiusagebar.model.accounts import PollState
from aiusagebar.model.limits import SAME_RESET, Window
from aiusagebar.model.problems import SIGN_IN_CODES, Code, Problem
from aiusagebar.model.time import DAY, HOUR, MINUTE, SECOND
from aiusagebar.system.secrets import was_unanswered

_LEAST_429_WAIT = 5 * MINUTE
_KEYCHAIN_WAIT = 30 * MINUTE
TRANSIENT = (Code.NETWORK, Code.TIMEOUT, Code.PROXY_UNREACHABLE)
# These problems are found without a request, so a retry costs the vendor nothing.
_FOUND_LOCALLY = {Code.BAD_API_URL, Code.BAD_BASE_URL, Code.BAD_PROXY, Code.POLL_HELD, Code.SIGN_IN_ENCRYPTED}


class PollReason(Enum):
    TIMER = 0
    USER_VIEWING = 1  # an unusable sign-in is read again at once
    REFRESH = 2  # clears the interval and the keychain's back-off, but not a 429's wait


def next_poll_at(state: PollState, interval: int) -> int:
    heard_at = max(state.attempted_at, state.relayed_at)
    return max(min(heard_at + interval, state.retry_at or 2**62), state.blocked_until, state.keychain_until)


def is_rate_limited(state: PollState, now: int) -> bool:
    """Tells whether the wait after a 429 is still running."""
    return 0 < state.blocked_until - now <= DAY  # no wait is longer, unless the clock has stepped back


def reset_poll_at(windows: Iterable[Window], now: int) -> int:
    """Returns when to poll for a reset: just after the next one, soon if one is overdue, or 0 if there is none."""
    resets = [each.resets_at for each in windows if each.resets_at and each.used_percent]
    return min((at + SECOND if at > now else now + MINUTE for at in resets if at > now - SAME_RESET), default=0)


def is_due(state: PollState, now: int, interval: int, poll_reason: PollReason, sign_in_stamp: int) -> bool:
    if is_rate_limited(state, now):
        return sign_in_stamp != state.sign_in_stamp  # only to learn who is signed in
    if poll_reason is PollReason.REFRESH or now < max(state.attempted_at, state.relayed_at) - MINUTE:
        return True
    if now < state.keychain_until:
        return False
    if poll_reason is PollReason.USER_VIEWING and state.problem and _was_found_locally(state.problem):
        return True
    return now >= next_poll_at(state, interval) or sign_in_stamp != state.sign_in_stamp


def _was_found_locally(problem: Problem) -> bool:
    # A sign-in problem that has a detail (the HTTP status) came from a request.
    return problem.code in _FOUND_LOCALLY or (problem.code in SIGN_IN_CODES and not problem.detail)


def _back_off(failures: int) -> int:
    return 30 * SECOND << min(failures - 1, 10)


def note_outcome(state: PollState, problem: Problem | None, now: int, interval: int, just_woken: bool = False) -> None:
    """Records a poll's success or problem in `state`, with the time of any retry."""
    state.retry_at = state.keychain_until = state.relayed_at = 0
    if problem is None:
        state.problem, state.rate_limits, state.failures, state.blocked_until = None, 0, 0, 0
        return
    code = problem.code
    if not is_rate_limited(state, now):  # it may have been set by a clock that was far ahead
        state.blocked_until = 0
    state.failures += 1
    if code is Code.RATE_LIMITED:
        state.rate_limits += 1
        backed_off = min(HOUR, _LEAST_429_WAIT << min(state.rate_limits - 1, 4))
        state.retry_at = state.blocked_until = max(problem.retry_at or 0, now + backed_off)
    elif was_unanswered(problem):
        state.keychain_until = now + _KEYCHAIN_WAIT
    elif code in (Code.KEYCHAIN_LOCKED, Code.POLL_HELD):
        # No dialog was shown, and another process may do better: the desktop's app, after a command over SSH.
        state.retry_at = now + _back_off(state.failures)
    elif code in TRANSIENT:
        if just_woken and state.failures == 1:
            state.retry_at = now + 15 * SECOND  # the network may not be up yet, so say nothing
            return
        state.retry_at = now + _back_off(state.failures)
    state.problem = Problem(code, problem.detail, problem.path, retry_at=next_poll_at(state, interval))
