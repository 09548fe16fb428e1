"""Pairs Claude Code's tool calls with their results, and reads what those say of children and web searches."""

import re
from zlib import crc32

from msgspec.structs import replace

from aiusagebar.model import events
from aiusagebar.model.logs import GIVEN, ThreadUpdate
from aiusagebar.model.usage import ACTS, COPY, SEVERAL_TOOLS, WAITS, Call
from aiusagebar.services.replies import try_decode
from aiusagebar.tools.claude.children import team_link
from aiusagebar.tools.claude.records import SUBAGENT_TOOLS, Block, Record, ShellInput, ToolInput, ToolResult
from aiusagebar.tools.claude.state import Delegation, EarlyResult, Search, State, ThreadState
from aiusagebar.tools.reader import Reader, call_key, title_from

WEB_SEARCH = "WebSearch"
_QUESTIONS = frozenset({"AskUserQuestion", "ExitPlanMode"})
_POLLING = frozenset({"TaskOutput", "AgentOutputTool", "ListAgents", "Sleep"})
_ONLY_SLEEPS = re.compile(rb'"command": ?"sleep [\d.]+[smh]?"')
_MAX_UNMATCHED = 50  # of results and searches whose other half may never come


class ToolCalls:
    def __init__(self, reader: Reader, state: State) -> None:
        self._reader, self._state = reader, state

    def start(self, track: ThreadState, update: ThreadUpdate, block: Block, at: int, is_copy: bool) -> int:
        """Opens a call, and returns the flags that it gives its response."""
        name, call, start, end = block.name, block.id or "", events.TOOL_START, events.TOOL_END
        if name in SUBAGENT_TOOLS:
            task = try_decode(block.input, ToolInput) or ToolInput()
            if not task.background:
                start, end = events.WAIT_START, events.WAIT_END
            description, prompt = title_from(task.description or ""), call_key(task.prompt or "")
            self._state.delegations[call] = Delegation(at, description, prompt, task.subagent_type, is_copy)
        elif name in _QUESTIONS:
            start, end = events.QUESTION_START, events.QUESTION_END
        if call not in track.open_calls:
            track.open_calls[call] = end
            track.emit(update, at, start)
        track.first_call = track.first_call or call
        several = SEVERAL_TOOLS if call != track.first_call else 0
        if name in _POLLING or (name == "Bash" and _ONLY_SLEEPS.search(block.input)):
            return WAITS | several
        if name == "BashOutput":  # it polls a command that is still running
            return ACTS | several
        shell = try_decode(block.input, ShellInput) if name == "Bash" else None  # its description can differ
        return ACTS | several | track.repetition.start(call, crc32(shell.command if shell else block.input))

    def expect_searches(self, thread: str, response: Call, calls: list[str]) -> None:
        """Remembers which response will be charged for the searches of these calls."""
        searches = self._state.searches
        search = next((each for each in searches if each.call.key == response.key), None)
        if search is None:
            no_tokens = dict.fromkeys(("input", "cache_write", "cache_write_1h", "cache_read", "output", "searches"), 0)
            search = Search(thread, replace(response, flags=response.flags & COPY, **no_tokens), [])
            searches[:] = [*(each for each in searches[-_MAX_UNMATCHED:] if each.open_calls), search]
        search.open_calls += calls

    def finish(self, track: ThreadState, update: ThreadUpdate, record: Record, call: str, at: int) -> None:
        state = self._state
        if (end := track.open_calls.pop(call, None)) is not None:
            track.emit(update, at, end)
            if not (state.searches or call in state.delegations):  # results are bulky, and most say nothing to us
                return
        search = self._search_for(call)
        if end is None or search or call in state.delegations:
            result = try_decode(record.tool_use_result, ToolResult) or ToolResult()
            self._read_result(update, record, call, result)
            if end is None:
                track.early_results[call] = EarlyResult(at, result)
                if len(track.early_results) > _MAX_UNMATCHED:
                    del track.early_results[next(iter(track.early_results))]

    def finish_early_results(self, track: ThreadState, update: ThreadUpdate, record: Record, at: int) -> None:
        """Closes the calls that this record has opened and whose results were logged before it."""
        for call in sorted(track.early_results.keys() & track.open_calls, key=lambda id_: track.early_results[id_].at):
            early = track.early_results.pop(call)
            if early.at >= at:  # otherwise it answered an earlier call with the same id
                track.emit(update, early.at, track.open_calls.pop(call))
                self._read_result(update, record, call, early.result)

    def _search_for(self, call: str) -> Search | None:
        return next((each for each in self._state.searches if call in each.open_calls), None)

    def _read_result(self, update: ThreadUpdate, record: Record, call: str, result: ToolResult) -> None:
        if search := self._search_for(call):
            search.open_calls.remove(call)
            if result.search_count:
                search.call.searches += result.search_count
                self._reader.update_for(search.thread).calls.append(replace(search.call))
        if (delegation := self._state.delegations.pop(call, None)) is None:
            return
        if result.team_name and result.name and not delegation.is_copy:
            update.offered_links.append((team_link(result.team_name, result.name), delegation.at))
        if result.agent_id:
            child = self._reader.update_for(result.agent_id)
            child.agent_type = child.agent_type or delegation.agent_type
            if (record.version or "").startswith("2.0."):  # no meta file, and no prompt in the child's log
                child.asked_at, child.title, child.title_rank = delegation.at, delegation.description, GIVEN
