"""Notices a command that a thread runs again and again to no effect, without keeping the command."""

from msgspec import Struct

from aiusagebar.model.usage import REPEATS

LONGEST_TOOL_NAME = 80
_SIZE_JITTER = 8  # bytes; the same output still differs in its timings


class Repetition(Struct, array_like=True, gc=False):
    """A thread's latest command, as part of a reader's saved state. Waits and polls are not told to it."""

    checksum: int = -1
    call: str = ""  # the id of its latest run
    result_size: int | None = None
    same_result: bool = False  # its last two runs gave results of one size

    def start(self, call: str, checksum: int) -> int:
        """Notes a tool call, given the CRC-32 of its input. Returns the flag that it gives its response."""
        self.call = call
        if checksum != self.checksum:
            self.checksum, self.result_size, self.same_result = checksum, None, False
        return REPEATS if self.same_result else 0

    def finish(self, call: str, size: int) -> None:
        if call == self.call:
            self.same_result = self.result_size is not None and abs(size - self.result_size) <= _SIZE_JITTER
            self.call, self.result_size = "", size

    def forget(self) -> None:
        """Call it when a turn starts or ends: a new prompt is a new reason to run a command."""
        self.checksum = -1
