"""Each service's polling, accounts, log folders and baselines."""

import os
from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QDir, QTimer
from PySide6.QtWidgets import QFileDialog, QHBoxLayout

from aiusagebar.analysis.blocks import Peaks
from aiusagebar.model.accounts import DEFAULT_ACCOUNT, Account
from aiusagebar.model.limits import Status
from aiusagebar.monitor import setup
from aiusagebar.monitor.accounts import settings_key
from aiusagebar.monitor.baselines import calibrate
from aiusagebar.monitor.core import PAIRED, VENDORS
from aiusagebar.monitor.names import shown_account
from aiusagebar.text import formats
from aiusagebar.text.language import _
from aiusagebar.text.limits import peak_lines, window_name
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.settings import typed
from aiusagebar.ui.settings.form import Page, entry, group, line
from aiusagebar.ui.widgets.controls import Button, Choice, Link, Segments
from aiusagebar.ui.widgets.labels import Elided, Label, Note
from aiusagebar.ui.widgets.layout import Card, Item, add, column, row, title


class ServicesPage(Page):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self._service = next(iter(VENDORS))
        self._tools: dict[str, setup.Tool] = {}
        self._peaks: dict[int, Peaks] = {}

    def load(self) -> None:
        self.hub.ask(
            self, lambda monitor: (setup.tools(monitor), setup.peaks(monitor)), self._take, self.said.emit, "tools"
        )

    def _take(self, found: tuple[list[setup.Tool], dict[int, Peaks]]) -> None:
        self._tools, self._peaks = {tool.vendor.id: tool for tool in found[0]}, found[1]
        self.sync()

    def shape(self) -> object:
        tool = self._tools.get(self._service)
        accounts = tool and [(each.name, each.folder, each.log_folders) for each in tool.sources]
        return self._service, accounts, self.hub.settings.hide_names

    def _choose(self, service: str) -> None:
        self._service = service
        QTimer.singleShot(0, self, self.sync)  # after an arrow key has moved the focus

    def build(self) -> Iterator[Item]:
        services = Segments(_("Service"), {name: VENDORS[name].name for name in PAIRED}, self._service)
        services.chosen.connect(self._choose)
        yield row(services, None)
        if (tool := self._tools.get(self._service)) is None:
            return
        vendor, key = tool.vendor, ("services", self._service)
        polling = _("Sends {product}'s stored sign-in to {host}, an unofficial endpoint.")
        if vendor.needs_consent:
            polling += " " + _(
                "{company}'s terms restrict other software's use of this sign-in, and a breach can end the account."
            )
        polling = polling.format(product=vendor.product, host=tool.api_host, company=vendor.company)
        lines = [self.switch(_("Show {service}").format(service=vendor.name), (*key, "enabled"))]
        if tool.accounts:
            pin = Choice(_("Window in the bar"))
            self.keep(lambda: pin.offer(self._windows()))
            lines.append(self.switch(_("Poll for limits"), (*key, "live"), polling, unset=not vendor.needs_consent))
            lines.append(self.choice(_("Window in the bar"), (*key, "pin"), pin))
        if tool.accounts and tool.client_version:
            name = _("Client version")
            version = self.field(name, (*key, "client_version"), lambda text: text or None, str, tool.client_version)
            lines.append(line(name, version, note=_("It decides which pools come back.")))
        yield group(*lines)
        yield from map(self._account, tool.accounts)
        if tool.accounts:
            yield self._new_account(tool)
        if tool.accounts and vendor.has_estimate:
            note = _("For every service: a new peak raises the baselines, unless there is a live figure.")
            yield group(self.switch(_("Calibrate automatically"), ("auto_calibrate",), note))

    def _windows(self) -> list[tuple[str, str]]:
        statuses: list[Status] = self.hub.overview.statuses if self.hub.overview else []
        gauges = [gauge for each in statuses if each.account.vendor.id == self._service for gauge in each.gauges]
        names = {gauge.label: window_name(gauge.window) for gauge in gauges}
        pinned = self.hub.settings.service(self._service).pin
        return list({pinned: plain(pinned), "": _("Automatic"), **names}.items())

    def _folder(self, path: str) -> Elided:
        shown = _("Folder hidden") if self.hub.settings.hide_names else plain(self.hub.host.shorten(path))
        return Elided(shown, theme.colours().muted)

    def _account(self, account: Account) -> Card:
        is_default, logs = account.name == DEFAULT_ACCOUNT, settings_key(account, "log_folders")
        name = _("Default account") if is_default else shown_account(account, self.hub.settings.hide_names).name
        heading = row(title(plain(name)), self._folder(account.folder), None)
        heading.addStrut(theme.CONTROL)
        if not is_default:
            add(heading, Link(_("Remove"), lambda: self.change({logs[:-1]: None}), theme.colours().danger))

        def without(folder: str) -> None:
            for key in (logs, ("services", account.vendor.id, "log_folders")):  # a renamed account keeps the default's
                kept = [each for each in self.value(key) if os.path.realpath(self.hub.host.expand(each)) != folder]
                if len(kept) < len(self.value(key)):
                    self.change({key: kept or None})
                    return

        def adding() -> None:
            self._pick_folder(lambda folder: self.change({logs: [*dict.fromkeys([*self.value(logs), folder])]}))

        note = _("Such as a synced copy from a server. A log seen twice counts once.")
        folders = column(line(_("Extra log folders"), Button(_("Add…"), adding), note=note), gap=2)
        tool = self._tools[self._service]
        for folder in tool.sources[tool.accounts.index(account)].log_folders:
            add(folders, row(self._folder(folder), None, Link(_("Remove"), partial(without, folder))))
        return group(heading, folders, *([self._baselines(account)] if account.vendor.has_estimate else []))

    def _baselines(self, account: Account) -> Item:
        def field(name: str, setting: str) -> QHBoxLayout:
            def write(tokens: int | None) -> str:
                return formats.number(tokens) if tokens else ""

            control = self.field(name, settings_key(account, setting), typed.tokens, write, _("none"), 120)
            return row(Label(name, theme.colours().muted), control, gap=6)

        found, zone = Note(), self.hub.host.zone
        self.keep(lambda: found.say("\n".join(peak_lines(self._peaks[account.id], zone))))
        button = Button(_("Calibrate"), lambda: self.hub.act(partial(calibrate, accounts=[account]), self.said.emit))
        return column(
            line(_("Baselines"), note=_("The weighted tokens that count as 100% when there is no official figure.")),
            row(field(_("5 hours"), "baseline_5h"), field(_("Week"), "baseline_week"), None, button, gap=theme.GAP),
            found,
            gap=6,
        )

    def _new_account(self, tool: setup.Tool) -> Card:
        name, folder = entry(_("Name"), _("Name"), 110), entry(_("Config folder"), _("Config folder"))

        def create() -> None:
            chosen, path = name.text().strip(), folder.text().strip().strip("\"'")
            if not chosen or chosen in (DEFAULT_ACCOUNT, *(each.name for each in tool.accounts)):
                self.said.emit(_("Give the account a name that no other has."))
            elif not (path and os.path.isdir(self.hub.host.expand(path))):
                self.said.emit(_("Choose the folder in which {product} keeps that account.").format(product=product))
            elif os.path.realpath(self.hub.host.expand(path)) in (each.folder for each in tool.accounts):
                self.said.emit(_("An account above has that folder already."))
            else:
                self.change({("services", tool.vendor.id, "accounts", chosen, "folder"): path})

        product = tool.vendor.product
        folder.returnPressed.connect(create)
        browse = Button(_("Choose…"), lambda: self._pick_folder(folder.setText))
        note = _("An account is a config folder of {product}'s, with its own sign-in and logs.").format(product=product)
        return Card(line(_("Another account"), note=note), row(name, folder, browse, Button(_("Add"), create)))

    def _pick_folder(self, then: Callable[[str], object]) -> None:
        host = self.hub.host
        dialog = QFileDialog(self, directory=host.home, fileMode=QFileDialog.FileMode.Directory)
        dialog.setFilter(dialog.filter() | QDir.Filter.Hidden)
        dialog.fileSelected.connect(lambda path: then(host.shorten(os.path.normpath(path))))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
