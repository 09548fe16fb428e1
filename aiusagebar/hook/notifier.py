"""Tells the user what the hook has done: in the thread's terminal, and as an alert."""

from aiusagebar.model.control import Intervention, InterventionKind
from aiusagebar.monitor.control import notify
from aiusagebar.settings.schema import Settings
from aiusagebar.store.ledger import Ledger
from aiusagebar.system.host import Host
from aiusagebar.text import control as words
from aiusagebar.text.language import terminal_languages, use_language


class Notifier:
    def __init__(self, host: Host, settings: Settings, ledger: Ledger) -> None:
        self._host, self._settings, self._ledger = host, settings, ledger
        use_language(settings.language, terminal_languages(host.environ))

    def announce(self, intervention: Intervention) -> str:
        """Returns the line for the terminal, and notifies the user unless this only carries out their own order."""
        if intervention.step in (InterventionKind.HOLD_EXPIRED, InterventionKind.HOLD_FAILED) or self._is_new_breach(
            intervention
        ):
            notify(self._host, self._settings, intervention)
        return self.line(intervention)

    def _is_new_breach(self, intervention: Intervention) -> bool:
        """Tells whether a breach has had no alert yet. One alert covers all the threads that it holds or stops."""
        return intervention.breach is not None and self._ledger.is_first_time(
            f"{intervention.step} {intervention.breach.identity}"
        )

    def line(self, intervention: Intervention) -> str:
        return words.terminal_line(intervention, self._host, self._settings.hide_names)

    def unpriced_line(self, budget: str) -> str:
        return words.unpriced_line(budget, self._settings.hide_names)
