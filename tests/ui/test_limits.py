from aiusagebar.model.time import HOUR, MINUTE
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply, codex_reply, poll
from tests.support.screen import painted_words, words
from tests.support.server import sign_in


def test_the_tab_and_why_both_open_the_fullest_window_and_its_terms_are_explained(home, server, start):
    for service in ("claude", "codex"):
        sign_in(home, service)
    ClaudeLog(home).reply(home.now - HOUR, input=1000)
    poll(home, server, claude_reply(20, home.now + HOUR), after=0)
    poll(home, server, codex_reply(70, home.now + HOUR), after=0, service="codex")
    shown = words(start().tab("limits"))
    assert "Where the 70 points went" in shown and "Where the 70 points went" in home.run("why").out
    assert "A point is 1%" in shown and "The mark on a bar is an even pace" in shown


def test_a_full_window_says_since_when_and_a_large_row_says_why(home, server, start):
    sign_in(home, "claude")
    ClaudeLog(home).reply(home.now - HOUR, read=153_000)
    poll(home, server, claude_reply(100, home.now + HOUR), after=0)
    home.now += 3 * MINUTE
    tab = start().tab("limits")
    assert "Full by 19:00. It has blocked work for 3 min so far." in words(tab)
    assert "Large context: 1 call, with 153K tokens of context, on claude-opus-5" in painted_words(tab, whole_only=True)
