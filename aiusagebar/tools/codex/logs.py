"""Reads a Codex rollout into calls, events and limit readings. It needs no other file.

A fork begins with a copy of its ancestor's lines, under new timestamps. Those are read for the model and the
running totals, and count for nothing else.
"""

import re

import msgspec

from aiusagebar.model.limits import LimitReport
from aiusagebar.model.logs import GIVEN, ThreadUpdate
from aiusagebar.model.paths import last_part
from aiusagebar.model.remotes import remote_key
from aiusagebar.model.usage import AFTER_COMPACTION, Call
from aiusagebar.services.replies import short_name, try_decode
from aiusagebar.tools.codex.limits import Readings
from aiusagebar.tools.codex.providers import provider_named, provider_of_model
from aiusagebar.tools.codex.records import (
    Git,
    Payload,
    Record,
    Source,
    Spawn,
    Subagent,
    ThreadSettings,
    Usage,
    is_set,
)
from aiusagebar.tools.codex.state import State
from aiusagebar.tools.codex.turns import Turns
from aiusagebar.tools.reader import UNKNOWN_MODEL, LineReader, branch_from, call_key, title_from

_REQUIRED_KINDS = ("session_meta", "turn_context", "token_usage_record")
_KINDS = ("response_item", "event_msg", *_REQUIRED_KINDS)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_VERSION = re.compile(r"0\.(\d{1,6})\.")
_COPY_BURST = 500  # a copy is written in one go


_STATE = msgspec.msgpack.Decoder(State)


class CodexReader(LineReader[Record]):
    decoder = msgspec.json.Decoder(Record)

    def __init__(self, path: str, saved_state: bytes, now: int) -> None:
        super().__init__(now)
        self._path = path
        self._state = _STATE.decode(saved_state) if saved_state else State()
        self._begin_stretch()
        if path.endswith("history.jsonl"):  # the prompt history, met in a synced copy of the whole folder
            self._state.unknown_records = -1

    def _begin_stretch(self) -> None:
        self._update = ThreadUpdate("")
        self._turns, self._readings = Turns(self, self._state, self._update), Readings(self)

    def saved_state(self) -> bytes:
        return msgspec.msgpack.encode(self._state)

    def take(self) -> tuple[list[ThreadUpdate], list[LimitReport]]:
        state, update = self._state, self._update
        if state.thread:
            update.id, update.own_log, update.opened_at, update.last_at = (
                state.thread,
                True,
                state.opened_at,
                state.active_at,
            )
            if state.own:
                update.model, update.effort = state.model, state.effort
            self.threads[state.thread] = update
        self._begin_stretch()
        return super().take()

    def is_needed(self, kind: object, line: bytes | bytearray) -> bool:
        return kind in _REQUIRED_KINDS or (
            kind in _KINDS and re.search(rb'"(token_count|task_\w+|call_id)"', line) is not None
        )

    def skipped_line(self, start: bytes) -> None:
        super().skipped_line(start)
        if b'"turn_context"' in start[:200]:  # it may have changed the model
            self._state.model = None

    def read_records(self, records: list[Record]) -> None:
        state = self._state
        at, moment = state.last_at or self.first_instant(each.timestamp for each in records), None
        state.opened_at = state.opened_at or at
        for record in records:
            kind, payload = record.type, record.payload
            if payload is None or kind not in _KINDS:
                if kind == "compacted":
                    state.flags |= AFTER_COMPACTION
                elif state.unknown_records >= 0:
                    state.unknown_records += 1
                    self.note_unknown_records(state.unknown_records)
                continue
            if record.timestamp != moment:
                moment = record.timestamp
                at = state.last_at = self.instant(moment, at)
            if not state.thread:
                self._open(payload if kind == "session_meta" else Payload(), at)
            if not state.own:
                self._look_for_own_start(payload, at)
            if kind == "response_item":
                if state.own and at and payload.type != "reasoning":
                    self._turns.response_item(payload, at)
            elif kind == "event_msg":
                self._event(payload, at)
            elif kind == "token_usage_record":
                self._usage_record(payload, at)
            elif kind == "turn_context":
                state.model, state.effort = payload.model or state.model, payload.effort
            # A resume writes its settings before it starts a turn: they are no sign of the old turn's life.
            if at > state.active_at and state.in_turn and payload.type != "thread_settings_applied":
                state.active_at = at

    def _open(self, meta: Payload, at: int) -> None:
        state, update = self._state, self._update
        # Only a log whose first line is broken has to be known by its name.
        named = _UUID.search(last_part(self._path))
        if self.unreadable and named and meta.id not in (None, named[0]):  # what follows it is an ancestor's
            meta = Payload(
                forked_from_id=meta.id,
                cwd=meta.cwd,
                cli_version=meta.cli_version,
                model_provider=meta.model_provider,
                git=meta.git,
            )
        state.thread = meta.id or (named[0] if named else f"unnamed-{at}")
        state.opened_at, state.unknown_records = at, -1
        release = int(found[1]) if (found := _VERSION.match(meta.cli_version or "")) else 1000
        has_base = is_set(meta.history_base)
        state.own = has_base or not meta.forked_from_id
        state.copy_ends_by_time = release < 130
        state.only_records_count = has_base and release >= 154

        source = try_decode(meta.source, Source)
        subagent = source.subagent if source else None
        spawn = (subagent.thread_spawn if isinstance(subagent, Subagent) else None) or Spawn()
        git = try_decode(meta.git, Git) or Git()
        state.provider, state.branch = provider_named(meta.model_provider), branch_from(git.branch)
        update.project, update.remote = meta.cwd, remote_key(git.repository_url) if git.repository_url else None
        if subagent:
            kind = subagent if isinstance(subagent, str) else subagent.other
            update.agent_type = (
                short_name(spawn.agent_role or spawn.agent_type or meta.agent_role or kind or "") or None
            )
        if parent := meta.parent_thread_id or spawn.parent_thread_id:
            update.parent, update.parent_rank = parent, GIVEN
        state.needs_parent = subagent == "review" and not parent
        state.titled = bool(parent or subagent)  # a child's prompt is no title
        update.interactive = not state.titled and meta.originator != "codex_exec"
        name = (spawn.agent_path or "").rpartition("/")[2] or spawn.agent_role or spawn.agent_nickname
        if name := name or (subagent if isinstance(subagent, str) else None):
            update.title, update.title_rank = title_from(name), GIVEN

    def _look_for_own_start(self, payload: Payload, at: int) -> None:
        state, turn = self._state, payload.turn_id or ""
        starts = payload.type == "task_started"
        if starts and turn[14:15] == "7" == state.thread[14:15]:  # UUIDv7s begin with their time
            state.own, state.copy_ends_by_time = turn[:13] >= state.thread[:13], False
        elif starts or state.copy_ends_by_time:
            state.own = at - state.opened_at > _COPY_BURST
        if state.own:
            state.flags, state.used_tool = 0, ""

    def _event(self, payload: Payload, at: int) -> None:
        state, kind = self._state, payload.type
        if kind == "token_count":
            self._token_count(payload, at)
        elif kind == "thread_settings_applied":
            settings = try_decode(payload.thread_settings, ThreadSettings) or ThreadSettings()
            if settings.model_provider_id and (state.own or payload.thread_id == state.thread):
                state.provider = provider_named(settings.model_provider_id)
            tier = settings.service_tier
            state.speed = "" if tier in (None, "default", "auto") else tier or ""
        elif state.own and at:
            self._turns.event(payload, at)

    def _usage_record(self, payload: Payload, at: int) -> None:
        state, usage = self._state, payload.usage
        if usage is None:
            self.unreadable += 1
            return
        self.records += 1
        state.last_record = counts = usage.counts()
        if state.own:
            self._count(
                payload.response_id or f"{state.thread} {self.logged_at or at} {counts}", payload.model, usage, at
            )

    def _token_count(self, payload: Payload, at: int) -> None:
        state, info = self._state, payload.info
        if state.own and at and payload.rate_limits:
            self._readings.read(payload.rate_limits, at, state.provider)
        if info is None:
            return
        self.records += 1
        last, total = info.last_token_usage, info.total_token_usage
        totals = (total.input_tokens, total.output_tokens) if total else None
        repeated, state.totals = totals is not None and totals == state.totals, totals
        if repeated or not state.own or state.only_records_count or last.counts() == state.last_record:
            return
        if last.input_tokens or last.output_tokens:
            self._count(f"{state.thread} {self.logged_at or at} {totals}", None, last, at)

    def _count(self, identity: str, model: str | None, usage: Usage, at: int) -> None:
        state = self._state
        state.awaits_usage = False
        if not at:
            self.unreadable += 1
            return
        cached = min(usage.cached_input_tokens or 0, usage.input_tokens)
        written = min(usage.cache_write_input_tokens or 0, usage.input_tokens - cached)
        fresh = usage.input_tokens - cached - written
        model = model or state.model or UNKNOWN_MODEL
        call = Call(
            call_key(identity),
            at,
            model,
            state.speed,
            fresh,
            written,
            0,
            cached,
            usage.output_tokens,
            state.flags | self.time_flag,
        )
        call.provider, call.branch = state.provider or provider_of_model(model), state.branch
        self._update.calls.append(call)
        call.used_tool, state.used_tool, state.flags = state.used_tool, "", 0
        if at > state.active_at:
            state.active_at = at
        self.unreadable_at_last_call = self.unreadable
