"""The selected session: its figures, its timeline, its children by model, and a child's closing report."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPlainTextEdit, QSizePolicy, QStackedWidget

from aiusagebar.analysis.history import by_child_model
from aiusagebar.model.threads import Session
from aiusagebar.monitor.agents_page import child_report
from aiusagebar.text import agents, history_tables
from aiusagebar.text.language import _
from aiusagebar.text.lower_bounds import lower_bound_notes
from aiusagebar.text.safe import plain_lines
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.widgets.controls import Button, Segments
from aiusagebar.ui.widgets.labels import Note
from aiusagebar.ui.widgets.layout import Card, OrMessage, add, holding, row, title
from aiusagebar.ui.widgets.table import Table
from aiusagebar.ui.window.agent_list import AgentList
from aiusagebar.ui.window.figures import Figures
from aiusagebar.ui.window.thread_row import ThreadRow
from aiusagebar.ui.window.timeline import Timeline

_LONGEST_REPORT = 50_000


class SessionCard(Card):
    view_changed = Signal()

    def __init__(self, hub: Hub, threads: AgentList | None) -> None:
        """Builds the card. If `threads` is given, that list becomes one of the card's views."""
        super().__init__()
        self._hub = hub
        self._session: Session | None = None
        self._child: ThreadRow | None = None
        self._reported: object = None
        self._title, self.figures, self._lower_bound = title(), Figures(theme.BODY), Note()
        names = {"timeline": _("Timeline"), **({"threads": _("Agents")} if threads else {})}
        self.views = Segments(_("View"), {**names, "models": _("Child models"), "report": _("Report")})
        self.views.chosen.connect(self.open_view)
        self.timeline, self.models, self.report = Timeline(hub.host.zone), Table(_("Child models")), QPlainTextEdit()
        self.report.setReadOnly(True)
        self.report.setAccessibleName(_("Report"))
        self._models_frame, self._report_frame = OrMessage(self.models), OrMessage(self.report)
        self._stack = QStackedWidget()
        for view in filter(None, (self.timeline, threads, self._models_frame, self._report_frame)):
            self._stack.addWidget(view)
        self._stack.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self._stack.setMinimumHeight(self.timeline.minimumHeight())
        closer, further = Button("+", partial(self.timeline.zoom, 2)), Button("−", partial(self.timeline.zoom, 0.5))
        closer.setAccessibleName(_("Zoom in"))
        further.setAccessibleName(_("Zoom out"))
        self._zoom = holding(row(further, closer, Button(_("Fit"), self.timeline.show_all), gap=4))
        add(self.body, row(self._title, None, self._zoom, self.views, gap=theme.GAP), self.figures, self._stack)
        add(self.body, self._lower_bound)
        self.body.setStretch(2, 1)

    def open_view(self, name: str) -> None:
        self.views.set_value(name)
        self._stack.setCurrentIndex(list(self.views.buttons).index(name))
        self._zoom.setVisible(name == "timeline")
        self._fill()
        self.view_changed.emit()

    @property
    def wanted_height(self) -> int | None:
        """Returns the height at which the timeline has no blank space, or None if another view is open."""
        around = self.minimumSizeHint().height() - self._stack.minimumHeight()
        return around + self.timeline.wanted_height if self.views.value == "timeline" else None

    def show_session(self, session: Session | None, chosen: ThreadRow | None = None) -> None:
        self._session, self._child = session, chosen if chosen and chosen.has_report else None
        self._title.say(agents.thread_name(session.root) if session else "")
        self._lower_bound.say(" ".join(lower_bound_notes([session.tool] if session else [])))
        self.timeline.show_session(session, chosen.key if chosen else None)
        if session:
            self.figures.show_figures(agents.session_figures(session))
        else:
            self._reported = None
            self.report.clear()
        self._fill()

    def _fill(self) -> None:
        if self._session and self.views.value == "models":
            rows = by_child_model(self._session)
            self.models.show_rows(history_tables.child_model_columns(), rows, "children", "models")
            self._models_frame.show_content() if rows else self._models_frame.show_message(
                "", _("This session has no children.")
            )
        elif self._session and self.views.value == "report":
            self._ask_for_report()

    def _ask_for_report(self) -> None:
        child, frame = self._child, self._report_frame
        wanted, before = child and (child.key, child.thread.heard_at), self._reported
        self._reported = wanted
        if child is None:
            frame.show_message("", _("Select a finished child to read its closing report."))
        elif self._hub.settings.hide_names:
            frame.show_message("", _("Reports are hidden while names are."))
        elif child.facts.machine:
            frame.show_message("", _("A report stays on the machine where it was written."))
        elif wanted != before:
            work = partial(child_report, tool=child.session.tool, thread=child.key, thread_id=child.thread.id)
            self._hub.ask(self, work, partial(self._take_report, wanted), partial(frame.show_message, ""), "report")

    def _take_report(self, wanted: object, report: str | None) -> None:
        if wanted != self._reported:
            return
        self.report.setPlainText(plain_lines((report or "")[:_LONGEST_REPORT]))
        if report:
            self._report_frame.show_content()
        else:
            self._report_frame.show_message("", _("This child left no report, or its log is gone."))
