"""The form in which a budget is added or changed."""

from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from aiusagebar.model.control import Action, Budget, BudgetScope, Unit
from aiusagebar.monitor.core import VENDORS
from aiusagebar.monitor.selection import FILTER_NAMES, FilterValues
from aiusagebar.system.host import Host
from aiusagebar.text.control import action_name
from aiusagebar.text.language import _, pgettext
from aiusagebar.text.report_tables import grouping_title, key_name
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.settings import typed
from aiusagebar.ui.settings.form import entry, line
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.controls import Button, Choice, Link, Segments
from aiusagebar.ui.widgets.filter_chip import FilterChip
from aiusagebar.ui.widgets.labels import Elided, Note
from aiusagebar.ui.widgets.layout import Flow, add, clear, column, row

NEW_BUDGET = Budget(each=BudgetScope.CHILD, action=Action.WARN, usd=5)
_LONGEST_NAME, _LONGEST_SEARCH = 64, 200
_LARGEST = {Unit.USD: 1e9, Unit.POINTS: 1e6, Unit.PERCENT: 100}


def value_name(host: Host, kind: str, value: str) -> str:
    """Returns a filter's value in words. One that was written by hand into the file may be no known key."""
    if kind in ("repo", "project"):
        return plain(host.shorten(value))
    return plain(value) if kind == "tool" and value not in VENDORS else key_name(kind, value, VENDORS)


class BudgetForm(QWidget):
    def __init__(
        self,
        host: Host,
        name: str,
        budget: Budget,
        values: FilterValues,
        taken: Collection[str],
        save: Callable[[str, Budget], object],
        cancel: Callable[[], object],
    ) -> None:
        """Fills the form from a budget. `taken` holds the names of the other budgets."""
        super().__init__()
        self._host, self._values, self._taken, self._save = host, values, taken, save
        self._name, self._amount = entry(_("Name"), width=220), entry(_("Amount"), width=90)
        self._name.setMaxLength(_LONGEST_NAME)
        self._name.setText(plain(name))
        self._amount.setText(f"{budget.limit:f}".rstrip("0").removesuffix("."))
        self._amount.setAlignment(paint.RIGHT)
        self.setFocusProxy(self._name)
        units = {Unit.USD: _("dollars"), Unit.POINTS: _("points"), Unit.PERCENT: _("% of a window")}
        subjects = {
            BudgetScope.CHILD: _("Child"),
            BudgetScope.SESSION: _("Session"),
            BudgetScope.DAY: pgettext("budget", "Day"),
            BudgetScope.WINDOW: _("Window"),
        }
        self._unit, self._unit_note = Choice(_("Unit"), units.items()), Note()
        self._unit.set_value(budget.unit)
        self._unit.chosen.connect(self._unit_chosen)
        self._each = Segments(_("For each"), subjects, budget.each)
        self._action = Segments(_("Action"), {each: action_name(each) for each in Action}, budget.action)
        self._search = entry(_("Search"), _("A word in the title"), 220)
        self._search.setMaxLength(_LONGEST_SEARCH)
        self._search.setText(budget.search or "")
        self._chips = {kind: self._chip(kind, getattr(budget, kind)) for kind in FILTER_NAMES}
        self._filters = Flow(*self._chips.values())
        self._excepted, self._exceptions = list(budget.except_repo), column(gap=0)
        self._except = FilterChip(_("Except a repo"))
        self._except.chosen.connect(self._except_chosen)
        self._mistake = Note(colour=theme.colours().danger)
        for field in (self._name, self._amount, self._search):
            field.returnPressed.connect(self._submit)
        lines = (
            line(_("Name"), self._name),
            column(line(_("Amount"), self._amount, self._unit), self._unit_note, gap=2),
            line(_("For each"), self._each),
            line(_("Action"), self._action, note=_("A held agent waits, and loses nothing.")),
            line(_("Only for"), self._search),
            self._filters,
            line(_("Never for"), self._except),
            self._exceptions,
            self._mistake,
            row(None, Button(_("Cancel"), cancel), Button(_("Save"), self._submit, primary=True)),
        )
        self.setLayout(column(*lines, gap=10, margins=(0, 4)))
        self._unit_chosen(budget.unit)
        self._show_exceptions()

    def _named(self, kind: str, values: Iterable[str | None]) -> list[tuple[str, str]]:
        return [(each, value_name(self._host, kind, each)) for each in dict.fromkeys(values) if each is not None]

    def _chip(self, kind: Any, value: str | None) -> FilterChip:
        chip = FilterChip(grouping_title(kind))
        chip.show_values(self._named(kind, [*self._values.get(kind, ()), value]), value)
        chip.chosen.connect(partial(self._filter_chosen, kind))
        return chip

    def _filter_chosen(self, kind: Any, value: str | None) -> None:
        self._chips[kind].set_value(value)
        self._filters.arrange()

    def _unit_chosen(self, unit: Unit) -> None:
        if unit == Unit.PERCENT:
            self._each.set_value(BudgetScope.WINDOW)
        self._each.setEnabled(unit != Unit.PERCENT)
        notes = {
            Unit.USD: _("At list prices, whoever pays."),
            Unit.POINTS: _("A point is 1% of a limit."),
            Unit.PERCENT: _("The level that the vendor reports. Held agents go on at the reset."),
        }
        self._unit_note.say(notes[unit])

    def _except_chosen(self, repo: str | None) -> None:
        if repo is not None:
            self._excepted.append(repo)
        self._show_exceptions()

    def _drop_exception(self, repo: str) -> None:
        self._excepted.remove(repo)
        self._except.setFocus()
        self._show_exceptions()

    def _show_exceptions(self) -> None:
        others = [each for each in self._values.get("repo", ()) if each not in self._excepted]
        self._except.offer([(None, _("None")), *self._named("repo", others)])
        self._except.set_value(None)
        clear(self._exceptions)
        for repo, words in self._named("repo", self._excepted):
            remove = Link(_("Remove"), partial(self._drop_exception, repo))
            add(self._exceptions, row(None, Elided(words, theme.colours().muted), remove))

    def _submit(self) -> None:
        name, unit = self._name.text().strip(), Unit(self._unit.value)
        if not (name and name.isprintable()) or name in self._taken:
            self._mistake.say(_("Give the budget a name that no other has."))
            return
        try:
            amount: dict[str, Any] = {unit.value: typed.amount(self._amount.text(), _LARGEST[unit])}
        except ValueError as mistake:
            self._mistake.say(f"{self._amount.accessibleName()}: {mistake}")
            return
        budget = Budget(
            each=self._each.value,
            action=self._action.value,
            except_repo=tuple(self._excepted),
            search=self._search.text().strip() or None,
            **amount,
            **{kind: chip.value for kind, chip in self._chips.items()},
        )
        self._mistake.say("")
        self._save(name, budget)
