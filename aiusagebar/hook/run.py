"""Reads the tool's input and writes the guard's answer. After any fault, it lets the agent go on."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from aiusagebar.hook.guard import Guard
from aiusagebar.model.control import HookCall, HookEvent, HookReply
from aiusagebar.model.problems import Code, Problem, ProblemError
from aiusagebar.store.ledger import Fault, Ledger
from aiusagebar.system.host import Host
from aiusagebar.tools.hook_protocol import read_call, write_reply
from aiusagebar.tools.registry import TOOLS

_LARGEST_INPUT = 64 << 20
# The tool gives the hook a day, for the sake of holds. Work that hangs must not have that long.
_MOST_WORK_SECONDS = 10


def run(host: Host, tool: str, timeout_seconds: float) -> None:
    ledger, call, guard = Ledger(host), None, None

    def answer(reply: HookReply) -> None:
        if call:
            os.write(sys.stdout.fileno(), write_reply(call.moment, reply, TOOLS[tool].can_stop))

    def fail(problem: Problem) -> None:
        answer(_after_fault(host, ledger, problem, call, guard))

    try:
        with _watchdog(fail):
            call = read_call(sys.stdin.buffer.read(_LARGEST_INPUT))
        if call is not None:
            guard = Guard(host, ledger, TOOLS[tool], call, timeout_seconds, lambda: _watchdog(fail))
            reply = guard.answer()
            answer(reply)
            if call.moment is HookEvent.BEFORE_TOOL and (fault := ledger.fault()) and not fault.is_over:
                ledger.note_fault(replace(fault, is_over=True))
    except ProblemError as error:
        fail(error.problem)
    except Exception as error:  # only its type is kept: its text could hold anything
        fail(Problem(Code.HOOK_FAILED, type(error).__name__))


@contextmanager
def _watchdog(fail: Callable[[Problem], None]) -> Iterator[None]:
    """Lets the agent go on, and exits, if the block takes too long."""

    def give_up() -> None:
        try:
            fail(Problem(Code.HOOK_FAILED, "timeout"))
        finally:
            os._exit(0)

    timer = threading.Timer(_MOST_WORK_SECONDS, give_up)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _after_fault(host: Host, ledger: Ledger, problem: Problem, call: HookCall | None, guard: Guard | None) -> HookReply:
    """Notes the fault for the doctor. The user is told when it is new, and whenever it ends a hold."""
    from aiusagebar.text.control import unchecked_line
    from aiusagebar.text.problems import explain

    last = ledger.fault()
    is_new = last is None or last.is_over or last.problem.code is not problem.code
    with suppress(ProblemError):
        ledger.note_fault(Fault(host.now(), problem))
    was_held = guard is not None and guard.report_failed_hold()
    return HookReply(for_user=unchecked_line(explain(problem, host)) if is_new or was_held else "")
