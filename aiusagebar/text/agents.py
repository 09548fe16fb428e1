"""Threads and sessions in words."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from aiusagebar.analysis.rollup import count_outcomes
from aiusagebar.model.control import Action
from aiusagebar.model.live import Group, Presence
from aiusagebar.model.logs import Activity
from aiusagebar.model.threads import Outcome, Reason, Session, State, Thread, Wait
from aiusagebar.model.time import Zone, day_of
from aiusagebar.model.usage import Usage
from aiusagebar.text import formats
from aiusagebar.text.control import ID_LENGTH
from aiusagebar.text.language import N_, _, ngettext, pgettext
from aiusagebar.text.safe import plain

_WAITS_NAMED = 4  # in one notification
_OUTCOME_COUNTS = {
    Outcome.RUNNING: N_("{count} running"),
    Outcome.COMPLETED: N_("{count} done"),
    Outcome.INTERRUPTED: N_("{count} interrupted"),
    Outcome.FAILED: N_("{count} failed"),
}


def state_name(state: int) -> str:
    return (_("Thinking"), pgettext("state", "Tool"), _("Child wait"), _("Other wait"), _("Input wait"))[state]


def short_id(thread_id: str) -> str:
    return plain(thread_id[:ID_LENGTH])


def distinct_ids(ids: Iterable[str]) -> dict[str, str]:
    """Maps each id to its short form, or to itself if the short form is not unique.

    Time-ordered ids from the same millisecond differ only near the end.
    """
    short = {each: short_id(each) for each in ids}
    # A child that is named after its parent needs its whole id, but leaves the parent's short.
    named_after = {whole for whole in short if "/" in whole and whole.partition("/")[0] in short}
    counts = Counter(start for whole, start in short.items() if whole not in named_after)
    return {
        whole: start if counts[start] == 1 and whole not in named_after else plain(whole)
        for whole, start in short.items()
    }


def thread_name(thread: Thread) -> str:
    if thread.warm_up:
        return _("Warm-up agent")
    if thread.title:
        return plain(thread.title)
    has_log = thread.times or thread.usage.calls
    return (_("Untitled ({id})") if has_log else _("Log not found ({id})")).format(id=short_id(thread.id))


def model_name(model: str | None, effort: str | None = None) -> str:
    return plain(" ".join(filter(None, (model, effort)))) or formats.UNKNOWN


def state_now(thread: Thread, reason: Reason | None, now: int) -> str:
    if reason is Reason.MACHINE_SILENT:
        return pgettext("state", "Unknown")
    if thread.state is None:
        return _("No breakdown")
    if reason is Reason.QUESTION:
        name = _("Has a question")
    elif reason is Reason.PERMISSION:
        name = pgettext("state", "Permission")
    elif reason is Reason.HELD:
        name = pgettext("state", "Held")
    elif reason in (Reason.LIMIT_HIT, Reason.LIMIT_RESET):
        return _("Waits for reset") if reason is Reason.LIMIT_HIT else _("Can resume")
    elif thread.outcome is Outcome.FAILED:
        return _("Failed")
    elif thread.outcome is Outcome.INTERRUPTED and thread.state is not State.CHILD_WAIT:
        return _("Interrupted")
    elif thread.outcome is Outcome.COMPLETED and thread.state is State.INPUT_WAIT and reason is None:
        return pgettext("state", "Done")
    else:
        name = state_name(thread.state)
    return _("{state}, {duration}").format(state=name, duration=formats.age(now - thread.state_since))


def reason_line(thread: Thread, reason: Reason, now: int) -> str:
    words = {
        Reason.PERMISSION: _("waiting for your permission for {duration}"),
        Reason.HELD: _("held for {duration}"),
        Reason.QUESTION: _("waiting for your answer for {duration}"),
        Reason.SILENT_TOOL: _("tool silent for {duration}"),
        Reason.INTERRUPTED: _("interrupted {duration} ago"),
        Reason.FAILED: _("failed {duration} ago"),
        Reason.MACHINE_SILENT: _("its machine was last seen {duration} ago"),
        Reason.LIMIT_HIT: _("stopped by a limit {duration} ago"),
        Reason.LIMIT_RESET: _("stopped {duration} ago by a limit that has now reset"),
        Reason.TURN_ENDED: _("finished its turn {duration} ago"),
    }[reason]
    return words.format(duration=formats.age(now - thread.heard_at))


def activity_line(activity: Activity | None) -> str:
    if activity and activity.edited:
        return plain(_("edited {files}").format(files=", ".join(activity.edited)))
    return plain(activity.command[:300]) if activity and activity.command else ""


def outcome_counts(counts: Mapping[Outcome, int]) -> list[str]:
    return [_(words).format(count=counts[outcome]) for outcome, words in _OUTCOME_COUNTS.items() if counts.get(outcome)]


def outcomes_line(counts: Mapping[Outcome, int]) -> str:
    return ", ".join(outcome_counts(counts))


def descendants(session: Session, index: int) -> list[Thread]:
    end, threads = index + 1, session.threads
    while end < len(threads) and threads[end].depth > threads[index].depth:
        end += 1
    return [thread for thread in threads[index + 1 : end] if not thread.warm_up]


def detail_line(session: Session, index: int, reason: Reason | None, activity: Activity | None, now: int) -> str:
    """Returns a thread's model and effort, why it needs attention, its children's outcomes and its latest command."""
    thread = session.threads[index]
    parts = (
        model_name(thread.model, thread.effort) if thread.model else "",
        reason_line(thread, reason, now) if reason else "",
        outcomes_line(count_outcomes(descendants(session, index))),
        activity_line(activity),
    )
    return " · ".join(filter(None, parts))


def tokens_line(usage: Usage) -> str:
    return _("{input} in · {output} out").format(
        input=formats.compact(usage.all_input), output=formats.compact(usage.output)
    )


def working_line(count: int) -> str:
    if not count:
        return _("No agent is working")
    return ngettext("{count} agent working", "{count} agents working", count).format(count=count)


def needs_you_line(count: int) -> str:
    return ngettext("{count} needs you", "{count} need you", count).format(count=count)


def group_name(group: Group) -> str:
    return {
        Group.NEEDS_YOU: pgettext("group", "Needs you"),
        Group.ACTIVE: pgettext("group", "Active"),
        Group.OUT_OF_REACH: pgettext("group", "Out of reach"),
        Group.FINISHED: pgettext("group", "Finished its turn"),
        Group.EXITED: pgettext("group", "Exited"),
    }[group]


def machine_line(machine: str | None) -> str:
    return _("on {machine}").format(machine=plain(machine)) if machine else ""


def presence_line(presence: Presence) -> str:
    return _("its process was killed") if presence is Presence.KILLED else ""


def order_line(order: Action | None) -> str:
    """Says that an order has yet to take effect."""
    if order is None:
        return ""
    return (
        _("Will be stopped at its next tool call") if order is Action.STOP else _("Will be held at its next tool call")
    )


def repeats_line(repeats: int) -> str:
    return _("same command {count} times").format(count=repeats) if repeats else ""


def spending_parts(usage: Usage, points: float | None, context: int | None) -> list[str]:
    """Returns the cost at list prices, the points in the current window and the context's size, as far as known."""
    parts = (
        formats.cost(usage) if usage.calls else "",
        _("{number} points").format(number=f"{points:.1f}") if points else "",
        _("context {tokens}").format(tokens=formats.compact(context)) if context else "",
    )
    return list(filter(None, parts))


def wait_line(wait: Wait) -> str:
    """Says what a thread wants of its user."""
    if wait.reason is Reason.HELD:
        return pgettext("state", "Held")
    if wait.reason is Reason.PERMISSION:
        return _("Asks permission: {request}").format(request=wait.asks) if wait.asks else _("Asks permission")
    return _("Asks: {question}").format(question=wait.asks) if wait.asks else _("Has a question")


def wait_place(wait: Wait) -> str:
    place = plain(formats.folder_name(wait.repo)) if wait.repo else _("An agent")
    return _("{repo} on {machine}").format(repo=place, machine=plain(wait.machine)) if wait.machine else place


def needs_you_notice(waits: Sequence[Wait]) -> tuple[str, str]:
    """Returns the title and the text of one notification for these waits. Both are plain text, not markup."""
    if len(waits) == 1:
        return _("{repo} needs you").format(repo=wait_place(waits[0])), wait_line(waits[0])
    lines = [f"{wait_place(wait)} · {wait_line(wait)}" for wait in waits[:_WAITS_NAMED]]
    return needs_you_line(len(waits)), "\n".join(lines + ["…"] * (len(waits) > _WAITS_NAMED))


def finished_line(count: int) -> str:
    return ngettext("{count} finished child", "{count} finished children", count).format(count=count)


def session_facts(session: Session, zone: Zone) -> list[tuple[str, str]]:
    start, usage = session.root.start, session.usage
    return [
        (_("Start"), f"{formats.day(day_of(start, zone), 'yMMMd')} {formats.clock(start, zone)}"),
        (_("Repo"), plain(formats.folder_name(session.repo))),
        (_("List price"), formats.cost(usage)),
        (_("Calls"), formats.number(usage.calls)),
    ]


def session_figures(session: Session) -> list[tuple[str, str]]:
    root, usage = session.root, session.usage

    def part(length: int) -> str:
        if root.times is None:
            return formats.UNKNOWN
        return f"{formats.duration(length)} · {formats.share(length / root.total if root.total else None)}"

    times = root.times or (0,) * len(State)
    return [
        (_("Total time"), formats.duration(root.total)),
        (_("Active"), part(root.active)),
        (_("Child wait"), part(times[State.CHILD_WAIT])),
        (_("Input wait"), part(times[State.INPUT_WAIT])),
        (_("Most at once"), str(session.most_at_once)),
        (_("Input · cached"), f"{formats.compact(usage.all_input)} · {formats.share(usage.cached_share)}"),
        (
            _("Output: parent · children"),
            f"{formats.compact(root.usage.output)} · {formats.compact(usage.output - root.usage.output)}",
        ),
    ]


def caveat() -> str:
    return _(
        "These figures are not a controlled comparison of models, and not a bill. Thinking includes queueing, "
        "and commands that an agent leaves in the background are not timed."
    )
