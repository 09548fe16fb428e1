"""Checks the path to each vendor's server, and the clock against what those servers say."""

from collections.abc import Iterator

from aiusagebar.collect.connection import describe_path
from aiusagebar.collect.heartbeat import SILENCE_SECONDS
from aiusagebar.collect.http import server_time
from aiusagebar.collect.poll import lock_name
from aiusagebar.model.accounts import Account
from aiusagebar.model.checks import Area, Check, Health
from aiusagebar.model.problems import Code, Problem, ProblemError
from aiusagebar.model.time import EARLIEST, MINUTE
from aiusagebar.monitor.doctor.context import CheckContext
from aiusagebar.services.registry import SERVICES
from aiusagebar.store import logs
from aiusagebar.store.polls import poll_state
from aiusagebar.text import formats
from aiusagebar.text.language import _

_CLOCK_TOLERANCE = 2 * MINUTE
_SERVER_PROBLEMS = (Code.RATE_LIMITED, Code.SERVER_ERROR, Code.WEB_PAGE)
_CONNECTION_PROBLEMS = (
    Code.NETWORK, Code.TIMEOUT, Code.CERTIFICATE, Code.CERTIFICATE_FILE, Code.PROXY_REFUSED, Code.PROXY_UNREACHABLE,
)  # fmt: skip


def check_network(context: CheckContext) -> Iterator[Check]:
    polled = [account for account in context.monitor.accounts() if account.live]
    if not polled:
        yield Check(Area.NETWORK, Health.NOTE, _("Nothing is polled, so no request is sent."))
    checked: set[str] = set()
    for account in polled:
        last = poll_state(context.monitor.store.db, account.id).problem
        if pid := context.stuck_holder(lock_name(account), SILENCE_SECONDS):
            yield context.problem(Area.NETWORK, Problem(Code.POLL_HELD, str(pid)), account)
        try:
            if (server := SERVICES[account.vendor.id].poll_host(account)) not in checked:
                checked.add(server)
                yield from _check_path(context, account, server)
        except ProblemError as error:
            yield context.problem(Area.NETWORK, error.problem, account)
        if last and (last.code in _SERVER_PROBLEMS or (last.code in _CONNECTION_PROBLEMS and not context.online)):
            yield context.problem(
                Area.NETWORK, last, account, Health.NOTE if last.code is Code.RATE_LIMITED else Health.PROBLEM
            )


def _check_path(context: CheckContext, account: Account, server: str) -> Iterator[Check]:
    path = describe_path(context.host, server)
    yield from (context.problem(Area.NETWORK, problem, account) for problem in path.problems)
    if path.problems:
        return
    if context.online and (server_now := server_time(context.host, server)) is not None:
        context.clock_ahead_by.append(context.host.now() - server_now)
    if path.overridden:
        route = _("through AIUSAGEBAR_API_URL")
    else:
        route = _("through the proxy in {setting}").format(setting=path.proxy) if path.proxy else _("with no proxy")
    words = (
        _("{server} answers, {route}.") if context.online else _("{server} would be asked {route}. It was not tried.")
    )
    is_private = context.hide and server != SERVICES[account.vendor.id].api_host
    message = words.format(server="…" if is_private else server, route=route)
    yield Check(Area.NETWORK, Health.OK if context.online else Health.NOTE, message, context.name(account))


def check_clock(context: CheckContext) -> Iterator[Check]:
    now = context.host.now()
    ahead = min(context.clock_ahead_by, key=abs, default=None)
    newest_log = max(logs.newest_change(context.monitor.store.db), EARLIEST)
    if ahead is not None and abs(ahead) <= _CLOCK_TOLERANCE:
        yield Check(Area.CLOCK, Health.OK, _("It agrees with the vendor's server."))
        return
    if ahead is not None:
        found = (
            _("It is {duration} ahead of the vendor's server.")
            if ahead > 0
            else _("It is {duration} behind the vendor's server.")
        )
    elif newest_log - now > _CLOCK_TOLERANCE:
        found, ahead = (
            _("A log was changed {duration} from now, so the clock is behind, or was ahead."),
            now - newest_log,
        )
    else:
        yield Check(Area.CLOCK, Health.NOTE, _("No log is from the future. It was not compared with a server."))
        return
    advice = _("Turn on automatic date and time in the system's settings.")
    yield Check(
        Area.CLOCK,
        Health.PROBLEM,
        f"{found.format(duration=formats.duration(abs(ahead)))} {advice}",
        code="wrong_clock",
    )
