"""Budgets, holds and stops in words."""

from aiusagebar.model.control import (
    BUDGET_FILTERS,
    Action,
    Breach,
    Budget,
    BudgetScope,
    Intervention,
    InterventionKind,
    Unit,
)
from aiusagebar.system.host import Host
from aiusagebar.text import formats
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain

ID_LENGTH = 13  # of an id, as it is printed


def amount(unit: Unit, value: float) -> str:
    if unit is Unit.USD:
        return formats.dollars(value)
    number = f"{value:.1f}".removesuffix(".0")
    return f"{number}%" if unit is Unit.PERCENT else _("{number} points").format(number=number)


def action_name(action: Action) -> str:
    return {Action.WARN: _("Warn"), Action.HOLD: _("Hold"), Action.STOP: _("Stop")}[action]


def rule_line(budget: Budget) -> str:
    """Describes a budget's rule, as in "Stop at $1.00 for each child"."""
    words = {
        BudgetScope.CHILD: _("{action} at {amount} for each child"),
        BudgetScope.SESSION: _("{action} at {amount} for each session"),
        BudgetScope.DAY: _("{action} at {amount} a day"),
        BudgetScope.WINDOW: _("{action} at {amount} in a window"),
    }[budget.each]
    if budget.unit is Unit.PERCENT:
        words = _("{action} when a window reaches {amount}")
    return words.format(action=action_name(budget.action), amount=amount(budget.unit, budget.limit))


def filters_line(budget: Budget) -> str:
    """Returns the budget's filters as the flags that set them."""
    flags = [(name, getattr(budget, name)) for name in BUDGET_FILTERS] + [
        ("except-repo", e) for e in budget.except_repo
    ]
    return plain(" ".join(f"--{name} {value}" for name, value in flags if value is not None))


def lacks_reading() -> str:
    return _("It needs official readings of a window, and does nothing until there are enough.")


def cause(breach: Breach | None, hide: bool) -> str:
    if breach is None:
        return _("on your order")
    budget = breach.budget
    return _("by the budget “{name}”: {spent} of {limit}").format(
        name="…" if hide else plain(breach.name),
        spent=amount(budget.unit, breach.spent),
        limit=amount(budget.unit, budget.limit),
    )


def state_line(done: Intervention, host: Host, hide: bool) -> str:
    """Says what has been done to a thread, and why."""
    words = {
        InterventionKind.WARNED: _("Warned {cause}"),
        InterventionKind.HELD: _("Held {cause}"),
        InterventionKind.STOPPED: _("Stopped {cause}"),
        InterventionKind.HOLD_EXPIRED: _("Stopped, as it could not be held any longer {cause}"),
        InterventionKind.HOLD_FAILED: _("No longer held, because of a fault; see usagectl doctor"),
    }[done.step]
    line = words.format(cause=cause(done.breach, hide))
    if done.step is InterventionKind.HELD and done.instead_of_stop:
        line += " " + _("(this tool cannot stop a thread)")
    if done.step is InterventionKind.HELD and done.breach and done.breach.until:
        line += " · " + _("goes on at {time}").format(time=formats.moment(done.breach.until, host.now(), host.zone))
    return line


def terminal_line(done: Intervention, host: Host, hide: bool) -> str:
    """Returns what the thread's own terminal shows."""
    line = f"AIUsageBar: {state_line(done, host, hide)}"
    if done.step is InterventionKind.HELD or (done.breach and done.step is not InterventionKind.WARNED):
        line += " · " + _("To go on: {command}").format(command=f"usagectl release {plain(done.thread[:ID_LENGTH])}")
    return line


def notice_line(done: Intervention, host: Host, hide: bool) -> str:
    """Returns a notification's text."""
    place = _("An agent") if hide or not done.repo else plain(formats.folder_name(done.repo))
    return f"{place}: {state_line(done, host, hide)}"


def unchecked_line(reason: str) -> str:
    return _("AIUsageBar is not enforcing budgets or holds. {reason}").format(reason=reason)


def unpriced_line(budget: str, hide: bool) -> str:
    words = _("AIUsageBar: The budget “{name}” leaves out a model that has no price. See usagectl prices.")
    return words.format(name="…" if hide else plain(budget))


# A model reads these, so they are not translated.
END_YOUR_TURN = (
    "The user has put this thread on hold, so this call did not run. Make no other tool call: say that you are on "
    "hold, and end your turn. You will be told when to go on."
)
HOLD_IS_OVER = "The user's hold is over. Make the call that was refused again, and go on with your task."


def for_parent(done: Intervention) -> str:
    """Tells a parent's model why its child ended. It is in English, like the tools' own messages to their models."""
    if done.breach is None:
        why = "on the user's order"
    else:
        name, budget = plain(done.breach.name), done.breach.budget
        why = f"by the user's budget {name!r}, of {budget.limit:g} {budget.unit} for each {budget.each}"
    return (
        f"The sub-agent {plain(done.thread)} was stopped {why}. It did not fail, and its task may be unfinished. "
        "Do not start another sub-agent for that task, or resume it, unless the user asks. Tell the user what is left."
    )
