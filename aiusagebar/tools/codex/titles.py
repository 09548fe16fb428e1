"""Reads session_index.jsonl, where Codex notes the names that users give their threads."""

import msgspec

from aiusagebar.model.logs import CHOSEN
from aiusagebar.tools.reader import LineReader, Name, title_from


class _Entry(msgspec.Struct):
    id: Name | None = None
    thread_name: str | None = None


class IndexReader(LineReader[_Entry]):
    decoder = msgspec.json.Decoder(_Entry)

    def saved_state(self) -> bytes:
        return b"-"  # there is no state, but the log can be resumed

    def matters(self, kind: object, line: bytes | bytearray) -> bool:
        return False

    def read_records(self, records: list[_Entry]) -> None:
        for entry in records:
            if entry.id and entry.thread_name:
                update = self.update_for(entry.id)
                update.title, update.title_rank = title_from(entry.thread_name), CHOSEN
