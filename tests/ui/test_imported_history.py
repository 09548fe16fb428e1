"""The window, once another machine's history has been imported."""

from aiusagebar.model.time import HOUR
from tests.support.exchange import machine, sync
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply, poll
from tests.support.screen import words
from tests.support.server import sign_in


def test_its_account_and_sessions_show_and_usage_narrows_to_it(home, server, start, tmp_path):
    remote = machine(tmp_path, "rack")
    remote.environ["AIUSAGEBAR_API_URL"] = server.url
    for each, account, used, tokens in ((remote, "firm", 64, 9000), (home, "private", 12, 500)):
        sign_in(each, "claude", account=account)
        ClaudeLog(each, account).prompt(each.now - HOUR, "Fix the cart").reply(each.now - HOUR, input=tokens)
        poll(each, server, claude_reply(used, each.now + HOUR), after=0)
    sync(home, remote)
    screen = start()
    shown = words(screen.tab("limits"))
    assert "Claude·rack" in shown and "64%" in shown and "on rack" in shown
    assert "rack" in words(screen.tab("history").table)
    tab = screen.tab("usage")
    assert tab.page.total.input == 9500
    screen.choose(tab.bar, "Machine", "rack")
    assert tab.page.total.input == 9000
