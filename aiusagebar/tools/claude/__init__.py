"""Claude Code."""

import os
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar

from aiusagebar.model.accounts import DEFAULT_ACCOUNT
from aiusagebar.model.keys import Key
from aiusagebar.model.live import LiveSession, Presence
from aiusagebar.model.logs import Activity
from aiusagebar.model.payers import PayerSign
from aiusagebar.model.sources import Source
from aiusagebar.services.claude import Claude, config_file
from aiusagebar.system.host import Host
from aiusagebar.tools.base import PricedAs, Tool

if TYPE_CHECKING:
    from aiusagebar.model.control import HookCall
    from aiusagebar.model.demo import ToolDemo
    from aiusagebar.tools.reader import Reader
    from aiusagebar.tools.remedies import Remedies
    from aiusagebar.tools.wiring import Wiring


class ClaudeCode(Tool):
    vendor = Claude.vendor
    has_usual_service = True
    default_folder = (".claude",)
    own_files = (".credentials.json", ".claude.json")
    folder_variable = "CLAUDE_CONFIG_DIR"
    other_variables = ("CLAUDE_SECURESTORAGE_CONFIG_DIR",)
    bash_variable = "CLAUDE_CODE_GIT_BASH_PATH"
    caller_variable, pid_variable = "CLAUDECODE", "CLAUDE_PID"
    log_suffixes = (".jsonl", ".jsonl.record", ".jsonl.zst")
    companion = (".jsonl", ".meta.json")
    reader_version = 2
    worktree_folder = ".claude/worktrees"
    program, resume_arguments = "claude", ("--resume",)
    has_hooks = can_stop = True
    has_keys_in_settings = True
    billed_providers = frozenset({"bedrock", "vertex", "openrouter"})
    price_provider = "anthropic"
    search_fee = 0.01
    family_weights: ClassVar[Mapping[str, float]] = {"fable": 2.0, "opus": 1.0, "sonnet": 0.6, "haiku": 0.2}

    def log_roots(self, source: Source, host: Host) -> list[str]:
        from aiusagebar.tools.claude.folders import embedded_log_roots

        roots = [os.path.join(source.folder, "projects")]
        if source.name == DEFAULT_ACCOUNT and source.folder_as_set is None:
            roots.append(os.path.join(host.home, ".config", "claude", "projects"))
            roots += embedded_log_roots(host)
        return roots

    def reader(self, path: str, saved_state: bytes, now: int) -> "Reader":
        from aiusagebar.tools.claude.logs import ClaudeReader

        return ClaudeReader(path, saved_state, now)

    def activity(self, lines: list[bytes], thread: str, before: Activity) -> Activity:
        from aiusagebar.tools.claude.activity import latest_activity

        return latest_activity(lines, thread, before)

    def state_files(self, source: Source) -> list[str]:
        from aiusagebar.tools.claude.state_files import state_files

        return state_files(os.path.join(source.folder, "sessions"))

    def read_state_file(self, path: str, host: Host) -> LiveSession | None:
        from aiusagebar.tools.claude.state_files import read_state_file

        return read_state_file(path, host)

    def presence(self, source: Source, session: str, log: str) -> Presence:
        from aiusagebar.tools.claude.state_files import would_have_state_file

        return Presence.EXITED if would_have_state_file(source.folder, log) else Presence.UNKNOWN

    def provider_of_model(self, model: str) -> str:
        from aiusagebar.tools.claude.providers import provider_of_model

        return provider_of_model(model)

    def logs_of(self, call: "HookCall", whole_session: bool) -> list[str]:
        children = os.path.join(call.transcript.removesuffix(".jsonl"), "subagents")  # the transcript is the root's
        if not whole_session:
            is_root = call.thread == call.session
            return [call.transcript if is_root else os.path.join(children, f"agent-{call.thread}.jsonl")]
        below = [os.path.join(folder, name) for folder, _, names in os.walk(children) for name in names]
        return [call.transcript, *(path for path in below if path.endswith(self.log_suffixes))]

    def payer_files(self, source: Source, host: Host, may_read_sign_in: bool) -> list[str]:
        return [os.path.join(source.folder, "settings.json"), config_file(source.folder, source.folder_as_set, host)]

    def payer_signs(self, source: Source, host: Host) -> Iterable[PayerSign]:
        from aiusagebar.tools.claude.payer import payer_signs

        return payer_signs(*self.payer_files(source, host, True))

    def payer_signs_in_variables(self, source: Source, host: Host) -> Iterable[PayerSign]:
        if not (variables := self._variables_for(source.folder, host)):
            return ()
        from aiusagebar.tools.claude.payer import signs_in_variables

        return signs_in_variables(variables)

    def keys(self, folder: str, services: Collection[str], host: Host) -> Iterable[Key]:
        from aiusagebar.tools.claude.payer import keys

        return keys(os.path.join(folder, "settings.json"), self._variables_for(folder, host), services)

    def _variables_for(self, folder: str, host: Host) -> Mapping[str, str]:
        """Returns our environment if it gives Claude Code another address, and this folder."""
        if "ANTHROPIC_BASE_URL" not in host.environ:
            return {}
        in_force = host.expand(host.environ.get("CLAUDE_CONFIG_DIR") or ".claude")
        return host.environ if os.path.realpath(in_force) == folder else {}

    def wiring(self) -> "Wiring":
        from aiusagebar.tools.claude.wiring import ClaudeWiring

        return ClaudeWiring()

    def priced_as(self, model: str, region: str) -> PricedAs:
        from aiusagebar.tools.claude.prices import priced_as

        return priced_as(model, region)

    def remedies(self) -> "Remedies":
        from aiusagebar.tools.claude.remedies import ClaudeRemedies

        return ClaudeRemedies()

    def demo(self) -> "ToolDemo":
        from aiusagebar.tools.claude.demo import DEMO

        return DEMO
