"""The focus and resume commands."""

from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace

from aiusagebar.cli import json
from aiusagebar.cli.context import Context
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.monitor import go_to
from aiusagebar.text.agents import short_id

T = TypeVar("T")


def _scanning_if_unknown(context: Context, work: Callable[[], T]) -> T:
    try:
        return work()
    except ProblemError as error:
        if error.problem.code is not Code.NO_SUCH_SESSION:
            raise
    context.scan()
    return work()


def focus(context: Context) -> None:
    done = _scanning_if_unknown(context, lambda: go_to.focus(context.monitor, context.options.id, context.names()))
    if context.options.json:
        context.print_json(json.focus(done, context.hide))
    elif context.options.attach and (launch := go_to.attachment(done, context.host.home)):
        context.monitor.close()
        launch.take_over(context.host)
    else:
        print(done.line)


def resume(context: Context) -> None:
    options, host = context.options, context.host
    found = _scanning_if_unknown(context, lambda: go_to.resumption(context.monitor, options.id))
    launch = found.launch
    if options.redact:  # hide_names is ignored here, as a redacted command cannot be run
        variables = {name: value and "…" for name, value in launch.variables.items()}
        launch = replace(launch, folder=context.names().key("project", launch.folder), variables=variables)
    if options.json:
        context.print_json(json.resumption(replace(found, launch=launch), launch.shell_line(host)))
    elif options.print:
        print(launch.shell_line(host))
    elif found.is_open:
        raise ProblemError(Code.SESSION_IS_OPEN, short_id(found.target.session))
    else:
        context.monitor.close()
        found.launch.take_over(host)
