"""Counts the runs of old releases, which logged each reply's output at most, and the rest only at shutdown."""

from collections.abc import Iterator

from aiusagebar.tools.copilot.records import Counts
from aiusagebar.tools.copilot.state import UnmeteredReply
from aiusagebar.tools.reader import call_key


def totals_since(totals: dict[str, Counts], before: dict[str, Counts]) -> dict[str, Counts]:
    """Returns what each model has used since an earlier shutdown, leaving out those that used nothing."""
    found = {}
    for model, counts in totals.items():
        earlier = before.get(model, (0, 0, 0, 0))
        all_input, written, read, output = (max(0, now - then) for now, then in zip(counts, earlier, strict=True))
        if all_input or output:
            found[model] = (all_input, written, read, output)
    return found


def spread(totals: dict[str, Counts], replies: list[UnmeteredReply]) -> Iterator[tuple[UnmeteredReply, str, Counts]]:
    """Shares each model's totals evenly among its replies, each of which keeps the output that it logged.

    As a single call, a run would be priced as one huge context and be put on a single day.
    """
    unnamed = [reply for reply in replies if reply.model not in totals]
    for model, (all_input, written, read, output) in totals.items():
        own = [reply for reply in replies if reply.model == model]
        if not own:
            last = replies[-1]
            own, unnamed = (
                unnamed or [UnmeteredReply(call_key(f"{last.key} {model}"), last.at, last.thread, model, 0)],
                [],
            )
        fresh, unlogged = max(0, all_input - written - read), max(0, output - sum(reply.output for reply in own))
        for index, reply in enumerate(own):
            # The first few take the remainder.
            shares = [(total + len(own) - 1 - index) // len(own) for total in (fresh, written, read, unlogged)]
            yield reply, model, (sum(shares[:3]), shares[1], shares[2], reply.output + shares[3])
