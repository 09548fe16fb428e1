"""Outages in words, so that "it is down" can be told from "you are out"."""

from aiusagebar.model.limits import Status, Tier
from aiusagebar.model.outages import Health
from aiusagebar.model.problems import Code
from aiusagebar.text.language import N_, _
from aiusagebar.text.safe import plain

_TROUBLES = {
    Health.UNDER_MAINTENANCE: N_("{company} reports maintenance: {components}."),
    Health.DEGRADED_PERFORMANCE: N_("{company} reports degraded service: {components}."),
    Health.PARTIAL_OUTAGE: N_("{company} reports a partial outage: {components}."),
    Health.MAJOR_OUTAGE: N_("{company} reports a major outage: {components}."),
}
_LOOKS_DOWN = (Code.SERVER_ERROR, Code.VENDOR_ERROR, Code.NETWORK, Code.TIMEOUT)


def outage_line(status: Status) -> str:
    """Returns what the vendor's status page says. That all is well is said only when the user could think otherwise."""
    outage, company = status.outage, status.account.vendor.company
    if outage is None:
        return ""
    if outage.health is Health.UNKNOWN:
        return _("Whether there is an outage is not known. See {page}.").format(page=outage.page)
    if outage.health is Health.OPERATIONAL:
        in_doubt = status.blocked or any(problem.code in _LOOKS_DOWN for problem in status.problems)
        return _("{company} reports no outage.").format(company=company) if in_doubt else ""
    line = plain(_(_TROUBLES[outage.health]).format(company=company, components=", ".join(outage.affected)))
    has_room = status.tier is Tier.LIVE and not status.blocked and not any(each.is_spent for each in status.gauges)
    return f"{line} {_('You have not reached a limit.')}" if has_room else line
