"""The cards of the Services page: each account's folders and baselines, and the form for another."""

import os
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QDir
from PySide6.QtWidgets import QFileDialog, QHBoxLayout

from aiusagebar.analysis.blocks import Peaks
from aiusagebar.model.accounts import DEFAULT_ACCOUNT, Account
from aiusagebar.model.sources import Source
from aiusagebar.monitor import setup
from aiusagebar.monitor.accounts import settings_key
from aiusagebar.monitor.baselines import calibrate
from aiusagebar.monitor.names import shown_account
from aiusagebar.settings.schema import KeyPath
from aiusagebar.text import formats
from aiusagebar.text.language import _
from aiusagebar.text.limits import peak_lines
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.settings import typed
from aiusagebar.ui.settings.form import Page, entry, group, line
from aiusagebar.ui.widgets.controls import Button, Link
from aiusagebar.ui.widgets.labels import Elided, Label, Note
from aiusagebar.ui.widgets.layout import Card, Item, add, column, row, title


class AccountCards:
    def __init__(self, page: Page, peaks_of: Callable[[Account], Peaks]) -> None:
        self._page, self._peaks_of = page, peaks_of

    def _folder(self, path: str) -> Elided:
        shown = _("Folder hidden") if self._page.hub.settings.hide_names else plain(self._page.hub.host.shorten(path))
        return Elided(shown, theme.colours().muted)

    def account(self, account: Account, source: Source) -> Card:
        hub, table = self._page.hub, settings_key(account, "")[:-1]
        is_default = account.name == DEFAULT_ACCOUNT
        name = _("Default account") if is_default else shown_account(account, hub.settings.hide_names).name
        heading = self._heading(name, account.folder)
        if not is_default:
            add(heading, Link(_("Remove"), lambda: self._page.change({table: None}), theme.colours().danger))
        baselines = [self._baselines(account)] if account.vendor.has_estimate else []
        return group(heading, self._log_folders(table, source), *baselines)

    def source(self, source: Source) -> Card:
        """Makes the card for a tool that has logs but no account."""
        table = ("services", source.tool.id, *(() if source.name == DEFAULT_ACCOUNT else ("accounts", source.name)))
        return group(self._heading(source.tool.product, source.folder), self._log_folders(table, source))

    def _heading(self, name: str, folder: str) -> QHBoxLayout:
        heading = row(title(plain(name)), self._folder(folder), None)
        heading.addStrut(theme.CONTROL)
        return heading

    def _log_folders(self, table: KeyPath, source: Source) -> Item:
        page, logs = self._page, (*table, "log_folders")

        def without(folder: str) -> None:
            for key in (logs, ("services", source.tool.id, "log_folders")):  # a renamed account keeps the default's
                kept = [each for each in page.value(key) if os.path.realpath(page.hub.host.expand(each)) != folder]
                if len(kept) < len(page.value(key)):
                    page.change({key: kept or None})
                    return

        def adding() -> None:
            self._pick_folder(lambda folder: page.change({logs: [*dict.fromkeys([*page.value(logs), folder])]}))

        note = _("Such as a synced copy from a server. A log seen twice counts once.")
        folders = column(line(_("Extra log folders"), Button(_("Add…"), adding), note=note), gap=2)
        for folder in source.log_folders:
            add(folders, row(self._folder(folder), None, Link(_("Remove"), partial(without, folder))))
        return folders

    def _baselines(self, account: Account) -> Item:
        def field(name: str, setting: str) -> QHBoxLayout:
            def write(tokens: int | None) -> str:
                return formats.number(tokens) if tokens else ""

            control = self._page.field(name, settings_key(account, setting), typed.tokens, write, _("none"), 120)
            return row(Label(name, theme.colours().muted), control, gap=6)

        found, zone = Note(), self._page.hub.host.zone
        self._page.keep(lambda: found.say("\n".join(peak_lines(self._peaks_of(account), zone))))
        button = Button(
            _("Calibrate"), lambda: self._page.hub.act(partial(calibrate, accounts=[account]), self._page.said.emit)
        )
        return column(
            line(_("Baselines"), note=_("The weighted tokens that count as 100% when there is no official figure.")),
            row(field(_("5 hours"), "baseline_5h"), field(_("Week"), "baseline_week"), None, button, gap=theme.GAP),
            found,
            gap=6,
        )

    def new_account(self, tool: setup.Tool) -> Card:
        name, folder = entry(_("Name"), _("Name"), 110), entry(_("Config folder"), _("Config folder"))

        def create() -> None:
            chosen, path = name.text().strip(), folder.text().strip().strip("\"'")
            if not chosen or chosen in (DEFAULT_ACCOUNT, *(each.name for each in tool.accounts)):
                self._page.said.emit(_("Give the account a name that no other has."))
            elif not (path and os.path.isdir(self._page.hub.host.expand(path))):
                self._page.said.emit(
                    _("Choose the folder in which {product} keeps that account.").format(product=product)
                )
            elif os.path.realpath(self._page.hub.host.expand(path)) in (each.folder for each in tool.accounts):
                self._page.said.emit(_("An account above has that folder already."))
            else:
                self._page.change({("services", tool.vendor.id, "accounts", chosen, "folder"): path})

        product = tool.vendor.product
        folder.returnPressed.connect(create)
        browse = Button(_("Choose…"), lambda: self._pick_folder(folder.setText))
        note = _("An account is a config folder of {product}'s, with its own sign-in and logs.").format(product=product)
        return Card(line(_("Another account"), note=note), row(name, folder, browse, Button(_("Add"), create)))

    def _pick_folder(self, then: Callable[[str], object]) -> None:
        host = self._page.hub.host
        dialog = QFileDialog(self._page, directory=host.home, fileMode=QFileDialog.FileMode.Directory)
        dialog.setFilter(dialog.filter() | QDir.Filter.Hidden)
        dialog.fileSelected.connect(lambda path: then(host.shorten(os.path.normpath(path))))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
