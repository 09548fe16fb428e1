"""Says why a part of a window was large, and what a full window did."""

from aiusagebar.analysis.causes import CallBreakdown, Cause
from aiusagebar.model.limits import LimitHit
from aiusagebar.model.time import Zone
from aiusagebar.text import formats
from aiusagebar.text.language import N_, _, ngettext
from aiusagebar.text.safe import plain

_WASTE = {
    Cause.REPEATS: N_("Repeats: {count} of {calls} calls ran one command again, at {tokens} tokens of context each"),
    Cause.WAITING: N_("Waiting: {count} of {calls} calls only waited, at {tokens} tokens of context each"),
    Cause.REBUILDS: N_("Cache rebuilds: {count} of {calls} calls paid again for about {tokens} tokens of context"),
}
_SIZE = {Cause.CONTEXT: N_("Large context: {calls}"), Cause.MODEL: N_("Costly model: {calls}")}


def _mean(tokens: int, calls: int) -> str:
    mean = tokens / calls
    return formats.compact(round(mean, -3) if mean >= 10_000 else mean)


def sentence(cause: Cause | None, part: CallBreakdown) -> str:
    if cause is None:
        return ""
    whole = part.whole
    if cause in _WASTE:
        waste = part.by_waste[cause]
        return _(_WASTE[cause]).format(
            count=formats.number(waste.calls),
            calls=formats.number(whole.calls),
            tokens=_mean(waste.tokens, waste.calls),
        )
    if cause is Cause.CALLS:
        words = _("Many calls: {calls}, at {tokens} tokens of context each, {on_model}")
    else:
        words = ngettext(
            "{calls} call, with {tokens} tokens of context, {on_model}",
            "{calls} calls, at {tokens} tokens of context each, {on_model}",
            whole.calls,
        )
    on_model = _("mostly on {model}") if len(part.by_model) > 1 else _("on {model}")
    calls = words.format(
        calls=formats.number(whole.calls),
        tokens=_mean(whole.tokens, whole.calls),
        on_model=on_model.format(model=plain(part.main_model)),
    )
    return _(_SIZE[cause]).format(calls=calls) if cause in _SIZE else calls


def filled_line(hit: LimitHit, now: int, zone: Zone) -> str:
    """Says when a window became full, and how long it blocked work.

    It says "by", as the window may have filled at any time since the previous reading.
    """
    if hit.has_overage:
        words = _("Full by {time}. Use past the allowance costs extra.")
    elif hit.until is None or hit.until > now:
        words = _("Full by {time}. It has blocked work for {duration} so far.")
    else:
        words = _("Full by {time}. It blocked work for {duration}.")
    return words.format(time=formats.moment(hit.at, now, zone), duration=formats.age(hit.blocked_for(now)))
