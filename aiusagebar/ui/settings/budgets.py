"""The budgets: a list, with a form to add or change one."""

from collections.abc import Iterator
from functools import partial

from aiusagebar.model.control import Budget
from aiusagebar.monitor.budgets import ShownBudget, remove_budget, save_budget
from aiusagebar.monitor.budgets_page import Budgets, budgets_page
from aiusagebar.monitor.selection import FILTER_NAMES
from aiusagebar.text import control as words
from aiusagebar.text.language import _
from aiusagebar.text.report_tables import grouping_title
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.settings.budget_form import NEW_BUDGET, BudgetForm, value_name
from aiusagebar.ui.settings.form import Page, group
from aiusagebar.ui.widgets.controls import Button, Link
from aiusagebar.ui.widgets.labels import Elided, Note
from aiusagebar.ui.widgets.layout import Item, column, row, title


class BudgetsPage(Page):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self._found: Budgets | None = None
        self._is_editing = False
        self._edited: ShownBudget | None = None  # None while one is added
        self._hiding = hub.settings.hide_names
        hub.changed.connect(self._forget_names)

    def load(self) -> None:
        self.hub.ask(self, budgets_page, self._take, self.said.emit, "budgets")

    def shape(self) -> object:
        if self._is_editing:  # nothing that happens elsewhere may throw away what was typed
            return (self._edited,)
        return self._found and (self._found.budgets, self._found.are_enforced)

    def build(self) -> Iterator[Item]:
        if (found := self._found) is None:
            yield Note(_("Loading…"), size=theme.BODY)
            return
        if self._is_editing:
            yield self._form(found)
            return
        yield Note(_("A budget warns, holds or stops an agent at its next tool call, even while this app is closed."))
        if not found.are_enforced:
            why = Note(_("No tool is connected, so no budget takes effect."), theme.colours().warning, theme.BODY)
            notice = row(why, Button(_("Connect…"), partial(self.hub.settings_wanted.emit, "connections")))
            notice.setStretch(0, 1)
            yield group(notice)
        lines = [self._line(each) for each in found.budgets]
        yield group(*lines) if lines else group(Note(_("No budget is set."), size=theme.BODY))
        if self._hiding:
            yield Note(_("Turn off Hide names to change budgets."))
        else:
            yield row(Button(_("Add a budget…"), partial(self._edit, None)), None)

    def _line(self, shown: ShownBudget) -> Item:
        c = theme.colours()
        lines = column(
            Elided(plain(shown.name), font=theme.font(bold=True)),
            Note(words.rule_line(shown.budget), c.text, theme.BODY),
            Note(self._filters_line(shown.budget)),
            Note(words.lacks_reading() if shown.lacks_reading else "", c.warning),
            gap=1,
        )
        if self._hiding:
            return lines
        remove = partial(self.hub.act, partial(remove_budget, name=shown.name), self.said.emit)
        box = row(lines, Link(_("Change…"), partial(self._edit, shown)), Link(_("Remove"), remove), gap=theme.GAP)
        box.setStretch(0, 1)
        return box

    def _filters_line(self, budget: Budget) -> str:
        name = partial(value_name, self.hub.host)
        filters = {kind: getattr(budget, kind) for kind in FILTER_NAMES}
        parts = [f"{grouping_title(kind)}: {name(kind, key)}" for kind, key in filters.items() if key]
        parts += [f"{_('Search')}: {plain(budget.search)}"] if budget.search else []
        parts += [_("Except {repo}").format(repo=name("repo", each)) for each in budget.except_repo]
        return " · ".join(parts)

    def _form(self, found: Budgets) -> Item:
        name, budget = (self._edited.name, self._edited.budget) if self._edited else ("", NEW_BUDGET)
        taken = {each.name for each in found.budgets} - {name}
        form = BudgetForm(self.hub.host, name, budget, found.values, taken, self._save, self._close_form)
        return group(row(title(_("Change the budget") if self._edited else _("New budget")), margins=(0, 4)), form)

    def _take(self, found: Budgets) -> None:
        self._found = found
        self.sync()

    def _forget_names(self) -> None:
        if self._hiding != self.hub.settings.hide_names:
            self._hiding, self._found = self.hub.settings.hide_names, None
            self._close_form()

    def _edit(self, shown: ShownBudget | None) -> None:
        self._is_editing, self._edited = True, shown
        self.show_form(BudgetForm)

    def _close_form(self) -> None:
        self._is_editing = False
        self.sync()

    def _save(self, name: str, budget: Budget) -> None:
        """Saves the budget, and closes the form only on success, so that a failure loses no input."""
        work = partial(save_budget, name=name, budget=budget, old_name=self._edited.name if self._edited else None)
        self.said.emit("")
        self.hub.ask(self, work, lambda _: self._close_form(), self.said.emit)
        self.load()
