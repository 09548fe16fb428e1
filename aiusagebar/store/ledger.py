"""Stores the user's orders and the hook's own notes as small files, since the hook never writes to the history.

Files are named by a hash, since ids come from outside. A file that cannot be read counts as missing.
"""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import TypeVar

import msgspec
from msgspec import Struct

from aiusagebar.model.control import Action, Intervention, InterventionKind, Order
from aiusagebar.model.hashes import blake2b
from aiusagebar.model.problems import Problem
from aiusagebar.model.time import DAY, HOUR
from aiusagebar.system.files import read_small, replace_text, stamp_of
from aiusagebar.system.host import Host

T = TypeVar("T")
_DAY = 86_400
_KEPT_SECONDS = {
    "news": _DAY,
    "threads": 2 * _DAY,
    "to_tell": _DAY,
    "prompts": _DAY,
    "warned": 31 * _DAY,
    "released": 31 * _DAY,
}


class Fault(Struct, frozen=True):
    """Why the hook last let an agent go on unchecked."""

    at: int
    problem: Problem
    is_over: bool = False


class Ledger:
    def __init__(self, host: Host) -> None:
        self._root, self._orders = host.hooks_dir, os.path.basename(host.orders_dir)

    def _path(self, kind: str, name: str) -> str:
        return os.path.join(self._root, kind, blake2b(name.encode(errors="replace"), digest_size=12).hexdigest())

    def _write(self, kind: str, name: str, value: object) -> None:
        for folder in (self._root, os.path.join(self._root, kind)):
            with suppress(OSError):  # the write will say what is wrong
                os.makedirs(folder, mode=0o700, exist_ok=True)
        replace_text(self._path(kind, name), msgspec.json.encode(value).decode())

    def _remove(self, kind: str, name: str) -> bool:
        with suppress(FileNotFoundError):
            os.unlink(self._path(kind, name))
            return True
        return False

    def _files(self, kind: str) -> list[str]:
        folder = os.path.join(self._root, kind)
        with suppress(FileNotFoundError):
            return [os.path.join(folder, name) for name in os.listdir(folder) if "." not in name]
        return []

    def _all(self, kind: str, shape: type[T]) -> list[T]:
        return [value for path in self._files(kind) if (value := _read(path, shape)) is not None]

    # Orders

    def orders(self) -> list[Order]:
        return self._all(self._orders, Order)

    def order_for(self, threads: Iterable[str]) -> Order | None:
        """Returns the most forceful order on any of these threads."""
        found = [order for thread in threads if (order := _read(self._path(self._orders, thread), Order))]
        return max(found, key=lambda order: list(Action).index(order.action), default=None)

    def give(self, order: Order) -> None:
        self._write(self._orders, order.thread, order)

    def withdraw(self, order: Order) -> None:
        self._remove(self._orders, order.thread)
        self._drop_empty_orders()

    def _drop_empty_orders(self) -> None:
        """Removes the orders' folder if it is empty. With no such folder and no budget, tools skip the hook."""
        with suppress(OSError):  # unless others are left
            os.rmdir(os.path.join(self._root, self._orders))

    def defer_hold(self, thread: str) -> None:
        """Notes that a thread is to be held when its turn ends. It is kept with the orders, so that the hook runs."""
        self._write(self._orders, f"deferred\n{thread}", True)

    def take_deferred_hold(self, thread: str) -> bool:
        if was_deferred := self._remove(self._orders, f"deferred\n{thread}"):
            self._drop_empty_orders()
        return was_deferred

    # Threads that are held or have been stopped

    def interventions(self) -> list[Intervention]:
        return self._all("threads", Intervention)

    def intervention(self, thread: str) -> Intervention | None:
        return _read(self._path("threads", thread), Intervention)

    def note(self, done: Intervention) -> None:
        self._write("threads", done.thread, done)

    def forget(self, thread: str) -> None:
        self._remove("threads", thread)

    def excuse(self, thread: str, breaches: Iterable[str]) -> None:
        self._write("released", thread, sorted({*self.excused([thread]), *breaches}))

    def excused(self, threads: Iterable[str]) -> set[str]:
        """Returns the identities of the breaches from which the user has released any of these threads."""
        return {each for thread in threads for each in _read(self._path("released", thread), list[str]) or ()}

    def end_excuses(self, budget: str) -> None:
        for path in self._files("released"):
            kept = [each for each in _read(path, list[str]) or () if each.partition("\n")[0] != budget]
            replace_text(path, msgspec.json.encode(kept).decode())

    def stamp(self) -> tuple[int, ...]:
        """Returns a value that changes whenever an order, a release or a thread's state does."""
        return tuple(stamp_of(os.path.join(self._root, kind)) for kind in (self._orders, "released", "threads"))

    # Permission prompts, for a tool whose own files do not show them

    def note_permission_prompt(self, thread: str, at: int) -> None:
        self._write("prompts", thread, (thread, at))

    def permission_prompts(self) -> dict[str, int]:
        """Returns when each thread last asked for permission. No hook reports the user's answer."""
        return dict(self._all("prompts", tuple[str, int]))

    def prompts_stamp(self) -> int:
        return stamp_of(os.path.join(self._root, "prompts"))

    # Messages

    def is_first_time(self, what: str) -> bool:
        """Returns True only the first time that it is called with this text."""
        if os.path.exists(self._path("warned", what)):
            return False
        self._write("warned", what, True)
        return True

    def announce(self, done: Intervention) -> None:
        """Queues an intervention for the app, which shows a notification."""
        self._write("news", f"{done.step} {done.thread} {done.at}", done)

    def take_news(self) -> list[Intervention]:
        """Removes and returns the queued interventions, the oldest first."""
        found = self._all("news", Intervention)
        return sorted(
            (each for each in found if self._remove("news", f"{each.step} {each.thread} {each.at}")),
            key=lambda each: each.at,
        )

    def leave_for_parent(self, done: Intervention) -> None:
        self._write("to_tell", done.thread, done)

    def take_for_parent(self, session: str, child: str | None) -> list[Intervention]:
        """Returns the stopped children of which a parent has yet to be told: one of them, or all of a session's."""
        found = [each for each in self._all("to_tell", Intervention) if each.session == session]
        return [each for each in found if child in (None, each.thread) and self._remove("to_tell", each.thread)]

    # The hook's own health

    def fault(self) -> Fault | None:
        return _read(self._path("", "fault"), Fault)

    def note_fault(self, fault: Fault) -> None:
        self._write("", "fault", fault)

    def claim_refresh(self, every_seconds: float) -> bool:
        """Tells whether the caller should start a scan, because no hook has started one recently."""
        with suppress(OSError):
            if abs(time.time() - os.path.getmtime(self._path("", "refresh"))) < every_seconds:
                return False
        self._write("", "refresh", True)
        return True

    def tidy(self, now: int) -> None:
        """Removes the notes that are too old to matter, and the stops of threads that must have ended."""
        for path in self._files(self._orders):
            with suppress(OSError):
                if _read(path, bool) and time.time() - os.path.getmtime(path) > _DAY:  # a deferred hold
                    os.unlink(path)
        for order in self.orders():
            done = self.intervention(order.thread)
            is_over = done.step is InterventionKind.STOPPED and now - done.at > HOUR if done else now - order.at > DAY
            if order.action is Action.STOP and is_over:
                self.withdraw(order)
        self._drop_empty_orders()
        for kind, seconds in _KEPT_SECONDS.items():
            for path in self._files(kind):
                with suppress(OSError):
                    if time.time() - os.path.getmtime(path) > seconds:
                        os.unlink(path)


def _read(path: str, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(read_small(path), type=shape)
    except (OSError, ValueError):
        return None
