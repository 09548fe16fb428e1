"""The first start: what was found, what is read and what is sent where. No request goes out until it is accepted."""

from collections.abc import Collection, Iterator
from functools import partial

from msgspec import Struct
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QDialog, QHBoxLayout, QVBoxLayout

from aiusagebar.model.accounts import Vendor
from aiusagebar.model.connections import Connection, ConnectionState
from aiusagebar.model.offers import Offer
from aiusagebar.model.problems import Code, Problem
from aiusagebar.model.sources import Source
from aiusagebar.monitor import offers, setup
from aiusagebar.monitor.connect import connections
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.other_folders import OtherFolder, add_accounts, other_folders
from aiusagebar.system.folders import APP_NAME
from aiusagebar.text import connections as connection_words
from aiusagebar.text.language import _
from aiusagebar.text.limits import nothing_found
from aiusagebar.text.problems import explain
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.connect import REPAIRABLE, connect_button
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.icon import app_icon
from aiusagebar.ui.settings.login import LoginSwitch
from aiusagebar.ui.widgets.controls import Button, Switch
from aiusagebar.ui.widgets.labels import Elided, Label, Legend, Note
from aiusagebar.ui.widgets.layout import Card, Item, Rule, add, clear, column, reveal, row, scrolling, title
from aiusagebar.ui.widgets.limits import consent_button
from aiusagebar.ui.widgets.offers import offer_row

_TITLE_BAR_AND_PANEL = 90  # Wayland does not say how much of the screen is free


class _Findings(Struct, frozen=True):
    tools: list[setup.Tool]
    other_tools: list[Source]
    other_folders: list[OtherFolder]
    connections: list[Connection]
    offers: list[Offer]


def _look_around(monitor: Monitor) -> _Findings:
    return _Findings(
        setup.tools(monitor),
        [source for extra in setup.extras(monitor) for source in extra.sources[:1]],
        other_folders(monitor.host, monitor.settings),
        connections(monitor),
        offers.offers(monitor),
    )


def _save(monitor: Monitor, chosen: Collection[OtherFolder | Offer]) -> None:
    folders = [each for each in chosen if isinstance(each, OtherFolder)]
    add_accounts(monitor, sorted(folders, key=lambda each: each.folder))
    for each in chosen:
        if isinstance(each, Offer):
            offers.accept(monitor, each.vendor.id)


class Welcome(QDialog):
    ready = Signal()  # its height is known, so it can be shown: sway keeps a window's first height

    def __init__(self, hub: Hub) -> None:
        super().__init__()
        self._hub, c = hub, theme.colours()
        self._shown: _Findings | None = None
        self._chosen: set[OtherFolder | Offer] = set()
        self.is_ready = False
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
            "Each tool's logs on this machine, for tokens and times, and the sign-in that the tool has stored. "
            "The history keeps numbers, folders and short titles, never commands, replies or a sign-in."
        )
        sent = _(
            "Every few minutes, one request for your limits goes to each tool's own vendor, with that sign-in. "
            "These endpoints are unofficial; Settings can turn polling off. Nothing goes anywhere else."
        )
        done = Button(_("Continue"), self._answer, primary=True)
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
            None,
            gap=theme.GAP,
            margins=(24, theme.PADDING),
        )
        promise = Note(_("Nothing is sent until you press Continue."), c.text)
        self._foot = column(self._trouble, promise, footer, gap=6, margins=(24, theme.GAP))
        self.setLayout(column(scrolling(self._body), Rule(), self._foot, gap=0))
        self.setFixedWidth(560)
        done.setFocus(Qt.FocusReason.OtherFocusReason)
        hub.changed.connect(self._renew)
        self._ask()

    def resizeEvent(self, event: QResizeEvent) -> None:
        # On GNOME, Qt 6.12 takes the title bar that it draws out of a fixed size. sway floats only a fixed window.
        if self.height() < self.minimumHeight():
            self.setMaximumSize(self.screen().size())
            self.resize(self.minimumSize())
        super().resizeEvent(event)

    def _renew(self) -> None:
        if self.isVisible():
            self._ask()

    def _ask(self) -> None:
        self._hub.ask(self, _look_around, self._fill, self._fail, "tools")

    def _answer(self) -> None:
        work = partial(_save, chosen=set(self._chosen))
        self._hub.ask(self, work, lambda _: self.accept(), self._fail) if self._chosen else self.accept()

    def _fail(self, why: str) -> None:
        self._trouble.say(why)
        self._fit()

    def _fill(self, findings: _Findings) -> None:
        if findings == self._shown:
            return
        self._shown, box = findings, self._tools.body
        self._chosen &= {*findings.other_folders, *findings.offers}
        clear(box)
        for index, part in enumerate(list(self._parts(findings)) or [Note(nothing_found(), theme.colours().warning)]):
            add(box, *[Rule()][:index], part)
        reveal(self)
        self._fit()

    def _fit(self) -> None:
        self._body.invalidate()
        wanted = 1 + sum(each.totalHeightForWidth(self.width()) for each in (self._body, self._foot))
        self.setFixedHeight(min(wanted, self.screen().availableGeometry().height() - _TITLE_BAR_AND_PANEL))
        if not self.is_ready:
            self.is_ready = True
            self.ready.emit()

    def _parts(self, findings: _Findings) -> Iterator[Item]:
        """Makes a part for each tool and service that was found. The others take no room."""
        for tool in findings.tools:
            folders = [each for each in findings.other_folders if each.vendor == tool.vendor]
            if tool.found or folders:
                lines = self._describe(tool)
                if own := [each for each in findings.connections if each.target.tool == tool.vendor]:
                    add(lines, self._connections(own))
                yield add(lines, *map(self._offer_folder, folders))
        for source in findings.other_tools:
            yield self._heading(source.tool, source.folder, found=True)
        for offer in findings.offers:
            yield offer_row(offer, self._switch(offer, _("Turn on {service}").format(service=offer.vendor.name)))

    def _switch(self, choice: OtherFolder | Offer, words: str) -> Switch:
        switch = Switch(words)
        switch.setChecked(choice in self._chosen)
        switch.toggled.connect(lambda on: self._chosen.add(choice) if on else self._chosen.discard(choice))
        return switch

    def _offer_folder(self, other: OtherFolder) -> QHBoxLayout:
        folder = _("another folder") if self._hub.settings.hide_names else plain(other.folder)
        words = _("Also use {folder}").format(folder=folder)
        return row(Elided(words), None, self._switch(other, words))

    def _connections(self, own: list[Connection]) -> QHBoxLayout:
        """Makes a tool's connection row. With several accounts, its button opens their list in the settings."""
        hub, shown = self._hub, min(own, key=lambda each: each.state is ConnectionState.CONNECTED)
        if shown.state is not ConnectionState.NOT_CONNECTED:
            words = connection_words.state_sentence(shown, hub.host, hub.settings.hide_names)
        elif setup.has_hooks(shown.target.tool):
            words = _("Connect it to hold its agents and give them budgets.")
        else:
            words = _("Connect it to add AIUsageBar's status line.")
        if len(own) > 1:
            button = Button(_("Connections…"), partial(hub.settings_wanted.emit, "connections"))
        else:
            button = connect_button(hub, shown.target, shown.state in (ConnectionState.NOT_CONNECTED, *REPAIRABLE))
        box = row(Note(words), button, gap=theme.GAP)
        box.setStretch(0, 1)
        return box

    def _heading(self, tool: Vendor, folder: str, found: bool) -> QHBoxLayout:
        hub, c = self._hub, theme.colours()
        state = Legend([(_("Found"), c.good) if found else (_("Not found"), c.neutral)], round_dots=True)
        state.setFixedWidth(state.sizeHint().width())
        shown = "" if hub.settings.hide_names or not folder else plain(hub.host.shorten(folder))
        return row(Label(tool.product, font=theme.font(bold=True)), Elided(shown, c.muted), None, state)

    def _describe(self, tool: setup.Tool) -> QVBoxLayout:
        hub, vendor = self._hub, tool.vendor
        lines = column(self._heading(vendor, tool.accounts[0].folder if tool.accounts else "", tool.found), gap=3)
        if tool.found and tool.accounts[0].live:
            add(lines, Note(_("Limits come from {host}.").format(host=tool.api_host)))
        elif tool.found and vendor.needs_consent:
            why = Note(explain(Problem(Code.NEEDS_CONSENT), hub.host, tool.accounts[0]))
            add(lines, row(why, consent_button(hub, vendor.id), gap=theme.GAP))
        return lines
