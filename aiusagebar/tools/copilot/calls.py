"""What a call has in common wherever Copilot CLI logs it: in its database, or in a session's events."""

from aiusagebar.model.payers import OTHER_PROVIDER, OWN_PROVIDER
from aiusagebar.model.usage import Call
from aiusagebar.tools.copilot.records import Counts
from aiusagebar.tools.reader import call_key


def shared_key(session: str, counts: Counts, occurrence: int) -> int:
    """Returns the key of a session's nth call with these counts. A row and an event have no id in common."""
    return call_key(f"copilot {session} {counts} {occurrence}")


def make_call(key: int, at: int, model: str, counts: Counts, flags: int, provider: str, branch: str) -> Call:
    """Copilot's input includes both kinds of cached tokens, for every vendor."""
    all_input, written, read, output = counts
    read = min(read, all_input)
    written = min(written, all_input - read)
    fresh = all_input - read - written
    return Call(key, at, model, "", fresh, written, 0, read, output, flags, provider=provider, branch=branch)


def provider_by_charge(credits: float | None, premium_requests: float | None) -> str:
    """Tells who served a call that does not say. Only a charge proves the plan, and its absence proves nothing."""
    return OWN_PROVIDER if (credits or 0) > 0 or (premium_requests or 0) > 0 else OTHER_PROVIDER
