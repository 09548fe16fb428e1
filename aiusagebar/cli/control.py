"""The hold, release, stop and budget commands."""

from aiusagebar.cli import json
from aiusagebar.cli.context import Context
from aiusagebar.model.control import BUDGET_FILTERS, Action, Budget, BudgetScope
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.monitor import budgets, control
from aiusagebar.monitor.control import Target
from aiusagebar.monitor.live import remote_of
from aiusagebar.monitor.remotes import Remote
from aiusagebar.text import control as words
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain
from aiusagebar.tools.registry import TOOLS

_EXAMPLE = "usagectl budget set runaway --each child --usd 5 --action hold"


def _target(context: Context) -> Target:
    """Finds the thread that the id names. It scans only if the id is unknown, so that a runaway can be held at once."""
    try:
        return control.find_target(context.monitor, context.options.id)
    except ProblemError as error:
        if error.problem.code is not Code.NO_SUCH_SESSION:
            raise
    context.scan()
    return control.find_target(context.monitor, context.options.id)


def hold(context: Context) -> None:
    _order(context, Action.HOLD)


def stop(context: Context) -> None:
    _order(context, Action.STOP)


def _order(context: Context, action: Action) -> None:
    target = _target(context)
    remote = _remote(context, target)
    if remote:
        _pass_on(context, remote, action, target)
    else:
        control.order(context.host, target, action)
    tool = TOOLS[target.tool]
    if action is Action.HOLD:
        line = _("{id} will be held at its next tool call. To go on: usagectl release {id}")
    elif tool.can_stop:
        line = _("{id} will be stopped at its next tool call.")
    else:
        line = _("{product} cannot stop a thread, so {id} will be held. End it with Esc in its terminal.")
    effect = action if tool.can_stop else Action.HOLD
    _print(
        context, target, effect, line.format(id=plain(target.thread[: words.ID_LENGTH]), product=tool.vendor.product)
    )
    if remote:
        return
    _warn_if_unenforced(context, target.tool)
    _warn_if_ended(context, target)
    if target.thread != target.session:
        context.scan()  # the hook learns from the history which threads are below this one


def _warn_if_ended(context: Context, target: Target) -> None:
    from aiusagebar.monitor.go_to import has_ended

    if has_ended(context.monitor, target.thread):
        line = _("That session has ended, so this waits until it is resumed. To withdraw it: usagectl release {id}")
        context.warn("usagectl: " + line.format(id=plain(target.thread[: words.ID_LENGTH])))


def _remote(context: Context, target: Target) -> Remote | None:
    return None if context.options.here else remote_of(context.monitor, target)


def _pass_on(context: Context, remote: Remote, verb: str, target: Target) -> bool:
    """Gives the order on another machine, and returns whether there was anything to do."""
    from aiusagebar.cli.machines import ending_cleanly
    from aiusagebar.monitor.machines.orders import forward_order

    with ending_cleanly():
        passed = forward_order(context.monitor, remote, verb, target.thread)
    name = context.names().key("machine", remote.name)
    for warning in passed.warnings:
        warning = _("It has a warning, which may hold names.") if context.hide else warning
        context.warn(f"usagectl: {plain(name)}: {plain(warning)}")
    return passed.effect is not None


def _warn_if_unenforced(context: Context, tool_id: str | None) -> None:
    from aiusagebar.text.connections import state_sentence, title

    for each in control.accounts_without_hook(context.monitor, tool_id):
        line = _("This has no effect in {account} yet. {reason}").format(
            account=title(each.target, context.hide), reason=state_sentence(each, context.host, context.hide)
        )
        context.warn(f"usagectl: {line}")


def release(context: Context) -> None:
    target = _target(context)
    remote = _remote(context, target)
    was_held = _pass_on(context, remote, "release", target) if remote else control.release(context.host, target)
    line = _("{id} can go on.") if was_held else _("{id} was not held.")
    _print(context, target, "release" if was_held else None, line.format(id=plain(target.thread[: words.ID_LENGTH])))


def _print(context: Context, target: Target, effect: str | None, line: str) -> None:
    if context.options.json:
        context.print_json(json.order(target, effect))
    else:
        print(line)


def budget(context: Context) -> None:
    monitor, options = context.monitor, context.options
    if options.action == "set":
        context.scan()
        typed = Budget(
            each=BudgetScope(options.each),
            action=Action(options.on_reaching),
            usd=options.usd,
            points=options.points,
            percent=options.percent,
            except_repo=tuple(options.except_repo),
            **{name: getattr(options, name) for name in BUDGET_FILTERS},
        )
        budgets.set_budget(monitor, context.names(), options.name, typed)
    elif options.action == "remove":
        budgets.remove_budget(monitor, options.name)
    found = budgets.list_budgets(monitor, context.names())
    if options.json:
        context.print_json(json.budgets(found))
    elif found:
        _show(found)
    else:
        print(_("There is no budget. For example: {command}").format(command=_EXAMPLE))
    if found:
        tools = {each.budget.tool for each in found}
        _warn_if_unenforced(context, tools.pop() if len(tools) == 1 else None)


def _show(found: list[budgets.ShownBudget]) -> None:
    from rich.text import Text

    from aiusagebar.cli.terminal import grid, show

    table = grid("left", "wrap")
    for each in found:
        line = Text.assemble(words.rule_line(each.budget), (f"  {words.filters_line(each.budget)}", "dim"))
        if each.lacks_reading:
            line.append("\n" + words.lacks_reading(), "yellow")
        table.add_row(Text(plain(each.name), "bold"), line)
    show(table)
