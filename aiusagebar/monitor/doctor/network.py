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
from aiusagebar.monitor.doctor.patient import Patient
from aiusagebar.services.registry import SERVICES
from aiusagebar.store import logs
from aiusagebar.store.polls import poll_state
from aiusagebar.text import formats
from aiusagebar.text.language import _

_CLOSE_ENOUGH = 2 * MINUTE
# What the last poll may have found out about the path, and about the server at its end.
_OF_THE_SERVER = (Code.RATE_LIMITED, Code.SERVER_ERROR, Code.WEB_PAGE)
_OF_THE_PATH = (
    Code.NETWORK, Code.TIMEOUT, Code.CERTIFICATE, Code.CERTIFICATE_FILE, Code.PROXY_REFUSED, Code.PROXY_UNREACHABLE,
)  # fmt: skip


def check_network(patient: Patient) -> Iterator[Check]:
    polled = [account for account in patient.monitor.accounts() if account.live]
    if not polled:
        yield Check(Area.NETWORK, Health.NOTE, _("Nothing is polled, so no request is sent."))
    checked: set[str] = set()
    for account in polled:
        last = poll_state(patient.monitor.store.db, account.id).problem
        if pid := patient.stuck_holder(lock_name(account), SILENCE_SECONDS):
            yield patient.problem(Area.NETWORK, Problem(Code.POLL_HELD, str(pid)), account)
        try:
            if (server := SERVICES[account.vendor.id].poll_host(account)) not in checked:
                checked.add(server)
                yield from _check_path(patient, account, server)
        except ProblemError as error:
            yield patient.problem(Area.NETWORK, error.problem, account)
        if last and (last.code in _OF_THE_SERVER or (last.code in _OF_THE_PATH and not patient.online)):
            yield patient.problem(
                Area.NETWORK, last, account, Health.NOTE if last.code is Code.RATE_LIMITED else Health.PROBLEM
            )


def _check_path(patient: Patient, account: Account, server: str) -> Iterator[Check]:
    path = describe_path(patient.host, server)
    yield from (patient.problem(Area.NETWORK, problem, account) for problem in path.problems)
    if path.problems:
        return
    if patient.online and (told := server_time(patient.host, server)) is not None:
        patient.clock_ahead_by.append(patient.host.now() - told)
    if path.overridden:
        route = _("through AIUSAGEBAR_API_URL")
    else:
        route = _("through the proxy in {setting}").format(setting=path.proxy) if path.proxy else _("with no proxy")
    words = (
        _("{server} answers, {route}.") if patient.online else _("{server} would be asked {route}. It was not tried.")
    )
    is_private = patient.hide and server != SERVICES[account.vendor.id].api_host
    message = words.format(server="…" if is_private else server, route=route)
    yield Check(Area.NETWORK, Health.OK if patient.online else Health.NOTE, message, patient.name(account))


def check_clock(patient: Patient) -> Iterator[Check]:
    now = patient.host.now()
    ahead = min(patient.clock_ahead_by, key=abs, default=None)
    newest_log = max(logs.newest_change(patient.monitor.store.db), EARLIEST)
    if ahead is not None and abs(ahead) <= _CLOSE_ENOUGH:
        yield Check(Area.CLOCK, Health.OK, _("It agrees with the vendor's server."))
        return
    if ahead is not None:
        found = (
            _("It is {duration} ahead of the vendor's server.")
            if ahead > 0
            else _("It is {duration} behind the vendor's server.")
        )
    elif newest_log - now > _CLOSE_ENOUGH:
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
