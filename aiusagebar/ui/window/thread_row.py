"""One thread's row in the list of agents: its words, and how they are drawn."""

from msgspec import Struct
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from aiusagebar.model.accounts import DEFAULT_ACCOUNT
from aiusagebar.model.threads import Reason, Session, Thread
from aiusagebar.monitor.agents import Agents, Facts, has_report
from aiusagebar.monitor.control import Target
from aiusagebar.monitor.core import VENDORS
from aiusagebar.text import agents as words
from aiusagebar.text import formats
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.table import states_in_words

INDENT = 18
# From the right: the menu's button, tokens, total time, the bar, the state.
MENU_WIDTH, _TOKENS, _TOTAL, _STATE = 28, 168, 92, 160
_FIRST_LINE, _LINE = 19, 17


class ThreadRow(Struct, frozen=True):
    key: int
    agents: Agents
    session: Session
    index: int

    @property
    def thread(self) -> Thread:
        return self.session.threads[self.index]

    @property
    def facts(self) -> Facts:
        return self.agents.facts_of(self.key)

    @property
    def reason(self) -> Reason | None:
        return self.agents.attention.get(self.key)

    @property
    def target(self) -> Target:
        return Target(self.session.tool, self.thread.id, self.session.root.id)

    @property
    def has_report(self) -> bool:
        return has_report(self.thread)

    @property
    def state(self) -> str:
        return words.state_now(self.thread, self.reason, self.agents.at)

    @property
    def detail(self) -> str:
        """Returns the account and branch, where they are not the parent's, and then what the thread is doing."""
        agents, session, facts = self.agents, self.session, self.facts
        activity = None if facts.asks else agents.activity.get(self.key)
        line = words.detail_line(session, self.index, self.reason, activity, agents.at)
        if self.index:
            parts = [facts.branch if facts.branch != agents.facts_of(session.root.number).branch else None, line]
        else:
            account = "" if facts.account in (None, DEFAULT_ACCOUNT) else f"·{facts.account}"
            fate = words.presence_line(agents.presence_of(session))
            parts = [
                words.machine_line(facts.machine),
                VENDORS[session.tool].product + account,
                facts.branch,
                line,
                fate,
            ]
        return plain(" · ".join(filter(None, parts)))

    @property
    def spending(self) -> str:
        return " · ".join(words.spending_parts(self.thread.usage, self.facts.points, self.facts.context))

    @property
    def remark(self) -> str:
        """Returns what the user should not miss: why it is held, that it repeats itself, or what it asks."""
        facts = self.facts
        return " · ".join(filter(None, (facts.control_line, words.repeats_line(facts.repeats), facts.asks)))

    @property
    def height(self) -> int:
        return 6 + _FIRST_LINE + _LINE * (2 if self.remark else 1)

    @property
    def description(self) -> str:
        thread = self.thread
        lines = (words.thread_name(thread), self.detail, self.state, self.remark, words.tokens_line(thread.usage))
        points = _("A point is 1% of a limit.") if self.facts.points else ""
        return "\n".join(filter(None, (*lines, self.spending, points, states_in_words(thread.times))))


def draw_thread(painter: QPainter, rect: QRectF, row: ThreadRow, is_current: bool) -> None:
    c, small, thread = theme.colours(), theme.font(theme.SMALL), row.thread
    alarms = {None: None, Reason.TURN_ENDED: None, Reason.FAILED: c.danger, Reason.INTERRUPTED: c.danger}
    alarm = alarms.get(row.reason, c.warning)
    line, right = QRectF(rect.x(), rect.y() + 3, rect.width(), _FIRST_LINE), rect.right() - MENU_WIDTH

    def take(width: float) -> QRectF:
        line.setRight(line.right() - width)
        return QRectF(line.right(), line.y(), width, line.height())

    button = take(MENU_WIDTH)
    for offset in (2, 7, 12):
        paint.dot(painter, button.right() - offset, button.center().y(), c.text if is_current else c.muted, 3)
    paint.text(painter, take(_TOKENS), words.tokens_line(thread.usage), align=paint.RIGHT)
    paint.text(painter, take(_TOTAL), formats.duration(thread.total), align=paint.RIGHT)
    paint.states(painter, paint.centred(take(rect.width() * 0.15), theme.WIDE_BAR), thread.times)
    paint.text(painter, take(_STATE).adjusted(8, 0, -4, 0), row.state, alarm)
    left = INDENT * min(thread.depth, 6)
    lit = c.neutral if thread.state is None else theme.state_colour(thread.state)
    paint.dot(painter, rect.x() + left + 4, line.center().y(), alarm or lit)
    line.setLeft(rect.x() + left + 16)
    paint.text(painter, line, words.thread_name(thread), font=theme.font(bold=not thread.depth))

    below = QRectF(line.x(), line.bottom(), right - line.x(), _LINE)
    if row.remark:
        paint.text(painter, below.translated(0, _LINE), row.remark, c.warning, small)
    below.adjust(0, 0, -paint.text(painter, below, row.spending, c.muted, small, paint.RIGHT) - theme.PADDING, 0)
    children = set() if thread.depth else {child.number for child in row.session.children}
    if children and (needing := len(children.intersection(row.agents.needs_you))):
        below.adjust(paint.text(painter, below, words.needs_you_line(needing), c.warning, small) + 8, 0, 0, 0)
    below.adjust(paint.text(painter, below, row.detail, c.muted, small) + 8, 0, 0, 0)
    if row.has_report and is_current:
        paint.text(painter, below, _("Double-click for its report"), c.link, small)
