"""Each tool and service that the user has: whether it is shown and polled, and its accounts."""

from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QTimer

from aiusagebar.analysis.blocks import Peaks
from aiusagebar.model.limits import Status
from aiusagebar.model.offers import Offer
from aiusagebar.monitor import offers, setup
from aiusagebar.monitor.core import VENDORS, Monitor
from aiusagebar.text import offers as offer_words
from aiusagebar.text.language import _
from aiusagebar.text.limits import window_name
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.settings.account_cards import AccountCards
from aiusagebar.ui.settings.form import Page, group, line
from aiusagebar.ui.widgets.controls import Button, Choice, Link, Segments, Switch
from aiusagebar.ui.widgets.labels import Note
from aiusagebar.ui.widgets.layout import Item, row
from aiusagebar.ui.widgets.offers import offer_row

_MOST_SEGMENTS = 4
_Findings = tuple[list[setup.Tool], list[setup.ExtraVendor], dict[int, Peaks]]


def _look_around(monitor: Monitor) -> _Findings:
    return setup.tools(monitor), setup.extras(monitor), setup.peaks(monitor)


class ServicesPage(Page):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self._service = ""
        self._known: dict[str, setup.Tool | setup.ExtraVendor] = {}
        self._peaks: dict[int, Peaks] = {}
        self._cards = AccountCards(self, lambda account: self._peaks[account.id])

    def load(self) -> None:
        self.hub.ask(self, _look_around, self._take, self.said.emit, "tools")

    def _take(self, found: _Findings) -> None:
        tools, extras, self._peaks = found
        self._known = {each.vendor.id: each for each in tools} | {each.vendor.id: each for each in extras}
        self._service = self._service or next(iter(self._own() or self._known))
        self.sync()

    def _own(self) -> list[str]:
        """Returns the ids that were found here, or that the settings name."""
        return [name for name, each in self._known.items() if each.found or name in self.hub.settings.services]

    def _offers(self) -> list[Offer]:
        return self.hub.overview.offers if self.hub.overview else []

    def shape(self) -> object:
        chosen = self._known.get(self._service)
        sources = chosen and [(each.name, each.folder, each.log_folders) for each in chosen.sources]
        offer = chosen.offer if isinstance(chosen, setup.ExtraVendor) else None
        return self._service, self._own(), self._offers(), sources, offer, self.hub.settings.hide_names

    def _choose(self, service: str) -> None:
        self._service = service or self._service
        QTimer.singleShot(0, self, self.sync)  # after an arrow key has moved the focus

    def build(self) -> Iterator[Item]:
        if (chosen := self._known.get(self._service)) is None:
            return
        if self._offers():
            yield group(*map(self._offer, self._offers()))
        yield self._chooser()
        yield from self._tool(chosen) if isinstance(chosen, setup.Tool) else self._extra(chosen)

    def _offer(self, offer: Offer) -> Item:
        def answer(how: Callable[[Monitor, str], None]) -> None:
            self.hub.act(lambda monitor: how(monitor, offer.vendor.id), self.said.emit)

        decline = Link(_("No thanks"), partial(answer, offers.decline), theme.colours().muted)
        return offer_row(offer, decline, Button(_("Turn on"), partial(answer, offers.accept)))

    def _chooser(self) -> Item:
        """Makes the control that selects a service. Those that the user does not have go in a separate drop-down."""
        own = {name: VENDORS[name].name for name in self._known if name in (*self._own(), self._service)}
        choice = Segments(_("Service"), own) if len(own) <= _MOST_SEGMENTS else Choice(_("Service"), own.items())
        choice.set_value(self._service)
        choice.chosen.connect(self._choose)
        if not (rest := [(name, VENDORS[name].name) for name in self._known if name not in own]):
            return row(choice, None)
        others = Choice(_("Other tools and services"), [("", _("Others…")), *rest])
        others.chosen.connect(self._choose)
        return row(choice, None, others)

    def _shown(self) -> Item:
        words = _("Show {service}").format(service=VENDORS[self._service].name)
        return self.switch(words, ("services", self._service, "enabled"))

    def _pin(self) -> Item:
        pin = Choice(_("Window in the bar"))
        self.keep(lambda: pin.offer(self._windows()))
        return self.choice(_("Window in the bar"), ("services", self._service, "pin"), pin)

    def _extra(self, extra: setup.ExtraVendor) -> Iterator[Item]:
        lines = [self._shown()]
        if extra.is_service:
            lines += [self._key_polling(extra), *([self._pin()] if extra.offer else [])]
        yield group(*lines)
        yield from map(self._cards.source, extra.sources)
        if extra.tool and not extra.found and self.hub.settings.service(self._service).enabled:
            words = _("{product} was not found. It shows by itself once it has run.")
            yield Note(words.format(product=extra.tool.product))

    def _key_polling(self, extra: setup.ExtraVendor) -> Item:
        name, service = _("Poll for limits"), extra.vendor.id
        switch = Switch(name)

        def answer() -> None:
            self.hub.act(
                partial(offers.accept if switch.isChecked() else offers.decline, service=service), self.said.emit
            )

        switch.clicked.connect(answer)
        self.keep(lambda: switch.setChecked(bool(self.hub.settings.service(service).live)))
        if extra.offer is None:
            return line(name, switch, note=_("No key or sign-in for it was found on this machine."))
        return line(
            name, switch, note=f"{plain(offer_words.found_in(extra.offer))}\n{offer_words.what_is_sent(extra.offer)}"
        )

    def _tool(self, tool: setup.Tool) -> Iterator[Item]:
        vendor, key = tool.vendor, ("services", self._service)
        polling = _("Sends {product}'s stored sign-in to {host}, an unofficial endpoint.")
        if vendor.needs_consent:
            polling += " " + _(
                "{company}'s terms restrict other software's use of this sign-in, and a breach can end the account."
            )
        polling = polling.format(product=vendor.product, host=tool.api_host, company=vendor.company)
        lines = [self._shown()]
        if tool.accounts:
            lines.append(self.switch(_("Poll for limits"), (*key, "live"), polling, unset=not vendor.needs_consent))
            lines.append(self._pin())
        if tool.accounts and tool.client_version:
            name = _("Client version")
            version = self.field(name, (*key, "client_version"), lambda text: text or None, str, tool.client_version)
            lines.append(line(name, version, note=_("It decides which pools come back.")))
        yield group(*lines)
        yield from map(self._cards.account, tool.accounts, tool.sources)
        if tool.accounts:
            yield self._cards.new_account(tool)
        if tool.accounts and vendor.has_estimate:
            note = _("For every service: a new peak raises the baselines, unless there is a live figure.")
            yield group(self.switch(_("Calibrate automatically"), ("auto_calibrate",), note))

    def _windows(self) -> list[tuple[str, str]]:
        statuses: list[Status] = self.hub.overview.statuses if self.hub.overview else []
        gauges = [gauge for each in statuses if each.account.vendor.id == self._service for gauge in each.gauges]
        names = {gauge.label: window_name(gauge.window) for gauge in gauges}
        pinned = self.hub.settings.service(self._service).pin
        return list({pinned: plain(pinned), "": _("Automatic"), **names}.items())
