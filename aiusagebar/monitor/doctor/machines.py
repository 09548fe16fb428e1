"""Checks the other machines, by how their last sync went. It connects to none."""

from collections.abc import Iterator

from aiusagebar.model.checks import Area, Check, Health
from aiusagebar.monitor.doctor.context import CheckContext
from aiusagebar.monitor.machines.entries import list_entries
from aiusagebar.monitor.names import Names
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain


def check_machines(context: CheckContext) -> Iterator[Check]:
    for each in list_entries(context.monitor, Names(context.monitor, context.hide)):
        if not each.target:
            continue
        name, state = plain(each.name), "; ".join(each.state_lines(context.host.now()))
        if each.problem:
            yield Check(Area.MACHINE, Health.PROBLEM, f"{each.message} ({state})", name, each.problem.code)
        elif each.message:
            yield Check(Area.MACHINE, Health.NOTE, f"{each.message} ({state})", name, "machine_name_shared")
        elif each.machines and all(machine.is_answering for machine in each.machines):
            yield Check(Area.MACHINE, Health.OK, state, name)
        else:
            message = _("{state}. To try now: usagectl machines sync").format(state=state.removesuffix("."))
            yield Check(Area.MACHINE, Health.NOTE, message, name, "machine_not_seen")
