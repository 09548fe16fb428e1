"""Reads a Codex rollout into calls, events and limit readings. It needs no other file.

A fork begins with a copy of its ancestor's lines, under new timestamps. Those are read for the model and the
running totals, and count for nothing else.
"""

import re

import msgspec
from msgspec import Raw, Struct

from aiusagebar.model import events
from aiusagebar.model.limits import LimitReport, Window
from aiusagebar.model.logs import GIVEN, GUESSED, ThreadUpdate
from aiusagebar.model.remotes import remote_key
from aiusagebar.model.time import EARLIEST, SECOND
from aiusagebar.model.usage import ACTS, AFTER_COMPACTION, WAITS, Call
from aiusagebar.services.replies import percent, reset_time, short_name, try_decode
from aiusagebar.tools.codex.providers import provider_named, provider_of_model
from aiusagebar.tools.codex.records import (
    Git,
    Item,
    Payload,
    RateLimits,
    Record,
    Source,
    Spawn,
    Subagent,
    Text,
    ThreadSettings,
    TimedOutput,
    Usage,
)
from aiusagebar.tools.reader import UNKNOWN_MODEL, LineReader, branch_from, call_key, title_from

_WAITING = frozenset({"wait_agent", "sleep"})
_POLLING = _WAITING | {"list_agents"}
_SCRIPT_POLLS = re.compile(rb"tools\.\w*(?:wait_agent|sleep|list_agents)\b")
_SCRIPT_ACTS = re.compile(rb"tools\.(?!\w*(?:wait_agent|sleep|list_agents)\b)")
_CALLS = frozenset({"function_call", "custom_tool_call", "local_shell_call"})
_OUTPUTS = frozenset({"function_call_output", "custom_tool_call_output"})
_VITAL = ("session_meta", "turn_context", "token_usage_record")
_KINDS = ("response_item", "event_msg", *_VITAL)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_VERSION = re.compile(r"0\.(\d{1,6})\.")
_COPY_BURST = 500  # a copy is written in one go


class _State(Struct, array_like=True, gc=False):
    thread: str = ""
    opened_at: int = 0
    last_at: int = 0
    foreign: int = 0  # records so far while none was of a known kind; then -1
    own: bool = True
    copy_ends_by_time: bool = False
    only_records_count: bool = False
    needs_parent: bool = False
    titled: bool = False
    model: str | None = None
    effort: str | None = None
    speed: str = ""
    provider: str = ""
    branch: str = ""
    totals: tuple[int, int] | None = None
    last_record: tuple[int, int, int] | None = None
    flags: int = 0  # for the call whose usage comes next
    has_turn_events: bool = False
    in_turn: bool = False
    in_review: bool = False
    answered: bool = False  # in this turn
    counted: bool = False  # in this turn
    last_event: int = 0
    active_at: int = 0
    open_calls: dict[str, int] = {}  # each with the event that will close it, or in old logs with its time


_STATE = msgspec.msgpack.Decoder(_State)
_RATE_LIMITS = msgspec.json.Decoder(RateLimits | None)


class CodexReader(LineReader[Record]):
    decoder = msgspec.json.Decoder(Record)

    def __init__(self, path: str, saved_state: bytes, now: int) -> None:
        super().__init__(now)
        self._path = path
        self._state = _STATE.decode(saved_state) if saved_state else _State()
        self._update = ThreadUpdate("")
        self._limits = Raw()
        if path.endswith("history.jsonl"):  # the prompt history, met in a synced copy of the whole folder
            self._state.foreign = -1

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
        self._update, self._limits = ThreadUpdate(""), Raw()
        return super().take()

    def matters(self, kind: object, line: bytes | bytearray) -> bool:
        return kind in _VITAL or (kind in _KINDS and re.search(rb'"(token_count|task_\w+|call_id)"', line) is not None)

    def skipped_line(self, start: bytes) -> None:
        super().skipped_line(start)
        if b'"turn_context"' in start[:200]:  # it may have changed the model
            self._state.model = None

    def read_records(self, records: list[Record]) -> None:
        state = self._state
        at, moment = state.last_at or EARLIEST, None
        for record in records:
            kind, payload = record.type, record.payload
            if payload is None or kind not in _KINDS:
                if kind == "compacted":
                    state.flags |= AFTER_COMPACTION
                elif state.foreign >= 0:
                    state.foreign += 1
                    self.note_foreign(state.foreign)
                continue
            if record.timestamp != moment:
                moment = record.timestamp
                at = state.last_at = self.instant(moment, at)
                if state.opened_at == EARLIEST:  # the first line had no usable time
                    state.opened_at = at
            if not state.thread:
                self._open(payload if kind == "session_meta" else Payload(), at)
            if not state.own:
                self._look_for_own_start(payload, at)
            if kind == "response_item":
                if state.own and payload.type != "reasoning":
                    self._response_item(payload, at)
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
        named = _UUID.search(self._path.replace("\\", "/").rpartition("/")[2])
        if self.unreadable and named and meta.id not in (None, named[0]):  # what follows it is an ancestor's
            meta = Payload(
                forked_from_id=meta.id,
                cwd=meta.cwd,
                cli_version=meta.cli_version,
                model_provider=meta.model_provider,
                git=meta.git,
            )
        state.thread = meta.id or (named[0] if named else f"unnamed-{at}")
        state.opened_at, state.foreign = at, -1
        release = int(found[1]) if (found := _VERSION.match(meta.cli_version or "")) else 1000
        has_base = _is_set(meta.history_base)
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
            state.flags = 0

    def _emit(self, at: int, kind: int) -> None:
        state = self._state
        state.last_event = event = events.after(state.last_event, at, kind)
        self._update.events.append(event)

    def _start_turn(self, at: int) -> None:
        state = self._state
        if state.in_turn:
            self._emit(state.active_at, events.SEEN)
        self._emit(at, events.TURN_START)
        state.in_turn, state.answered, state.counted = True, False, False
        state.open_calls.clear()

    def _end_turn(self, at: int, kind: int) -> None:
        state = self._state
        self._emit(at, kind)
        state.in_turn = state.in_review = False
        state.active_at = max(at, state.active_at)
        state.open_calls.clear()

    def _event(self, payload: Payload, at: int) -> None:
        state, kind = self._state, payload.type
        if kind == "token_count":
            self._token_count(payload, at)
        elif kind == "thread_settings_applied":
            settings = try_decode(payload.thread_settings, ThreadSettings) or ThreadSettings()
            if settings.model_provider_id and (state.own or payload.thread_id == state.thread):
                state.provider, self._limits = provider_named(settings.model_provider_id), Raw()
            tier = settings.service_tier
            state.speed = "" if tier in (None, "default", "auto") else tier or ""
        elif not state.own:
            return
        elif kind == "item_completed":
            if payload.item:
                self._item(payload, payload.item, at)
        elif kind == "task_started":
            self._task_started(payload.turn_id, at)
        elif kind == "task_complete":
            failed = _is_set(payload.error)
            if state.answered and not (state.counted or failed or state.in_review):
                self.unreadable += 1  # its usage is logged in some way that we do not know
            self._end_turn(at, events.FAILED if failed else events.TURN_END)
        elif kind == "turn_aborted":
            self._end_turn(at, events.INTERRUPTED)
        elif kind == "user_message":
            self._prompt(None if state.titled else try_decode(payload.message, str), at)
        elif kind in ("entered_review_mode", "exited_review_mode"):
            self._review(kind == "entered_review_mode", at)

    def _task_started(self, turn: str | None, at: int) -> None:
        state = self._state
        state.has_turn_events = True
        if state.in_review and at - state.active_at < 60 * SECOND:  # the reviewing child's turn, echoed
            self._update.offered_links += [turn] if turn else []
            return
        if state.needs_parent:
            self._update.parent_link, state.needs_parent = turn, False
        state.in_review = False
        self._start_turn(at)

    def _prompt(self, text: str | None, at: int) -> None:
        state = self._state
        if not state.has_turn_events and not state.in_review:
            self._start_turn(at)
        if text and not text.startswith("<") and not state.in_review:
            self._update.title, self._update.title_rank, state.titled = title_from(text), GUESSED, True

    def _review(self, entered: bool, at: int) -> None:
        if entered and not self._state.in_turn:
            self._start_turn(at)
        if entered or self._state.in_review:
            self._emit(at, events.WAIT_START if entered else events.WAIT_END)
        self._state.in_review = entered or self._state.in_review

    def _item(self, payload: Payload, item: Item, at: int) -> None:
        state, kind = self._state, item.type
        if kind == "UserMessage":
            texts = None if state.titled else try_decode(item.content, list[Text])
            self._prompt(texts[0].text if texts else None, at)
        elif kind in ("EnteredReviewMode", "ExitedReviewMode"):
            self._review(kind == "EnteredReviewMode", at)
        elif (kind == "CollabAgentToolCall" and bytes(item.tool) == b'"wait"') or (
            kind == "Extension" and bytes(item.kind) == b'"clock.sleep"'
        ):
            # A wait inside a script shows only afterwards, in the middle of what looked like tool time.
            closers = state.open_calls.values()
            if payload.started_at_ms and events.TOOL_END in closers and events.WAIT_END not in closers:
                started = min(at, payload.started_at_ms)
                self._emit(started, events.WAIT_START)
                self._emit(started, events.TOOL_END)
                self._emit(at, events.TOOL_START)
                self._emit(at, events.WAIT_END)

    def _response_item(self, payload: Payload, at: int) -> None:
        state, kind = self._state, payload.type
        if kind in _CALLS:
            self._tool_call(payload, at)
        elif kind in _OUTPUTS:
            if (opened := state.open_calls.pop(payload.call_id or "", None)) is None:
                return
            if not state.has_turn_events:  # 0.42 logs a call only once it is over, with its length
                timed = try_decode(try_decode(payload.output, str) or "", TimedOutput)
                length = round(timed.metadata.duration_seconds * SECOND) if timed else 0
                self._emit(min(opened, at - length), events.TOOL_START)
                opened = events.TOOL_END
            self._emit(at, opened)
        elif kind == "message" and payload.role == "assistant":
            if state.has_turn_events:
                state.answered = True
            elif state.last_event:  # old logs: a turn ends at its last message
                self._go_on()
                self._end_turn(at, events.TURN_END)

    def _go_on(self) -> None:
        if not self._state.in_turn:
            self._emit(self._state.active_at, events.CONTINUED)
            self._state.in_turn = True

    def _tool_call(self, payload: Payload, at: int) -> None:
        state, name, call = self._state, payload.name, payload.call_id or ""
        only_polls = name in _POLLING or (
            name == "exec" and _SCRIPT_POLLS.search(payload.input) and not _SCRIPT_ACTS.search(payload.input)
        )
        state.flags |= WAITS if only_polls else ACTS
        if not state.has_turn_events:
            if state.last_event:
                self._go_on()
                state.open_calls[call] = at
        elif call not in state.open_calls:
            if name in _WAITING:
                start, end = events.WAIT_START, events.WAIT_END
            elif name == "request_user_input":
                start, end = events.QUESTION_START, events.QUESTION_END
            else:
                start, end = events.TOOL_START, events.TOOL_END
            state.open_calls[call] = end
            self._emit(at, start)

    def _usage_record(self, payload: Payload, at: int) -> None:
        state, usage = self._state, payload.usage
        if usage is None:
            self.unreadable += 1
            return
        self.records += 1
        state.last_record = counts = usage.counts()
        if state.own:
            self._count(payload.response_id or f"{state.thread} {at} {counts}", payload.model, usage, at)

    def _token_count(self, payload: Payload, at: int) -> None:
        state, info = self._state, payload.info
        if state.own and payload.rate_limits:
            self._read_limits(payload.rate_limits, at)
        if info is None:
            return
        self.records += 1
        last, total = info.last_token_usage, info.total_token_usage
        totals = (total.input_tokens, total.output_tokens) if total else None
        repeated, state.totals = totals is not None and totals == state.totals, totals
        if repeated or not state.own or state.only_records_count or last.counts() == state.last_record:
            return
        if last.input_tokens or last.output_tokens:
            self._count(f"{state.thread} {at} {totals}", None, last, at)

    def _count(self, identity: str, model: str | None, usage: Usage, at: int) -> None:
        state = self._state
        cached = min(usage.cached_input_tokens or 0, usage.input_tokens)
        written = min(usage.cache_write_input_tokens or 0, usage.input_tokens - cached)
        fresh = usage.input_tokens - cached - written
        model = model or state.model or UNKNOWN_MODEL
        call = Call(
            call_key(identity), at, model, state.speed, fresh, written, 0, cached, usage.output_tokens, state.flags
        )
        call.provider, call.branch = state.provider or provider_of_model(model), state.branch
        self._update.calls.append(call)
        state.flags, state.counted = 0, True
        if at > state.active_at:
            state.active_at = at
        self.unreadable_at_last_call = self.unreadable

    def _read_limits(self, raw: Raw, at: int) -> None:
        if raw == self._limits:
            self.reports[-1].last_at = max(at, self.reports[-1].last_at)
            return
        try:
            limits = _RATE_LIMITS.decode(raw)
        except ValueError:
            self.unreadable += 1
            return
        if limits is None or not (limits.primary or limits.secondary):
            return
        if self._state.provider:
            self.plan_providers.add(self._state.provider)
        scope = "" if limits.limit_id in (None, "codex") else short_name(limits.limit_name or limits.limit_id or "")
        windows, relative = [], False
        for slot in (limits.primary, limits.secondary):
            if slot is not None:
                resets = slot.resets_at
                if resets is None and slot.resets_in_seconds is not None:
                    resets, relative = at / SECOND + slot.resets_in_seconds, True
                used = percent(slot.used_percent)
                windows.append(
                    Window(slot.window_minutes, used, reset_time(resets, at), scope, not scope, 1 if scope else 0)
                )
        self.reports.append(LimitReport(at, at, tuple(windows), scope))
        self._limits = Raw() if relative else raw.copy()


def _is_set(raw: Raw) -> bool:
    return bool(raw) and bytes(raw) != b"null"
