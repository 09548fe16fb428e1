from tests.support.screen import words

NOTE = "Gemini CLI does not log all its calls, so its totals are a lower bound."


def test_each_tab_says_which_totals_are_a_lower_bound(home, start):
    home.add_recording("gemini-cli/plain")
    home.now -= 7_000_000  # just after the session
    screen = start()
    for name in ("usage", "history", "now"):
        assert NOTE in words(screen.tab(name)), name


def test_no_tab_says_so_of_a_tool_that_logs_every_call(home, start):
    home.add_recording("copilot/plain")
    home.now -= 7_000_000
    screen = start()
    for name, sign in {"usage": "gpt-5.4", "history": "shop", "now": "shop"}.items():
        assert sign in (shown := words(screen.tab(name))) and "lower bound" not in shown
