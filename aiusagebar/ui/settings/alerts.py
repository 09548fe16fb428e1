"""Which alerts are raised, and the command that gets them too."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QLineEdit

from aiusagebar.monitor.alert_command import Message, run_alert_command
from aiusagebar.text.language import _
from aiusagebar.ui import theme
from aiusagebar.ui.aside import run_aside
from aiusagebar.ui.settings import typed
from aiusagebar.ui.settings.form import Page, group, line
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.controls import Button
from aiusagebar.ui.widgets.labels import Note
from aiusagebar.ui.widgets.layout import Item, column, row


class AlertsPage(Page):
    def build(self) -> Iterator[Item]:
        name = _("Thresholds, in percent")
        levels = self.field(name, ("alerts", "thresholds"), typed.percentages, lambda all_: ", ".join(map(str, all_)))
        needs_you = _("It has waited ten seconds for your permission or your answer.")
        yield group(self.switch(_("An agent needs you"), ("alerts", "needs_you"), needs_you))
        crossed = self.switch(_("A threshold is crossed"), ("alerts", "threshold"))
        yield group(crossed, line(name, levels), *self._credits_line())
        yield group(
            self.switch(_("Running out early"), ("alerts", "running_out"), _("By the forecast, before the reset.")),
            self.switch(_("Quota about to go unused"), ("alerts", "unused")),
            self.switch(_("Free to work again"), ("alerts", "free_again"), _("Only after a limit has blocked you.")),
            self.switch(
                _("A runaway"), ("alerts", "runaway"), _("One session or child takes unusually many points, fast.")
            ),
        )
        yield group(self._command_lines())

    def shape(self) -> object:
        return self._has_credits()

    def _has_credits(self) -> bool:
        return bool(self.hub.overview and any(each.balance for each in self.hub.overview.statuses))

    def _credits_line(self) -> Iterator[Item]:
        if self._has_credits():
            name = _("Credits left, in dollars")
            yield line(name, self.field(name, ("alerts", "credits_usd"), typed.dollars, "{:g}".format))

    def _command_lines(self) -> Item:
        name, modes = _("Alert command"), QLineEdit.EchoMode
        self._command = self.field(name, ("alerts", "command"), lambda text: text or None, str, width=None)
        self._command.setAlignment(paint.LEFT)
        self._test, self._result = Button(_("Send a test"), self._send_test), Note()
        # It often holds a secret address.
        self.keep(lambda: self._command.setEchoMode(modes.Password if self.hub.settings.hide_names else modes.Normal))
        about = _("It gets each alert as JSON on its standard input, to pass on to a phone or a chat.")
        return column(line(name, note=about), row(self._command, self._test), self._result, gap=6, margins=(0, 2))

    def _send_test(self) -> None:
        hub, command = self.hub, self._command.text().strip()
        self._command.editingFinished.emit()  # a click on the button leaves the focus in the field
        if not command:
            self._result.say(_("Type a command first."), theme.colours().warning)
            return
        settings = replace(hub.settings, alerts=replace(hub.settings.alerts, command=command))
        message = Message(kind="test", at=hub.host.now(), text=_("This is a test from AIUsageBar."))
        self._test.setEnabled(False)
        self._result.say(_("Running…"), theme.colours().muted)
        run_aside(self, partial(run_alert_command, hub.host, settings, message), self._tested)

    def _tested(self, succeeded: bool | None) -> None:
        self._test.setEnabled(True)
        if succeeded:
            self._result.say("✓ " + _("The command succeeded."), theme.colours().good)
        else:
            why = _("The command failed, or took more than half a minute. Try it in a terminal.")
            self._result.say(f"✗ {why}", theme.colours().danger)
