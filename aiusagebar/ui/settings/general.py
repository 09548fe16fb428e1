"""The bar's form, language, polling and upkeep."""

from collections.abc import Iterator

from aiusagebar.model.limits import Status
from aiusagebar.monitor.bar import in_order
from aiusagebar.text.language import LANGUAGES, _
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.settings.bar_accounts import bar_accounts
from aiusagebar.ui.settings.form import Page, group, line
from aiusagebar.ui.settings.login import LoginSwitch
from aiusagebar.ui.tray.content import content_of
from aiusagebar.ui.widgets.controls import Button, Choice, Segments
from aiusagebar.ui.widgets.labels import Elided, Note
from aiusagebar.ui.widgets.layout import Item


class GeneralPage(Page):
    def shape(self) -> object:
        return self.hub.settings.hide_names, [(each.account.title, each.bar_place) for each in self._statuses()]

    def _statuses(self) -> list[Status]:
        return in_order(self.hub.overview.statuses) if self.hub.overview else []

    def build(self) -> Iterator[Item]:
        hub, preview = self.hub, Elided(font=theme.font(theme.TITLE, bold=True))
        preview.setMaximumWidth(theme.DIALOG_WIDTH - 180)
        self.keep(lambda: preview.say(content_of(hub, hub.overview).line if hub.overview else ""))
        show, language, appearance = _("Show"), _("Language"), _("Appearance")
        bar = [
            line(_("The bar"), preview),
            self.choice(show, ("bar", "show"), Segments(show, {"used": _("Used"), "left": _("Left")})),
            self.switch(_("Compact"), ("bar", "compact")),
        ]
        if hub.host.platform == "darwin":
            bar.append(self.switch(_("Show as text"), ("bar", "native"), _("When off, the bar shows a square icon.")))
        yield group(*bar, *([bar_accounts(self, self._statuses())] if len(self._statuses()) > 1 else []))
        themes = {"system": _("System"), "light": _("Light"), "dark": _("Dark")}
        yield group(
            self.choice(language, ("language",), Choice(language, {"system": _("System"), **LANGUAGES}.items())),
            self.choice(appearance, ("theme",), Segments(appearance, themes)),
            self.switch(_("Hide names"), ("hide_names",), _("Makes every view and export fit for a screenshot.")),
            line(_("Start at login"), LoginSwitch(hub, self.said.emit)),
        )
        rescan = _("Reads every log again. History whose logs are gone stays.")
        if hub.host.platform in ("darwin", "win32"):
            yield self._protected_folders()
        yield group(
            self.count(_("Minutes between polls"), ("poll_minutes",), 1, 1440),
            self.switch(_("Check for outages"), ("check_outages",), _("Asks the vendors' public status pages.")),
            line(_("Logs"), Button(_("Rescan all"), hub.rescan), note=rescan),
        )
        if not (hub.settings.hide_names or hub.demo):
            path = plain(hub.host.shorten(hub.host.settings_path))
            yield Note(_("Changes apply at once, and are kept in {path}.").format(path=path))

    def _protected_folders(self) -> Item:
        note = _(
            "Lets repos be looked up in Documents, Desktop, Downloads, cloud and network folders. "
            "The system may ask for your permission."
        )
        return group(self.switch(_("Look in protected folders"), ("look_in_protected_folders",), note))
