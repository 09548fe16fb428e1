"""The doctor's page. `usagectl doctor` does the checking, which keeps sign-ins out of the app's process."""

from collections.abc import Iterator

import msgspec
from PySide6.QtCore import QProcess, QSignalBlocker, Qt
from PySide6.QtGui import QGuiApplication, QHideEvent

from aiusagebar.model.checks import Check, Health
from aiusagebar.text import checks as words
from aiusagebar.text.language import _
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.refresher import start_usagectl
from aiusagebar.ui.settings.form import Page, group
from aiusagebar.ui.widgets.controls import Button
from aiusagebar.ui.widgets.labels import Label, Note
from aiusagebar.ui.widgets.layout import Item, column, row

_MARK_WIDTH = 14


class _Answer(msgspec.Struct):
    checks: list[Check]


class DoctorPage(Page):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.checks: list[Check] | None = None
        self._failed = self._for_clipboard = self._was_online = self._copied = False
        self._process = QProcess(self)
        self._process.finished.connect(self._take)
        self._process.errorOccurred.connect(self._take_error)
        self._hiding = hub.settings.hide_names

    @property
    def is_checking(self) -> bool:
        return self._process.state() is not QProcess.ProcessState.NotRunning

    def shape(self) -> object:
        return self.checks, self._failed

    def load(self) -> None:
        if self._hiding != self.hub.settings.hide_names:
            self._hiding = self.hub.settings.hide_names
            self._forget()
        if self.checks is None and not (self._failed or self.hub.demo):
            self._run(["--json", "--translated", "--offline"])  # a request is sent only at a press of the button
        self.sync()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # a spontaneous event means that the dialog was only minimised
            self._forget()

    def _forget(self) -> None:
        """Ends a check that is running and drops the findings, which other pages may be about to outdate."""
        with QSignalBlocker(self._process):
            self._process.kill()
            self._process.waitForFinished(2000)
        self.checks = None
        self._failed = self._was_online = self._copied = False

    def _run(self, flags: list[str]) -> None:
        if not self.is_checking:
            self._for_clipboard, self._copied = "--json" not in flags, False
            start_usagectl(self._process, self.hub.host, ["doctor", *flags])
            self.sync()

    def _check_again(self) -> None:
        self._was_online = True
        self._run(["--json", "--translated"])

    def _copy(self) -> None:
        self._run(["--redact", *([] if self._was_online else ["--offline"])])

    def _take_error(self, error: QProcess.ProcessError) -> None:
        if error is QProcess.ProcessError.FailedToStart:  # any other is followed by `finished`
            self._take()

    def _take(self) -> None:
        printed = bytes(self._process.readAllStandardOutput().data())
        if self._for_clipboard and printed:
            QGuiApplication.clipboard().setText(printed.decode(errors="replace"))
            self._copied = True
        else:
            try:
                self.checks, self._failed = msgspec.json.decode(printed, type=_Answer).checks, False
            except ValueError:
                self.checks, self._failed = None, True
        self.sync()

    def _headline(self) -> str:
        if self.is_checking:
            return _("Checking…")
        if self._copied:
            return _("Copied, without names or paths.")
        return _("The checks did not run.") if self.checks is None else words.summary(self.checks)

    def build(self) -> Iterator[Item]:
        if self.hub.demo:
            yield Note(_("The demo has no sign-ins or folders of yours to check."), size=theme.BODY)
            return
        headline = Note(colour=theme.colours().text)
        headline.setFont(theme.font(theme.TITLE, bold=True))
        top = row(headline, Button(_("Copy for a report"), self._copy), Button(_("Check again"), self._check_again))
        top.setStretch(0, 1)
        self.keep(lambda: headline.say(self._headline()))
        yield top
        if self._failed:
            yield Note(_("Run usagectl doctor in a terminal to see why."))
        problems = [check for check in self.checks or () if check.health is Health.PROBLEM]
        others = [check for check in self.checks or () if check.health is not Health.PROBLEM]
        yield from (group(*map(_line, checks)) for checks in (problems, others) if checks)
        yield Note(_("Check again also tries the connection to each vendor, without a token."))


def _line(check: Check) -> Item:
    colours = theme.colours()
    colour = {Health.OK: colours.good, Health.NOTE: colours.muted, Health.PROBLEM: colours.danger}[check.health]
    mark, message = Label(words.MARKS[check.health], colour), Note(check.message)
    mark.setFixedWidth(_MARK_WIDTH)
    mark.setAlignment(Qt.AlignmentFlag.AlignTop)
    message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    line = row(mark, column(Note(words.check_name(check), colours.text, theme.BODY), message, gap=1))
    line.setStretch(1, 1)
    return line
