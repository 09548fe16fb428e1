"""Text from logs stays text in every view, and is gone from all of them when names are hidden."""

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QAbstractItemView, QLabel, QWidget

from aiusagebar.model.time import HOUR, MINUTE, SECOND
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply, poll
from tests.support.screen import cell_words, words
from tests.support.server import sign_in

SECRETS = {part: f"a <b>zq{part}\x1b[31m" for part in ("folder", "title", "agent", "command", "report")}


@pytest.fixture
def screen(home, server, start):
    sign_in(home, "claude")
    resets_at, folder = home.now + 2 * HOUR, f"/code/{SECRETS['folder']}"
    poll(home, server, claude_reply(1, resets_at))
    begun = home.now
    parent = ClaudeLog(home, cwd=folder).prompt(begun, SECRETS["title"])
    parent.reply(begun + SECOND, tool="Agent", output=90_000)
    child = ClaudeLog(home, agent="a1", cwd=folder, description=SECRETS["agent"], toolUseId="t1")
    child.prompt(begun + 2 * SECOND).reply(begun + MINUTE, text=SECRETS["report"], output=90_000)
    parent.result(begun + 2 * MINUTE)
    parent.reply(begun + 4 * MINUTE, tool="Bash", call="t2", given={"command": SECRETS["command"]}, output=1)
    poll(home, server, claude_reply(30, resets_at))
    return start()


def every_view(screen):
    yield screen.popover()
    yield screen.tab("limits")
    usage = screen.tab("usage")
    for table in ("Repo", "Session"):
        screen.choose(usage, "Group by", table)
        yield usage
    history = screen.tab("history")
    yield history
    history.table.opened.emit(history.table.rows[0])
    yield screen.settle().app.window.current
    now = screen.tab("now")
    yield now
    now.list.reveal(now.list.current.session.threads[1].number)
    screen.press(now, "Report")
    yield now
    screen.press(now, "Timeline")


def hover_words(screen):
    timeline = screen.tab("now").card.timeline
    return "\n".join({timeline.words_at(QPointF(x, y)) for x in range(0, 900, 30) for y in range(0, 90, 5)})


def test_markup_and_escapes_stay_text(screen):
    shown = ""
    for view in every_view(screen):
        shown += words(view)
        labels = [label for label in view.findChildren(QLabel) if label.text()]
        assert [label.text() for label in labels if label.textFormat() != Qt.TextFormat.PlainText] == []
        tips = [widget.toolTip() for widget in view.findChildren(QWidget)]
        for table in view.findChildren(QAbstractItemView):
            tips += cell_words(table.model(), [Qt.ItemDataRole.ToolTipRole])
        for tip in tips:
            assert QTextDocumentFragment.fromHtml(tip).toPlainText().count("<b>zq") == tip.count("zq")
    assert [part for part in SECRETS if f"<b>zq{part}" not in shown] == []
    assert "\x1b" not in shown + hover_words(screen)


def test_hidden_names_are_in_no_widget(screen):
    assert "zq" in "".join(map(words, every_view(screen))) and "zq" in hover_words(screen)
    screen.press(screen.app.window, "Hide names")
    assert "zq" not in words(screen.app.window, hidden_too=True)  # tabs that have not been opened since
    for view in every_view(screen):
        assert "zq" not in words(view, hidden_too=True)
    assert "zq" not in hover_words(screen)
    for name in ("usage", "history"):
        _file_name, text = screen.tab(name).csv()
        assert "Session 1" in text() and "zq" not in text()
