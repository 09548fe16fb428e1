"""Checks the budgets, the holds in force, and whether the hook has had to let an agent go on unchecked."""

from collections.abc import Iterator

from aiusagebar.model.checks import Area, Check, Health
from aiusagebar.model.control import Action
from aiusagebar.model.time import DAY
from aiusagebar.monitor.budgets import list_budgets
from aiusagebar.monitor.doctor.context import CheckContext
from aiusagebar.monitor.names import Names
from aiusagebar.store.ledger import Ledger
from aiusagebar.text import control, formats
from aiusagebar.text.language import _
from aiusagebar.text.problems import explain
from aiusagebar.text.safe import plain


def check_hook(context: CheckContext) -> Iterator[Check]:
    host, ledger = context.host, Ledger(context.host)
    if (fault := ledger.fault()) and host.now() - fault.at < DAY:
        words = _("At {time} the hook let an agent go on unchecked. {reason}").format(
            time=formats.moment(fault.at, host.now(), host.zone),
            reason=explain(fault.problem, host, hide_names=context.hide),
        )
        yield Check(Area.BUDGETS, Health.NOTE if fault.is_over else Health.PROBLEM, words, code=fault.problem.code)
    for order in ledger.orders():
        if order.action is Action.HOLD:
            words = _("{id} is held on your order. To let it go on: usagectl release {id}")
            yield Check(
                Area.BUDGETS, Health.NOTE, words.format(id=plain(order.thread[: control.ID_LENGTH])), code="held"
            )
    for each in list_budgets(context.monitor, Names(context.monitor, context.hide)):
        if each.lacks_reading:
            yield Check(Area.BUDGETS, Health.NOTE, control.lacks_reading(), plain(each.name), "lacks_reading")
        else:
            yield Check(Area.BUDGETS, Health.OK, control.rule_line(each.budget), plain(each.name))
