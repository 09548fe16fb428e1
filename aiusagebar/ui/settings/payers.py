"""Who is taken to pay for which calls and why, with a form to correct it."""

from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QWidget

from aiusagebar.analysis.grouping import group_by
from aiusagebar.model.accounts import Account
from aiusagebar.model.payers import PAYER_KEYS, Evidence, PayerRow
from aiusagebar.model.time import Period, day_of, day_start, days_period
from aiusagebar.monitor import payers
from aiusagebar.monitor.core import VENDORS, Monitor
from aiusagebar.monitor.payers_page import Payers, payers_page
from aiusagebar.system.host import Host
from aiusagebar.text import formats
from aiusagebar.text import payers as words
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.settings.form import Page, group, line
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.controls import Button, Choice, Link
from aiusagebar.ui.widgets.dates import DateField, DateRange
from aiusagebar.ui.widgets.labels import Label, Note
from aiusagebar.ui.widgets.layout import Item, column, holding, reveal, row, title

_FIGURES_WIDTH, _ACTION_WIDTH = 110, 76


class Correction(QWidget):
    """Asks who really paid for a row's calls, and when."""

    def __init__(
        self,
        payer_row: PayerRow,
        accounts: list[Account],
        host: Host,
        save: Callable[[int, Period], object],
        cancel: Callable[[], object],
    ) -> None:
        super().__init__()
        self._zone = zone = host.zone
        plans = [(each.id, plain(_("{service} plan").format(service=each.title))) for each in accounts]
        others = [(number, words.payer_name(key, {})) for number, key in PAYER_KEYS.items()]
        self._payer = Choice(_("Paid by"), [*plans, *others])
        self._payer.set_value(payer_row.rule.payer)
        self.setFocusProxy(self._payer)
        spans = {"between": _("Between two days"), "since": _("From a day on"), "always": _("All time")}
        self._span = Choice(_("Period"), spans.items())
        today, extent = day_of(host.now(), zone), payer_row.extent
        self._range, self._since = DateRange(today), DateField(_("First day"), today)
        if extent:
            self._range.set_days(day_of(extent.start, zone), day_of(extent.end - 1, zone))
        self._since.hide()
        self._span.chosen.connect(self._span_chosen)
        done = Button(_("Save"), lambda: save(self._payer.value, self._period()), primary=True)
        lines = (
            line(_("Paid by"), self._payer),
            line(_("Period"), self._span, self._range, self._since),
            row(None, Button(_("Cancel"), cancel), done),
        )
        self.setLayout(column(*lines, gap=6, margins=(0, 4)))

    def _span_chosen(self, span: str) -> None:
        self._range.setVisible(span == "between")
        self._since.setVisible(span == "since")

    def _period(self) -> Period:
        for field in (self._range.first, self._range.last, self._since):
            field.interpretText()  # a click on Save leaves the focus, and what was typed, in the field
        if self._span.value == "between":
            return days_period(*self._range.days, self._zone)
        return Period(day_start(self._since.day, self._zone)) if self._span.value == "since" else Period()


class PayersPage(Page):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self._found: Payers | None = None
        self._correcting: int | None = None  # a rule's id
        self._hiding = hub.settings.hide_names
        hub.changed.connect(self._forget_names)

    def load(self) -> None:
        self.hub.ask(self, payers_page, self._take, self.said.emit, "payers")

    def shape(self) -> object:
        found = self._found
        return found and (
            [(each.rule, each.source_name, each.machine, each.provider) for each in found.rows],
            found.accounts,
        ), self._correcting

    def build(self) -> Iterator[Item]:
        yield Note(_("Only a plan's own calls count toward its limits. Dollars are list prices, not a bill."))
        if self._found is None or not self._found.rows:
            yield Note(_("Loading…") if self._found is None else _("No calls were found."), size=theme.BODY)
            return
        has_machines = len({each.machine for each in self._found.rows}) > 1
        for own in group_by(self._found.rows, lambda each: each.rule.source).values():
            name = words.source_name(own[0], VENDORS) + (f" · {plain(own[0].machine)}" if has_machines else "")
            span = Label(_("All time"), theme.colours().muted, theme.font(theme.SMALL))
            lines: list[Item] = [row(title(name), None, span, margins=(0, 4))]
            for each in own:
                lines.append(self._line(each))
                if each.rule.id == self._correcting:
                    save, cancel = partial(self._save, each), partial(self._correct, None)
                    lines.append(Correction(each, self._found.accounts, self.hub.host, save, cancel))
            yield group(*lines)

    def _line(self, shown: PayerRow) -> QHBoxLayout:
        rule = shown.rule
        cost, calls = Label(), Label("", theme.colours().muted, theme.font(theme.SMALL))
        for label in (cost, calls):
            label.setAlignment(paint.RIGHT)
            label.setMinimumWidth(_FIGURES_WIDTH)

        def sync() -> None:
            latest = next(each for each in (self._found.rows if self._found else [shown]) if each.rule == rule)
            cost.say(formats.cost(latest.usage))
            calls.say(words.calls(latest))

        self.keep(sync)
        if rule.evidence is Evidence.USER:
            action = Link(_("Undo"), partial(self._act, partial(payers.undo_correction, number=rule.id)))
        else:
            action = Link(_("Correct…"), partial(self._correct, rule.id))
        end = holding(row(None, action))
        end.setMinimumWidth(_ACTION_WIDTH)
        why = " · ".join(filter(None, (words.period(shown, self.hub.host.zone), words.evidence(shown))))
        return line(words.payer_of(shown), column(cost, calls, gap=1), end, note=why)

    def _take(self, found: Payers) -> None:
        self._found = found
        self.sync()

    def _forget_names(self) -> None:
        if self._hiding != self.hub.settings.hide_names:
            self._hiding, self._found = self.hub.settings.hide_names, None
            self.sync()

    def _correct(self, rule: int | None) -> None:
        self._correcting = rule
        self.sync()
        reveal(self)
        for form in self.findChildren(Correction):
            if form.isVisible():
                form.setFocus(Qt.FocusReason.TabFocusReason)

    def _save(self, shown: PayerRow, payer: int, period: Period) -> None:
        rule = shown.rule
        self._act(partial(payers.correct, source=rule.source, provider=rule.provider, payer=payer, period=period))

    def _act(self, work: Callable[[Monitor], object]) -> None:
        self._correct(None)
        self.said.emit("")
        self.hub.act(work, self.said.emit)
