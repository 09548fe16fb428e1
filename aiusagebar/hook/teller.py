"""Tells the user what the hook has done: in the thread's terminal, and as an alert."""

from aiusagebar.model.control import Intervention, InterventionKind
from aiusagebar.monitor.control import notify
from aiusagebar.settings.schema import Settings
from aiusagebar.store.ledger import Ledger
from aiusagebar.system.host import Host
from aiusagebar.text import control as words
from aiusagebar.text.language import terminal_languages, use_language


class Teller:
    def __init__(self, host: Host, settings: Settings, ledger: Ledger) -> None:
        self._host, self._settings, self._ledger = host, settings, ledger
        use_language(settings.language, terminal_languages(host.environ))

    def tell(self, done: Intervention) -> str:
        """Notifies the user, unless this is only their own order being carried out. Returns the terminal's words."""
        if done.step in (InterventionKind.HOLD_EXPIRED, InterventionKind.HOLD_FAILED) or self._is_new_breach(done):
            notify(self._host, self._settings, done)
        return self.line(done)

    def _is_new_breach(self, done: Intervention) -> bool:
        """One alert does for all the threads that a breach holds or stops."""
        return done.breach is not None and self._ledger.is_first_time(f"{done.step} {done.breach.identity}")

    def line(self, done: Intervention) -> str:
        return words.terminal_line(done, self._host, self._settings.hide_names)

    def unpriced_line(self, budget: str) -> str:
        return words.unpriced_line(budget, self._settings.hide_names)
