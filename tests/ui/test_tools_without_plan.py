from tests.support.screen import words


def test_a_tool_with_no_plan_is_never_called_missing(home, start):
    (home.path / ".gemini/tmp").mkdir(parents=True)
    screen = start()
    assert "No plan with limits" in words(screen.popover())
    for name, sign in {"limits": "No plan with limits", "usage": "No use in", "now": "No session in"}.items():
        assert sign in (shown := words(screen.tab(name))) and "was found" not in shown
    assert "No plan with limits" in home.run("calibrate").out
