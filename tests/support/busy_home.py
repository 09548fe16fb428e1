"""Fills a home as a heavy user's is: five accounts with two limits each, and sessions with children in six repos."""

from aiusagebar.model.time import DAY, HOUR, MINUTE, SECOND
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply
from tests.support.server import sign_in

_ACCOUNTS = ("work", "client", "school", "lab")
_REPOS = ("shop-api", "docs-site", "billing-web", "data-sync", "mobile-ui", "payments-reconciliation")
_MODELS = ("claude-opus-5", "claude-sonnet-5", "claude-haiku-4-5")


def fill_with_five_accounts(home, server):
    sign_in(home, "claude")
    roots = [".claude", *(f".claude-{name}" for name in _ACCOUNTS)]
    for root in roots[1:]:
        home.write(f"{root}/.credentials.json", (home.path / ".claude/.credentials.json").read_bytes())
    tables = (f'[services.claude.accounts.{name}]\nfolder = "~/.claude-{name}"\n' for name in _ACCOUNTS)
    home.write(".aiusagebar/config/settings.toml", "".join(tables))
    for number in range(18):
        begun = home.now - (number + 3) * MINUTE if number < 8 else home.now - (number - 7) * DAY
        where = {"session": f"s{number}", "cwd": f"/code/{_REPOS[number % 6]}", "root": roots[number % 5]}
        parent = ClaudeLog(home, **where).prompt(begun, f"Move the order pipeline to the new queue, part {number}")
        parent.reply(begun + 20 * SECOND, tool="Bash", input=9000, read=40_000, output=900)
        if number:  # the newest session is still at work
            parent.result(begun + MINUTE).reply(begun + 2 * MINUTE, input=500, read=49_000, output=2000)
        for child in range(3 * (number >= 8)):
            log = ClaudeLog(home, agent=f"a{number}x{child}", model=_MODELS[child], description="Check it", **where)
            log.prompt(begun + 30 * SECOND).reply(begun + 50 * SECOND, input=30_000, output=700)
    server.reply("claude", claude_reply(100, home.now + 4 * HOUR + 30 * MINUTE, 64, home.now + 3 * DAY))
    home.json("refresh")
