"""Finds Codex threads' titles: in their first prompts, and in session_index.jsonl, which has the users' own names."""

import msgspec

from aiusagebar.model.logs import CHOSEN
from aiusagebar.tools.reader import LineReader, Name, title_from

_CONTEXT_HEADINGS = ("# Context from my IDE setup:", "# Files mentioned by the user:")
_REQUEST_HEADING = "## My request for Codex:"


def typed_text(prompt: str) -> str:
    """Returns a prompt without the context that an editor put before it; nothing if a program wrote all of it."""
    typed = prompt.lstrip()
    if typed.startswith("#"):
        _, heading, request = typed.rpartition(_REQUEST_HEADING)
        if heading or typed.startswith(_CONTEXT_HEADINGS):
            return request.strip() if heading else ""
    return "" if typed.startswith("<") else typed


class _Entry(msgspec.Struct):
    id: Name | None = None
    thread_name: str | None = None


class IndexReader(LineReader[_Entry]):
    decoder = msgspec.json.Decoder(_Entry)

    def saved_state(self) -> bytes:
        return b"-"  # there is no state, but the log can be resumed

    def is_needed(self, kind: object, line: bytes | bytearray) -> bool:
        return False

    def read_records(self, records: list[_Entry]) -> None:
        for entry in records:
            if entry.id and entry.thread_name:
                update = self.update_for(entry.id)
                update.title, update.title_rank = title_from(entry.thread_name), CHOSEN
