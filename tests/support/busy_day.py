"""A user with five accounts, one of them near its weekly limit, and two sessions that wait for an answer."""

from aiusagebar.model.time import DAY, HOUR, MINUTE
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply, codex_reply
from tests.support.server import TOKEN, sign_in

# Each folder's percentages: of five hours, and of the week.
USED = {
    ".claude": (15, 30),
    ".claude-side": (41, 22),
    ".claude-work": (5, 92),
    ".codex": (38, 12),
    ".codex-personal": (7, 54),
}
SETTINGS = """
[services.claude.accounts]
side = { folder = "~/.claude-side" }
work = { folder = "~/.claude-work" }
[services.codex.accounts]
personal = { folder = "~/.codex-personal" }
"""


def busy_day(home, server, now):
    """Fills the home folder, except for `SETTINGS`. Returns the percentages, which the server reads at each request."""
    used = dict(USED)
    for folder in used:
        service = folder[1:].partition("-")[0]
        path = sign_in(home, service, folder=folder if "-" in folder else None, account=folder)
        path.write_text(path.read_text().replace(TOKEN, f"{TOKEN}_{folder[1:]}"))

    def asked_for(request):
        return used["." + request.headers["Authorization"].rpartition("_")[2]]

    def claude(request):
        five_hours, week = asked_for(request)
        return claude_reply(five_hours, now + 2 * HOUR, week, now + DAY + 5 * HOUR)

    def codex(request):
        five_hours, week = asked_for(request)
        reply = codex_reply(five_hours, now + 3 * HOUR)
        weekly = codex_reply(week, now + 3 * DAY, 604_800)
        reply["rate_limit"]["secondary_window"] = weekly["rate_limit"]["primary_window"]
        return reply

    server.reply("claude", claude)
    server.reply("codex", codex)
    for days in range(1, 14):
        then = now - days * DAY
        ClaudeLog(home, f"day-{days}").prompt(then).reply(then + MINUTE, input=90_000 * (days % 5 + 1), output=40_000)
    for minutes, repo, task in ((4, "shop", "Review the checkout page"), (9, "blog", "Upgrade the database")):
        log, then = ClaudeLog(home, f"asks-{minutes}", cwd=f"/code/{repo}"), now - minutes * MINUTE
        given = {"questions": [{"question": "Which one first?"}]}
        log.prompt(then - MINUTE, task).reply(then, tool="AskUserQuestion", given=given, input=120_000, output=9_000)
    return used
