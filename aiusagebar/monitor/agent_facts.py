"""Gathers the details that the Now view shows for a thread, besides its state and its tokens."""

from collections.abc import Collection, Mapping

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.model.control import Action, Intervention, InterventionKind
from aiusagebar.model.logs import Activity
from aiusagebar.model.secrets import without_secrets
from aiusagebar.model.threads import Outcome, Reason, Session, Thread
from aiusagebar.model.time import MINUTE
from aiusagebar.monitor.control import Controls
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.insight import window_view
from aiusagebar.monitor.limits import statuses
from aiusagebar.monitor.live import LiveState
from aiusagebar.monitor.names import Names
from aiusagebar.store.latest_calls import latest_calls
from aiusagebar.text.agents import order_line
from aiusagebar.text.control import state_line
from aiusagebar.text.safe import plain
from aiusagebar.tools.registry import TOOLS

REPEATING = 5  # runs of one command in a row, from which a thread is marked
_LONGEST_SHOWN_REQUEST, _SEARCHED_FOR_SECRETS = 200, 2000


class Facts(Struct, frozen=True, kw_only=True):
    """One thread's details. Names are redacted if the user hides them."""

    account: str | None = None  # the name of the tool's folder, as `--account` takes it
    machine: str | None = None  # None for this one
    machine_seen_at: int | None = None
    branch: str | None = None
    points: float | None = None  # its own, in its payer's current window; None without official readings
    context: int | None = None  # the input tokens of its latest call
    repeats: int = 0  # how often in a row it has run its latest command; 0 below REPEATING
    asks: str | None = None  # what its permission prompt or question is about
    order: Action | None = None  # one that has yet to take effect, on the thread or on its session
    intervention: Intervention | None = None  # the hook holds it, or has stopped it
    control_line: str = ""  # the order or the intervention, as text


class WindowPoints:
    """Caches each thread's points in the current windows, until there is a new reading or a minute has passed."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[object, dict[int, float]]] = {}

    def by_account(self, monitor: Monitor, payers: Collection[int | None]) -> dict[int, dict[int, float]]:
        """Returns each account's points by thread number. Accounts with no official readings are left out."""
        found = {}
        accounts = [each for each in monitor.accounts(elsewhere=True) if each.id in payers]
        for status in statuses(monitor, accounts, forecasts=False):
            account, gauge = status.account, status.headline
            if not (gauge and gauge.is_official and gauge.resets_at):
                continue
            key = (gauge.label, gauge.resets_at, gauge.used_percent, monitor.host.now() // MINUTE)
            if account.id in self._known and self._known[account.id][0] == key:
                found[account.id] = self._known[account.id]
            elif view := window_view(monitor, account, gauge.window, gauge.resets_at, Names(monitor, hide=False)):
                sessions = [session for repo in view.split.repos for session in repo.parts]
                found[account.id] = key, {part.number: part.points for session in sessions for part in session.parts}
        self._known = found
        return {account: points for account, (_, points) in found.items()}


def gather_facts(
    monitor: Monitor,
    sessions: list[Session],
    live: LiveState,
    names: Names,
    activity: Mapping[int, Activity],
    windows: WindowPoints | None,
) -> dict[int, Facts]:
    latest = latest_calls(monitor.store.db, [thread.number for session in sessions for thread in session.threads])
    points = windows.by_account(monitor, {call.payer for call in latest.values()}) if windows and latest else {}
    sources = live.sources
    if any(session.source not in sources for session in sessions):
        sources = {source.id: source for source in monitor.sources(past=True)}
    found = {}
    for session in sessions:
        account = names.key("account", sources[session.source].name) if session.source in sources else None
        remote = live.remote_for(session.tool, session.root.id, session.source)
        for thread in session.threads:
            call, last = latest.get(thread.number), activity.get(thread.number) or Activity()
            pause, in_window = live.pauses.get(thread.number), points.get(call.payer or 0) if call else None
            asks = thread.asking and not (pause and (pause.reason is Reason.HELD or not pause.is_about_call))
            order, intervention = _control(thread, session, live.controls)
            found[thread.number] = Facts(
                account=account,
                machine=names.key("machine", remote.name) if remote else None,
                machine_seen_at=remote.seen_at if remote else None,
                branch=names.key("branch", call.branch or None) if call else None,
                points=None if in_window is None else in_window.get(thread.number, 0.0),
                context=call.context if call else None,
                repeats=last.repeats if last.repeats >= REPEATING else 0,
                asks=_request(last) if asks and not names.hide else None,
                order=order,
                intervention=replace(intervention, repo=names.key("repo", intervention.repo)) if intervention else None,
                control_line=state_line(intervention, monitor.host, names.hide) if intervention else order_line(order),
            )
    return found


def _control(thread: Thread, session: Session, controls: Controls) -> tuple[Action | None, Intervention | None]:
    """Returns the order that has yet to take effect on a thread, and what the hook has done to it."""
    intervention = controls.interventions.get(thread.id)
    if intervention and intervention.step is not InterventionKind.WARNED:
        return None, intervention
    order = controls.orders.get(thread.id)
    if order is None and thread.outcome is Outcome.RUNNING:
        order = controls.orders.get(session.root.id)
    if order is None:
        return None, None
    return order.action if TOOLS[session.tool].can_stop else Action.HOLD, None


def _request(activity: Activity) -> str | None:
    """Returns what a waiting thread asks. Calls are put to the user in the order in which they were made."""
    if not activity.open_calls:
        return None
    text = plain(without_secrets(activity.open_calls[0][1][:_SEARCHED_FOR_SECRETS]))
    return text if len(text) <= _LONGEST_SHOWN_REQUEST else text[: _LONGEST_SHOWN_REQUEST - 1] + "…"
