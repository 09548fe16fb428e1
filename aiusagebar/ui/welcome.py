"""The first start: what was found, what is read and what is sent where."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog

from aiusagebar.model.problems import Code, Problem
from aiusagebar.monitor import setup
from aiusagebar.system.host import APP_NAME
from aiusagebar.text.language import _
from aiusagebar.text.limits import nothing_found
from aiusagebar.text.problems import explain
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.icon import app_icon
from aiusagebar.ui.settings.login import LoginSwitch
from aiusagebar.ui.widgets.controls import Button
from aiusagebar.ui.widgets.labels import Elided, Label, Legend, Note
from aiusagebar.ui.widgets.layout import Card, Rule, add, clear, column, reveal, row, title
from aiusagebar.ui.widgets.limits import consent_button


class Welcome(QDialog):
    def __init__(self, hub: Hub) -> None:
        super().__init__()
        self._hub, c = hub, theme.colours()
        self._shown: list[setup.Tool] | None = None
        self._tools, self._trouble = Card(), Note(colour=c.danger)
        self.setWindowTitle(APP_NAME)
        icon = Label()
        icon.setPixmap(app_icon().pixmap(44))
        heading = column(
            Label(_("Welcome to AIUsageBar"), font=theme.font(theme.HEADING, bold=True)),
            Note(_("It lives in the menu bar or tray. Click it to see how much is left."), size=theme.BODY),
            gap=2,
        )
        read = _(
            "Each tool's logs on this computer, for tokens and times, and the sign-in that the tool has stored. "
            "The history keeps numbers, folders and short titles, never commands, replies or a sign-in."
        )
        sent = _(
            "Every few minutes, one request for your limits goes to each tool's own vendor, with that sign-in. "
            "These endpoints are unofficial; Settings can turn polling off. Nothing goes anywhere else."
        )
        done = Button(_("Done"), self.close, primary=True)
        footer = row(
            LoginSwitch(hub, self._trouble.say, labelled=True),
            None,
            Button(_("Settings"), lambda: hub.settings_wanted.emit("services")),
            done,
        )
        top = row(icon, heading, gap=theme.GAP)
        top.setStretch(1, 1)
        self._body = column(
            top,
            self._tools,
            column(title(_("What is read")), Note(read, size=theme.BODY), gap=3),
            column(title(_("What is sent")), Note(sent, size=theme.BODY), gap=3),
            self._trouble,
            None,
            footer,
            gap=theme.PADDING,
            margins=(24, theme.MARGIN),
        )
        self.setLayout(self._body)
        self.setFixedWidth(560)
        done.setFocus(Qt.FocusReason.OtherFocusReason)
        hub.changed.connect(self._renew)
        self._ask()

    def _renew(self) -> None:
        if self.isVisible():
            self._ask()

    def _ask(self) -> None:
        self._hub.ask(self, setup.tools, self._fill, self._trouble.say, "tools")

    def _fill(self, tools: list[setup.Tool]) -> None:
        if tools == self._shown:
            return
        is_first, self._shown, box = self._shown is None, tools, self._tools.body
        clear(box)
        for index, tool in enumerate(tools):
            add(box, *[Rule()][:index])
            self._add_tool(tool)
        if not any(tool.found for tool in tools):
            add(box, Rule(), Note(nothing_found(), theme.colours().warning))
        reveal(self._tools)
        self._body.invalidate()
        self.setFixedHeight(self._body.totalHeightForWidth(self.width()))
        if is_first:  # resized while the window manager is still placing it, it would land in the corner
            self.move(self.screen().availableGeometry().center() - self.rect().center())

    def _add_tool(self, tool: setup.Tool) -> None:
        hub, c, vendor = self._hub, theme.colours(), tool.vendor
        state = Legend([(_("Found"), c.good) if tool.found else (_("Not found"), c.neutral)], round_dots=True)
        state.setFixedWidth(state.sizeHint().width())
        folder = "" if hub.settings.hide_names or not tool.accounts else hub.host.shorten(tool.accounts[0].folder)
        lines = column(
            row(Label(vendor.product, font=theme.font(bold=True)), Elided(plain(folder), c.muted), None, state), gap=3
        )
        if tool.found and tool.accounts[0].live:
            add(lines, Note(_("Limits come from {host}.").format(host=tool.api_host)))
        elif tool.found and vendor.needs_consent:
            why = Note(explain(Problem(Code.NEEDS_CONSENT), hub.host, tool.accounts[0]))
            add(lines, row(why, consent_button(hub, vendor.id), gap=theme.GAP))
        add(self._tools.body, lines)
