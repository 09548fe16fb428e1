from contextlib import closing
from pathlib import Path

from aiusagebar.demo.stage import temporary_demo
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.usage import report
from tests.support.figures import scope_of
from tests.support.home import at
from tests.support.screen import words
from tests.support.server import sign_in


def test_the_demo_fills_every_view_and_touches_nothing_real(home, server, start):
    sign_in(home, "claude")
    before = sorted(home.path.rglob("*"))
    screen = start(first_time=True, demo=home.enter_context(temporary_demo(home.host)))
    assert screen.app.tray.content.line.startswith("Demo: ◆ 2 · Claude")
    assert "every figure here is made up" in words(screen.popover())
    for name, sign in {"limits": "points went", "usage": "Model share", "now": "agents working"}.items():
        assert sign in words(screen.tab(name)) and "Demo: made-up data" in words(screen.app.window)
    shown = words(screen.tab("now"))
    assert all(sign in shown for sign in ("2 need you", "git push origin", "Held on your order · same command"))
    assert "on build-server" in shown and "synced" in words(screen.settings("machines"))
    assert "Copilot 34%" in screen.app.tray.content.line
    budgets = words(screen.settings("budgets"))
    assert "Stop at $5.00 for each child" in budgets and "No tool is connected" not in budgets
    assert "Stop commands that repeat" in words(screen.tab("advice"))
    history = screen.tab("history")
    for table in ("Sessions", "By parent", "By child", "Totals"):
        assert screen.press(history, table) and history.table.rows
    screen.press(screen.settings("general"), "Start at login").press(screen.app.window, "Refresh")
    assert (sorted(home.path.rglob("*")), server.count("claude")) == (before, 0)


def test_the_demo_has_an_answer_to_each_kind_of_question(home):
    home.now = at("2026-12-31T19:00:00")  # as far from last month as can be
    demo = home.enter_context(temporary_demo(home.host))
    monitor = home.enter_context(closing(Monitor(demo.host)))
    demo.advance(monitor)

    def keys(by, **filters):
        return {row.key for row in report(monitor, scope_of(monitor, **filters), [by])}

    work = Path(demo.host.home, "work")
    folders = {Path(each).relative_to(work).as_posix() for each in keys("project", repo="example.com/acme/shop-api")}
    assert folders == {"shop-api", "shop-api-gift-cards", "shop-api/payments"}
    assert keys("machine", repo="shop-api") == {"laptop", "build-server"}
    assert keys("branch") >= {"main", "gift-cards", "fix/login-redirect"}
    assert keys("agent") >= {"main", "Explore", "code-reviewer", "worker"}
    assert keys("month", repo="shop-api") >= {"2026-11", "2026-12"}
    assert keys("day", search="login") == {"2026-12-24"}
    assert keys("payer") >= {"claude", "codex", "api", "unknown"}
    assert keys("tool", payer="api") == {"claude", "codex", "opencode"}
