"""Vendors' replies and status line inputs with chosen figures. Times are in milliseconds."""

from aiusagebar.model.time import iso
from tests.support.home import RECORDED

EXAMPLES = RECORDED / "endpoints"


def cases(*folders):
    found = [path for folder in folders for path in sorted((EXAMPLES / folder).glob("*.expected.json"))]
    return [f"{path.parent.name}/{path.name.removesuffix('.expected.json')}" for path in found]


def example(case):
    return (EXAMPLES / f"{case}.json").read_bytes()


def claude_reply(five_hour, resets_at, weekly=None, week_resets_at=None):
    week = None if weekly is None else {"utilization": weekly, "resets_at": iso(week_resets_at)}
    return {"five_hour": {"utilization": five_hour, "resets_at": iso(resets_at)}, "seven_day": week}


def codex_reply(used, resets_at, seconds=18_000):
    window = {"used_percent": used, "limit_window_seconds": seconds, "reset_at": resets_at // 1000}
    return {"plan_type": "plus", "rate_limit": {"primary_window": window, "secondary_window": None}}


def gemini_reply(used, resets_at):
    bucket = {"bucketId": "gemini-5h", "window": "5h", "remainingFraction": 1 - used / 100, "resetTime": iso(resets_at)}
    return {"groups": [{"displayName": "Gemini Models", "buckets": [bucket]}]}


REPLIES = {"claude": claude_reply, "codex": codex_reply, "gemini": gemini_reply}


def copilot_reply(used, resets_at):
    premium = {"entitlement": 300, "percent_remaining": 100 - used}
    return {"quota_reset_date_utc": iso(resets_at), "quota_snapshots": {"premium_interactions": premium}}


def cursor_reply(used, resets_at):
    return {"billingCycleEnd": str(resets_at), "planUsage": {"totalPercentUsed": used}}


def zai_reply(used, resets_at):
    limit = {"type": "TOKENS_LIMIT", "unit": 3, "number": 5, "percentage": used, "nextResetTime": resets_at}
    return {"code": 200, "success": True, "data": {"limits": [limit]}}


def kimi_reply(used, resets_at):
    return {"usages": {"limit_month_total": {"used_ratio": used / 100, "reset_time": iso(resets_at)}}}


def minimax_reply(used, resets_at):
    row = {"model_name": "general", "current_interval_remaining_percent": 100 - used, "end_time": resets_at}
    return {"base_resp": {"status_code": 0}, "model_remains": [row]}


def openrouter_reply(used, resets_at):
    """Returns an OpenRouter reply. Its cap resets on the first of the month, whatever `resets_at` is."""
    return {"data": {"limit": 50, "limit_remaining": 50 - used / 2, "limit_reset": "monthly"}}


def opencode_go_reply(used, resets_at):
    idle = {"status": "ok", "percent": 0}
    return {"usage": {"rolling": {"percent": used, "resetsAt": iso(resets_at)}, "weekly": idle, "monthly": idle}}


EVERY_REPLY = {
    **REPLIES,
    "copilot": copilot_reply,
    "cursor": cursor_reply,
    "zai": zai_reply,
    "kimi": kimi_reply,
    "minimax": minimax_reply,
    "openrouter": openrouter_reply,
    "opencode-go": opencode_go_reply,
}


def claude_status_line(five_hour, resets_at, weekly=None, week_resets_at=None):
    limits = {"five_hour": {"used_percentage": five_hour, "resets_at": resets_at // 1000}}
    if weekly is not None:
        limits["seven_day"] = {"used_percentage": weekly, "resets_at": week_resets_at // 1000}
    return {"rate_limits": limits}


def entry(home, service="claude", *arguments):
    """Returns one service's part of `usagectl status --json`, or of another command's output."""
    [found] = home.json(*(arguments or ["status"]), "--service", service)["services"]
    return found


def poll(home, server, reply, after=300_000, service="claude"):
    """Lets time pass, then has the vendor answer a poll with this reply."""
    home.now += after
    server.reply(service, reply)
    return entry(home, service, "refresh")
