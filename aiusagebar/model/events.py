"""What happens in a thread, in no vendor's terms.

An event is one integer, so that a thread's events sort, compare and store as a plain array: its instant, then
its place among the events of that millisecond, then its kind.
"""

TURN_START = 0
TURN_END = 1
INTERRUPTED = 2
FAILED = 3
CONTINUED = 4  # the end just before this was none: the same response went on
TOOL_START = 5
TOOL_END = 6
WAIT_START = 7
WAIT_END = 8
QUESTION_START = 9
QUESTION_END = 10
APPROVED = 11  # the time since the last event went on a permission prompt
SEEN = 12  # the last sign of life of a turn that never ended
PERMISSION_START = 13  # a question that asks leave to run a tool; QUESTION_END ends it

KIND_MASK = 31
TIME_SHIFT = 21


def after(previous: int, at: int, kind: int) -> int:
    """The event that follows `previous`, even if the clock has stepped back."""
    event = at << TIME_SHIFT
    return (event if event > previous else (previous | KIND_MASK) + 1) | kind


def last_of(at: int, kind: int) -> int:
    """Returns an event that follows all others of its millisecond, for a thread whose own log is another one."""
    return ((at + 1 << TIME_SHIFT) - 1) & ~KIND_MASK | kind
