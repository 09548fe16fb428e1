"""Every key that `--json` prints. Scripts depend on these: add freely, and rename nothing."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from aiusagebar.model.accounts import Account
from aiusagebar.model.forecast import Forecast
from aiusagebar.model.limits import Blocked, Gauge, Status
from aiusagebar.model.offers import Offer
from aiusagebar.model.outages import PageReading
from aiusagebar.model.payers import PayerRow
from aiusagebar.model.problems import Problem
from aiusagebar.model.threads import Outcome, Session, SessionRow, State, Thread
from aiusagebar.model.time import HOUR, SECOND, iso
from aiusagebar.model.usage import Usage
from aiusagebar.tools.vendors import tools_that_omit_calls

if TYPE_CHECKING:  # a command loads only the views that it shows
    from aiusagebar.analysis.blocks import Peaks
    from aiusagebar.analysis.gate import Verdict
    from aiusagebar.analysis.history import ChildModelRow, ChildRow, History, ParentRow, TotalRow
    from aiusagebar.model.checks import Check
    from aiusagebar.model.connections import Change, Connection
    from aiusagebar.model.plans import Fit, Plan, Review
    from aiusagebar.monitor.advice import Advice, AdviceView
    from aiusagebar.monitor.agents import Agents
    from aiusagebar.monitor.budgets import ShownBudget
    from aiusagebar.monitor.control import Target
    from aiusagebar.monitor.core import Scanned
    from aiusagebar.monitor.go_to import Focused, Resumption
    from aiusagebar.monitor.insight import WindowView
    from aiusagebar.monitor.machines.entries import ShownEntry
    from aiusagebar.monitor.prices import PricesView
    from aiusagebar.monitor.usage import Gaps, Row

Json = dict[str, Any]
Explain = Callable[[Problem, Account | None], str]


def tokens(sums: Usage) -> Json:
    return {"input": sums.input, "cache_write": sums.cache_write, "cache_read": sums.cache_read, "output": sums.output}


def _rounded(value: float, digits: int) -> float:
    """Rounds in two steps, so that the order in which a sum was added up cannot tip a value that ends in 5."""
    return round(round(value, digits + 2), digits)


def _cost(sums: Usage) -> float | None:
    return None if sums.cost_usd is None else _rounded(sums.cost_usd, 8)


def usage(sums: Usage) -> Json:
    return {
        **tokens(sums),
        "calls": sums.calls,
        "weighted": _rounded(sums.weighted, 3),
        "cost_usd": _cost(sums),
        "unpriced_calls": sums.unpriced_calls,
        "approximate_calls": sums.approximate_calls,
    }


def _problem(problem: Problem, account: Account | None, explain: Explain) -> Json:
    return {"code": problem.code, "message": explain(problem, account)}


def _seconds(length: float | None) -> float | None:
    return length and length / SECOND


# status, refresh and gate


def _forecast(ahead: Forecast) -> Json:
    return {
        "runs_out_at": iso(ahead.runs_out_at),
        "percent_at_reset": round(ahead.at_reset.percent, 1),
        "low_percent_at_reset": round(ahead.at_reset.low, 1),
        "high_percent_at_reset": round(ahead.at_reset.high, 1),
        "earliest_at": iso(ahead.earliest_at),
        "latest_at": iso(ahead.latest_at),
        "chance_of_running_out": round(ahead.chance, 2),
        "percent_a_day": ahead.points_a_day and round(ahead.points_a_day, 2),
        "unused_percent": ahead.unused_percent and round(ahead.unused_percent, 1),
        "knows_week": ahead.knows_week,
    }


def _window(gauge: Gauge) -> Json:
    return {
        "label": gauge.label,
        "minutes": None if gauge.window.by_calendar else gauge.window.minutes,
        "used_percent": gauge.used_percent,
        "resets_at": iso(gauge.resets_at),
        "tier": gauge.tier,
        "observed_at": iso(gauge.observed_at),
        "at_least": gauge.at_least,
        "account_wide": gauge.window.account_wide,
        "has_overage": gauge.window.has_overage,
        "weighted": None if gauge.weighted is None else round(gauge.weighted),
        "forecast": gauge.forecast and _forecast(gauge.forecast),
    }


def _blocked(blocked: Blocked) -> Json:
    return {"reason": blocked.reason, "until": iso(blocked.until), "window": blocked.gauge and blocked.gauge.label}


def _outage(reading: PageReading) -> Json:
    return {"status": reading.health, "affected": reading.affected, "checked_at": iso(reading.at), "page": reading.page}


def _service(status: Status, explain: Explain) -> Json:
    problems = [_problem(each, status.account, explain) for each in status.problems]
    return {
        "service": status.account.vendor.id,
        "account": status.account.name,
        "plan": status.plan,
        "tier": status.tier,
        "observed_at": iso(status.headline.observed_at if status.headline else None),
        "headline_percent": status.headline_percent,
        "blocked": status.blocked and _blocked(status.blocked),
        "binding_window": status.binding and status.binding.label,
        "severity": status.severity.name.lower(),
        "problem": problems[0] if problems else None,
        "problems": problems,
        "windows": [_window(gauge) for gauge in status.gauges],
        "balance": status.balance and status.balance.usd,
        "balance_observed_at": status.balance and iso(status.balance.at),
        "outage": status.outage and _outage(status.outage),
    }


def _offer(offer: Offer) -> Json:
    return {"service": offer.vendor.id, "found_in": offer.holders, "servers": offer.servers}


def status(
    bar: str, found: Sequence[Status], offers: Sequence[Offer], explain: Explain, scanned: "Scanned | None" = None
) -> Json:
    content: Json = {"bar": bar, "services": [_service(each, explain) for each in found]}
    content["offers"] = [_offer(each) for each in offers]
    if scanned:
        content["scan"] = {"logs_read": scanned.logs_read, "bytes_read": scanned.bytes_read, "workers": scanned.workers}
    return content


def gate(verdict: "Verdict", account: Account | None, most: float, explain: Explain) -> Json:
    about = verdict.status
    return {
        "answer": verdict.answer.name.lower(),
        "service": account and account.vendor.id,
        "account": account and account.name,
        "window": verdict.gauge and _window(verdict.gauge),
        "max": most,
        "blocked": about and about.blocked and _blocked(about.blocked),
        "problems": [_problem(each, about.account, explain) for each in about.problems] if about else [],
    }


# report and payers


def _report_row(row: "Row", by: Sequence[str]) -> Json:
    content: Json = (
        {"key": row.key} if len(by) == 1 else {"key": row.keys, "keys": dict(zip(by, row.keys, strict=True))}
    )
    content |= usage(row.usage)
    if "session" in by:
        content |= {"service": row.tool, "folder": row.project, "title": row.title, "start": iso(row.start)}
        content |= {"account": row.account, "repo": row.repo}
    elif "block" in by:
        content |= {"service": row.tool, "end": iso(row.end), "approximate": row.approximate, "account": row.account}
    return content


def report(rows: Sequence["Row"], by: Sequence[str], total: Usage, gaps: "Gaps", explain: Explain) -> Json:
    return {
        "rows": [_report_row(row, by) for row in rows],
        "totals": usage(total),
        "unpriced_calls": total.unpriced_calls,
        "unreadable_lines": gaps.unreadable_lines,
        "lower_bound_tools": gaps.lower_bound_tools,
        "problems": [_problem(each, whose, explain) for whose, each in gaps.problems],
    }


def _payer_row(row: PayerRow) -> Json:
    return {
        "id": row.rule.id,
        "tool": row.tool,
        "account": row.source_name,
        "machine": row.machine,
        "provider": row.provider or None,
        "payer": row.payer,
        "payer_account": row.account and row.account.name,
        "evidence": row.rule.evidence,
        "setting": row.rule.detail or None,
        "since": iso(row.since),
        "until": iso(row.until),
        "first_call_at": iso(row.extent.start if row.extent else None),
        "last_call_at": iso(row.extent.end - 1 if row.extent else None),
        **usage(row.usage),
    }


def payers(rows: Sequence[PayerRow], added: int | None) -> Json:
    return {"payers": [_payer_row(row) for row in rows], "added": added}


# agents, focus, resume and history


def _times(times: tuple[int, ...] | None, total: int) -> Json:
    return {state.name.lower(): times[state] / SECOND if times else None for state in State} | {"total": total / SECOND}


def _child_model(row: "ChildModelRow") -> Json:
    return {
        "model": row.model,
        "children": row.children,
        "calls": row.calls,
        "thinking_per_call_seconds": _seconds(row.thinking_per_call),
        "thinking_seconds": _seconds(row.thinking),
        "tool_seconds": _seconds(row.tool),
        "output": row.output,
    }


def _thread(thread: Thread, parent: str | None, view: "Agents") -> Json:
    from aiusagebar.text.agents import activity_line

    facts = view.facts_of(thread.number)
    done = facts.intervention
    return {
        "id": thread.id,
        "parent": parent,
        "name": thread.title,
        "agent_type": thread.agent_type,
        "model": thread.model,
        "effort": thread.effort,
        "state": None if thread.state is None else thread.state.name.lower(),
        "state_since": None if thread.state is None else iso(thread.state_since),
        "outcome": thread.outcome,
        "calls": thread.usage.calls,
        **tokens(thread.usage),
        "cost_usd": _cost(thread.usage),
        "start": iso(thread.start),
        "seconds": _times(thread.times, thread.total),
        "warm_up": thread.warm_up,
        "attention": view.attention.get(thread.number),
        "asks": facts.asks,
        "branch": facts.branch,
        "points": facts.points and round(facts.points, 9),
        "context_tokens": facts.context,
        "repeats": facts.repeats or None,
        "pending_order": facts.order,
        "intervention": done and {"step": done.step, "at": iso(done.at), "message": facts.control_line},
        "activity": activity_line(view.activity.get(thread.number)) or None,
        "report": view.closing_messages.get(thread.number),
    }


def _session(session: Session, view: "Agents") -> Json:
    from aiusagebar.analysis.history import by_child_model

    ids = {thread.number: thread.id for thread in session.threads}
    return {
        "id": session.root.id,
        "service": session.tool,
        "folder": session.project,
        "repo": session.repo,
        "title": session.root.title,
        "account": view.facts_of(session.root.number).account,
        "machine": view.facts_of(session.root.number).machine,
        "machine_last_seen": iso(view.facts_of(session.root.number).machine_seen_at),
        "group": view.group_of(session),
        "process": view.presence_of(session),
        "most_at_once": session.most_at_once,
        "by_child_model": [_child_model(row) for row in by_child_model(session)],
        "threads": [_thread(thread, ids.get(thread.parent or 0), view) for thread in session.threads],
    }


def agents(view: "Agents") -> Json:
    sessions = [_session(each, view) for each in view.sessions]
    return {
        "working": view.working,
        "needs_you": len(view.needs_you),
        "sessions": sessions,
        "lower_bound_tools": tools_that_omit_calls(each.tool for each in view.sessions),
    }


def spent(answer: Json) -> Json:
    """Cuts the answer of `agents SESSION` down to what the MCP server tells an agent, whose context it fills."""
    threads = [thread for session in answer["sessions"] for thread in session["threads"]]

    def total(key: str) -> float | None:
        known = [thread[key] for thread in threads if thread[key] is not None]
        return round(sum(known), 8) if known else None

    keys = ("id", "parent", "name", "model", "calls", "cost_usd", "points", "context_tokens")
    return {
        "schema": answer["schema"],
        "session": next((session["id"] for session in answer["sessions"]), None),
        **{key: total(key) for key in ("calls", "cost_usd", "points")},
        "threads": [{key: thread[key] for key in keys} for thread in threads],
    }


def focus(done: "Focused", hide: bool) -> Json:
    target, shown, pane = done.target, done.shown, done.shown.pane
    return {
        "service": target.tool, "session": target.session, "thread": target.thread, "process": done.presence,
        "pid": done.pid, "folder": done.folder, "terminal": shown.device, "window_raised": shown.is_raised,
        "tmux": pane and {"socket": None if hide else pane.socket, "pane": pane.id, "attached": pane.is_attached},
        "machine": done.machine, "command": done.command, "message": done.line,
    }  # fmt: skip


def resumption(found: "Resumption", shell_line: str) -> Json:
    target, launch = found.target, found.launch
    return {
        "service": target.tool, "session": target.session, "thread": target.thread, "open": found.is_open,
        "folder": launch.folder, "environment": launch.variables, "arguments": launch.command, "command": shell_line,
    }  # fmt: skip


def _session_row(row: SessionRow) -> Json:
    return {
        "id": row.id,
        "service": row.tool,
        "start": iso(row.start),
        "folder": row.project,
        "repo": row.repo,
        "machine": row.machine,
        "title": row.title,
        "seconds": _times(row.times, row.total),
        "calls": row.usage.calls,
        **tokens(row.usage),
        "cost_usd": _cost(row.usage),
        "children": {outcome: row.children.get(outcome, 0) for outcome in Outcome},
        "child_models": row.child_models,
    }


def _parent_row(row: "ParentRow") -> Json:
    return {
        "service": row.tool,
        "model": row.model,
        "effort": row.effort,
        "sessions": row.sessions,
        "median_total_seconds": _seconds(row.median_total),
        "active_share": row.active_share,
        "child_wait_share": row.child_wait_share,
        "input_wait_share": row.input_wait_share,
        "children_per_session": row.children_per_session,
        "child_completion": row.child_completion,
        "median_input": row.median_input,
        "cached_share": row.cached_share,
        "median_output": row.median_output,
    }


def _child_row(row: "ChildRow") -> Json:
    return {
        "service": row.tool,
        "model": row.model,
        "effort": row.effort,
        "children": row.children,
        "completion": row.completion,
        "median_active_seconds": _seconds(row.median_active),
        "tool_share": row.tool_share,
        "thinking_per_call_seconds": _seconds(row.thinking_per_call),
        "input_per_child": row.input_per_child,
        "cached_share": row.cached_share,
        "uncached_input_per_child": row.uncached_input_per_child,
        "output_per_child": row.output_per_child,
        "output_per_thinking_minute": row.output_per_thinking_minute,
    }


def _total_row(row: "TotalRow") -> Json:
    return {
        "service": row.tool,
        "all_input": row.all_input,
        "cached_share": row.cached_share,
        "output": row.output,
        "children_output_share": row.children_output_share,
        "median_most_at_once": row.median_most_at_once,
    }


def history(found: "History", table: str | None) -> Json:
    tables: dict[str, tuple[Sequence[Any], Callable[[Any], Json]]] = {
        "sessions": (found.sessions, _session_row),
        "by_parent": (found.by_parent, _parent_row),
        "by_child": (found.by_child, _child_row),
        "totals": (found.totals, _total_row),
    }
    content: Json = {name: list(map(write, rows)) for name, (rows, write) in tables.items() if table in (None, name)}
    if omitting := tools_that_omit_calls(each.tool for each in found.sessions):  # otherwise every key is a table
        content["lower_bound_tools"] = omitting
    return content


# why, advise and calibrate


def why(account: Account, gauge: Gauge, view: "WindowView", caveats: list[str]) -> Json:
    return {
        "service": account.vendor.id,
        "account": account.name,
        "window": gauge.label,
        "starts_at": iso(view.run.start),
        "resets_at": iso(view.run.resets_at),
        "observed_at": iso(view.run.readings[-1].at),
        "used_percent": view.split.used_percent,
        "elsewhere_points": round(view.split.elsewhere, 9),
        "caveats": caveats,
        "silent_machines": [{"name": name, "last_seen": iso(seen_at)} for name, seen_at in view.unheard],
        "rows": [
            {
                "project": session.project,
                "repo": repo.name,
                "session": session.id,
                "thread": thread.id,
                "points": round(thread.points, 9),
                "title": session.name,
                "machine": session.machine,
                "name": thread.name,
                "weighted": round(thread.weighted, 3),
                "waiting_points": round(thread.waiting_points, 4),
                "waiting_tokens": thread.waiting_tokens,
                "rebuild_points": round(thread.rebuild_points, 4),
                "rebuild_tokens": thread.rebuild_tokens,
                "rebuilds": [
                    {"at": iso(each.at), "tokens": each.tokens, "idle_seconds": each.idle / SECOND}
                    for each in thread.rebuilds
                ],
            }
            for repo in view.split.repos
            for session in repo.parts
            for thread in session.parts
        ],
    }


def advise(view: "AdviceView") -> Json:
    return {
        "advice": [_advice(each) for each in view.advice],
        "dismissed": [_advice(each) for each in view.dismissed],
        "mended": [
            {
                "id": each.id,
                "rule": each.rule,
                "share": round(each.share, 4),
                "share_before": round(each.share_before, 4),
            }
            for each in view.mended
        ],
        "saving_usd": round(view.saving_usd, 4),
        "cost_usd": view.cost_usd and round(view.cost_usd, 4),
        "caveats": view.caveats,
    }


def _advice(advice: "Advice") -> Json:
    points = advice.points
    return {
        "id": advice.id,
        "rule": advice.rule,
        "tool": advice.tool,
        "subject": advice.subject,
        "title": advice.title,
        "saving_usd": round(advice.saving_usd, 4),
        "saving_points": points and round(points.value, 2),
        "points_of": points
        and {"service": points.account.vendor.id, "account": points.account.name, "window": points.window},
        "share": round(advice.share, 4),
        "share_before": advice.share_before and round(advice.share_before, 4),
        "trend": advice.trend,
        "evidence": {
            "summary": advice.evidence,
            "count": advice.count,
            "session_count": advice.session_count,
            "sessions": [
                {
                    "session": each.heading.id,
                    "title": each.heading.title,
                    "repo": each.heading.repo,
                    "saving_usd": round(each.saving_usd, 4),
                }
                for each in advice.examples
            ],
        },
        "action": "\n".join(part for step in advice.steps for part in (step.words, step.snippet) if part),
    }


def dismissed_advice(ids: Sequence[str]) -> Json:
    return {"dismissed_ids": list(ids)}


def calibrate(found: Sequence[tuple[Account, "Peaks"]]) -> Json:
    rows = [
        {
            "service": account.vendor.id,
            "account": account.name,
            "baseline_5h": round(peaks.block.weighted) if peaks.block else None,
            "baseline_week": peaks.week or None,
            "block_start": iso(peaks.block.start if peaks.block else None),
            "week_end": iso(peaks.week_end),
        }
        for account, peaks in found
    ]
    return {"baselines": rows}


# plan


def _fit(fit: "Fit | None") -> Json:
    return {
        "limit_hits": fit and fit.hits,
        "hours_blocked": fit and round(fit.blocked / HOUR, 2),
        "unused_percent": fit and fit.unused_percent and round(fit.unused_percent, 1),
    }


def _plan(plan: "Plan | None") -> Json:
    return {"plan": plan and plan.name, "usd_a_month": plan and plan.usd, "size": plan and plan.size}


def _review(review: "Review") -> Json:
    from aiusagebar.text import plans as words

    smaller, larger, used = review.smaller, review.larger, review.usage
    return {
        "service": review.account.vendor.id,
        "account": review.account.name,
        **_plan(review.plan),
        "since": iso(review.period.start),
        "until": iso(review.period.end),
        "price_usd": review.price_usd and round(review.price_usd, 2),
        "list_value_usd": used and _cost(used),
        "unpriced_calls": used.unpriced_calls if used else 0,
        **_fit(review.fit),
        "longest_window": review.longest and review.longest.label,
        "days_seen": round(review.days_seen, 1),
        "smaller": smaller and _plan(smaller.plan) | _fit(smaller.fit),
        "larger": larger and _plan(larger.plan) | _fit(larger.fit),
        "verdict": review.verdict,
        "lacks": review.lacks,
        "message": " ".join([words.verdict(review), *words.unknowns(review)]),
        "assumptions": [*words.assumed_sizes(review), *words.assumptions([review])],
    }


def plans(found: Sequence["Review"]) -> Json:
    return {"plans": [_review(each) for each in found]}


# connect and disconnect


def connection(found: "Connection", hide: bool, message: str) -> Json:
    from aiusagebar.text.connections import account_name

    return {
        "tool": found.target.tool.id,
        "account": account_name(found.target, hide),
        "file": None if hide else found.target.path,
        "mcp": found.target.is_mcp,
        "state": found.state,
        "program": None if hide else found.program,
        "message": message,
    }


def connection_change(change: "Change", applied: bool, hide: bool, explain: Explain) -> Json:
    return {
        "edits": [
            {"key": edit.key, "before": None if hide else edit.before, "after": None if hide else edit.after}
            for edit in change.edits
        ],
        "applied": applied,
        "problem": change.problem and _problem(change.problem, None, explain),
    }


# prices and doctor


def prices(view: "PricesView") -> Json:
    return {
        "package": view.package,
        "fetched_at": iso(view.fetched_at),
        "guessed": view.guessed,
        "unpriced": view.unpriced,
    }


def doctor(checks: Sequence["Check"]) -> Json:
    rows = [
        {"area": each.area, "subject": each.subject, "health": each.health, "code": each.code, "message": each.message}
        for each in checks
    ]
    return {"checks": rows}


# hold, release, stop and budget


def order(target: "Target", effect: str | None) -> Json:
    return {"service": target.tool, "session": target.session, "thread": target.thread, "action": effect}


def _budget(shown: "ShownBudget") -> Json:
    budget = shown.budget
    return {
        "name": shown.name, "each": budget.each, "action": budget.action,
        "usd": budget.usd, "points": budget.points, "percent": budget.percent,
        "repo": budget.repo, "except_repo": budget.except_repo, "project": budget.project, "branch": budget.branch,
        "model": budget.model, "agent": budget.agent, "tool": budget.tool, "account": budget.account,
        "payer": budget.payer, "machine": budget.machine, "search": budget.search,
        "lacks_reading": shown.lacks_reading,
    }  # fmt: skip


def budgets(found: Sequence["ShownBudget"]) -> Json:
    return {"budgets": [_budget(each) for each in found]}


# machines


def machine_entry(shown: "ShownEntry") -> Json:
    return {
        "name": shown.name, "via": shown.way, "target": shown.target or None, "titles": shown.titles,
        "tried_at": iso(shown.tried_at), "next_at": iso(shown.next_at),
        "problem": shown.problem and {"code": shown.problem.code, "message": shown.message},
        "machines": [
            {
                "name": each.name, "answering": each.is_answering, "last_seen": iso(each.seen_at),
                "clock_ahead_seconds": round(each.ahead / SECOND),
            }
            for each in shown.machines
        ],
    }  # fmt: skip
