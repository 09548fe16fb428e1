"""Advice in words: what was found, what it is worth, and what to do."""

from aiusagebar.analysis.advice.context import COMPACT_AT, KEPT_RESULT
from aiusagebar.analysis.advice.finding import Finding
from aiusagebar.analysis.advice.prices import ROUTINE_CALLS
from aiusagebar.analysis.advice.replay import LEAST_SHARE, LEAST_USD
from aiusagebar.model.advice import AdviceStep, Rule, Trend
from aiusagebar.text import formats
from aiusagebar.text.language import N_, _, ngettext
from aiusagebar.text.safe import plain
from aiusagebar.tools.base import Tool

_TITLES = {
    Rule.REPEATS: N_("Stop commands that repeat to no effect"),
    Rule.WAITING: N_("Let agents wait without polling"),
    Rule.STARTUP_CONTEXT: N_("Start lighter in {subject}"),
    Rule.LARGE_RESULTS: N_("Trim the results of {subject}"),
    Rule.LONG_CONTEXT: N_("Compact long sessions sooner"),
    Rule.CACHE_REBUILD: N_("Keep pauses from rebuilding the cache"),
    Rule.CHILD_MODEL: N_("Run short children on {subject}"),
}
_WORTH_A_SETTING = 1 / 3  # of the saving


def title(rule: Rule, subject: str) -> str:
    return _(_TITLES[rule]).format(subject=plain(subject))


def evidence(finding: Finding, models: list[str]) -> str:
    count = finding.count
    match finding.rule:
        case Rule.REPEATS:
            words = _(
                "{count} calls ran a command again that had just given the same result twice, "
                "at about {tokens} tokens of context each."
            )
        case Rule.WAITING:
            words = _(
                "{count} calls only checked again on a child or a command, at about {tokens} tokens of context each."
            )
        case Rule.STARTUP_CONTEXT:
            words = _(
                "Sessions here start with about {tokens} tokens, where {lean} is a lean start. "
                "Every later call carries the difference."
            )
        case Rule.LARGE_RESULTS:
            words = _(
                "{count} results added about {tokens} tokens each, which later calls carried. "
                "The saving keeps {kept} of each."
            )
        case Rule.LONG_CONTEXT:
            words = _(
                "{count} calls had more than {limit} tokens of context, {tokens} on average. "
                "The saving is from a replay that compacts at {limit}, less the cost of doing so."
            )
        case Rule.CACHE_REBUILD:
            words = ngettext(
                "{count} pause outlasted the cache, and about {tokens} tokens were then paid for again.",
                "{count} pauses outlasted the cache, and each time about {tokens} tokens were paid for again.",
                count,
            )
        case Rule.CHILD_MODEL:
            words = ngettext(
                "{count} child of at most {calls} calls ran on {models}. The saving is for the same tokens.",
                "{count} children of at most {calls} calls ran on {models}. The saving is for the same tokens.",
                count,
            )
    return words.format(
        count=formats.number(count),
        tokens=formats.compact(round(finding.mean_tokens, -3)),
        lean=formats.compact(round(finding.lean_start, -3)),
        kept=formats.compact(KEPT_RESULT),
        limit=formats.compact(COMPACT_AT),
        calls=ROUTINE_CALLS,
        models=plain(", ".join(models)),
    )


def action(finding: Finding, tool: Tool, subject: str) -> list[AdviceStep]:
    """Returns the steps that would remove a finding.

    `subject` is the finding's subject, redacted if names are hidden.
    """
    remedies, product = tool.remedies(), tool.vendor.product

    def setting(snippet: str, remark: str = "") -> list[AdviceStep]:
        # In TOML, a key that is added at the end of the file lands in its last table.
        on_top = remedies.settings_file.endswith(".toml") and not snippet.startswith("[")
        words = _("Put this at the top of {tool}'s {file}.") if on_top else _("Merge this into {tool}'s {file}.")
        words = f"{words.format(tool=product, file=remedies.settings_file)} {remark}".strip()
        return [AdviceStep(words, snippet)] if snippet else []

    def instruction(line: str) -> list[AdviceStep]:
        # A model reads the line, so it says "sub-agent" as the tools do, and not "child".
        return [AdviceStep(_("Add this line to {file}.").format(file=remedies.instructions_file), line)]

    match finding.rule:
        case Rule.REPEATS:
            steps = instruction(
                _("If a command gives the same result twice, do not run it again. Try another way, or stop.")
            )
            return steps + (_budget(finding, tool) if finding.budget_usd and tool.has_hooks else [])
        case Rule.WAITING:
            line = _("Do not poll sub-agents or background commands. Wait once, with the longest timeout.")
            if finding.short_cache:
                line = _(
                    "Do not poll sub-agents or background commands. Wait 280 seconds at a time, to keep the cache."
                )
            remark = _("A wait still ends as soon as a child has news.")
            return setting(remedies.longer_waits(), remark) + instruction(line)
        case Rule.STARTUP_CONTEXT:
            words = _("Shorten this repo's {file}, and switch off the MCP servers and skills that it does not need.")
            steps = [AdviceStep(words.format(file=remedies.instructions_file))]
            if remedies.context_command:
                steps.append(
                    AdviceStep(_("To see what is loaded, type this in a new session there."), remedies.context_command)
                )
            return steps
        case Rule.LARGE_RESULTS:
            remark = _("An agent that needs more has to ask again, for a part.")
            line = _("Keep the results of {name} short: ask only for the part that you need.")
            return setting(remedies.result_limit(finding.subject, KEPT_RESULT), remark) or instruction(
                line.format(name=plain(subject))
            )
        case Rule.LONG_CONTEXT:
            remark = _("A summary loses detail, so start a new session when the task changes.")
            by_hand = _("Compact a session, or start a new one, when its context nears {limit} tokens.")
            return setting(remedies.compact_at(COMPACT_AT), remark) or [
                AdviceStep(by_hand.format(limit=formats.compact(COMPACT_AT)))
            ]
        case Rule.CACHE_REBUILD:
            steps = []
            if finding.longer_cache_usd >= _WORTH_A_SETTING * finding.usd:
                remark = _("The cache then lasts an hour. After its dearer writes, that alone saves about {amount}.")
                remark = remark.format(amount=formats.dollars(finding.longer_cache_usd))
                steps = setting(remedies.longer_cache(finding.in_children), remark)
            words = _(
                "Before a long break, compact while the cache is warm. After one, start a new session if you can. "
                "Either avoids much of a rebuild, not all."
            )
            return [*steps, AdviceStep(words, remedies.compact_command)]
        case Rule.CHILD_MODEL:
            remark = _("Whether the cheaper model is good enough is your call: try it on a few tasks first.")
            by_hand = _("Name {model} as the model in your agent definitions.").format(model=finding.cheaper_model)
            reach = _("It moves long children too, unless they name a model of their own.")
            steps = setting(remedies.child_model(finding.cheaper_model), f"{reach} {remark}")
            if steps and (kind := remedies.inheriting_child) and kind in finding.child_types:
                words = _("That setting does not reach {type}, so also add this line to {file}.")
                line = _("When you start a sub-agent of the type {type}, set its model to {model}.")
                steps.append(
                    AdviceStep(
                        words.format(type=kind, file=remedies.instructions_file),
                        line.format(type=kind, model=remedies.short_name(finding.cheaper_model)),
                    )
                )
            return steps or [AdviceStep(f"{by_hand} {remark}")]


def _budget(finding: Finding, tool: Tool) -> list[AdviceStep]:
    each = "child" if finding.in_children else "session"
    command = f"usagectl budget set loops-{tool.vendor.id} --tool {tool.vendor.id} --each {each}"
    words = _("This budget would have held a loop in this period, and nothing else.")
    return [AdviceStep(words, f"{command} --usd {finding.budget_usd} --action hold")]


def trend_line(trend: Trend | None, share: float, share_before: float | None) -> str:
    words = {
        None: _("{share} of the cost"),
        Trend.BETTER: _("Better: {share} of the cost, down from {before} in the period before"),
        Trend.WORSE: _("Worse: {share} of the cost, up from {before} in the period before"),
        Trend.SAME: _("No clear change: {share} of the cost, and {before} in the period before"),
        Trend.NEW: _("New: {share} of the cost, and none in the period before"),
    }[trend]
    return words.format(share=formats.share(share), before=formats.share(share_before))


def points_line(points: float, window: str) -> str:
    return _("about {points} points of {window}").format(points=formats.number(points), window=window)


def summary(saving_usd: float, cost_usd: float, some_dismissed: bool) -> tuple[str, str]:
    """Returns the view's heading, and the remark under it."""
    cost = formats.dollars(cost_usd)
    if saving_usd:
        heading = _("You could have saved about {saving} of {cost}")
        remark = _("Savings are estimates at list prices, from a replay of your own calls. No token is saved twice.")
        return heading.format(saving=formats.dollars(saving_usd), cost=cost), remark
    if some_dismissed:
        return _("Nothing to change"), _("You have dismissed all the advice for this period.")
    remark = _("Of {cost} in this period, no habit cost both {least} and {share} of the whole.")
    return _("Nothing to change"), remark.format(cost=cost, least=f"${LEAST_USD}", share=formats.share(LEAST_SHARE))


def no_prices() -> str:
    return _("These calls have no price, so no saving can be worked out. Add one in the settings.")
