"""Reads commands, file names and reports from the end of a log, when they are shown."""

import os
from collections.abc import Collection

from aiusagebar.model.logs import Activity
from aiusagebar.system.files import open_regular
from aiusagebar.tools.registry import TOOLS

_SHORT_TAIL_BYTES, _LONG_TAIL_BYTES = 1 << 17, 1 << 22


class Tails:
    """Reads the ends of logs. It remembers its offsets, so that a watched log is read only as it grows."""

    def __init__(self) -> None:
        self._seen: dict[str, tuple[str, int, Activity]] = {}
        self.bytes_read = 0

    def keep_only(self, threads: Collection[str]) -> None:
        self._seen = {thread: seen for thread, seen in self._seen.items() if thread in threads}

    def activity(self, tool: str, path: str, thread: str) -> Activity:
        """Returns what a thread did last, which is empty if its log is gone or compressed."""
        if (looked_up := TOOLS[tool].look_up_activity(path, thread)) is not None:
            return looked_up
        seen_path, offset, activity = self._seen.get(thread, ("", 0, Activity()))
        try:
            with open_regular(path) as file:
                size = os.fstat(file.fileno()).st_size
                if seen_path == path and 0 <= size - offset <= _LONG_TAIL_BYTES:
                    starts = [offset]
                else:
                    starts, activity = [max(0, size - _SHORT_TAIL_BYTES), max(0, size - _LONG_TAIL_BYTES)], Activity()
                before = activity
                for start in dict.fromkeys(starts):
                    file.seek(start)
                    content = file.read(size - start)
                    self.bytes_read += len(content)
                    *lines, unfinished = content.split(b"\n")
                    offset = start + len(content) - len(unfinished)
                    activity = TOOLS[tool].activity(lines, TOOLS[tool].id_in_log(thread, path), before)
                    if activity.calls > activity.repeats:  # otherwise the repeats may start further back
                        break
        except OSError:
            return Activity()
        self._seen[thread] = (path, offset, activity)
        return activity
