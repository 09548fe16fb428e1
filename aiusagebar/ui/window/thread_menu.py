"""The menu of a thread's row: go to it, hold, release or stop it, and copy its id."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QWidget

from aiusagebar.model.control import Action, InterventionKind
from aiusagebar.monitor.agents import Facts
from aiusagebar.monitor.control import Target
from aiusagebar.monitor.core import VENDORS
from aiusagebar.monitor.steering import OrderRoute
from aiusagebar.text.control import action_name
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain
from aiusagebar.ui import steering
from aiusagebar.ui.hub import Hub


class ThreadMenu(QMenu):
    def __init__(
        self, hub: Hub, target: Target, facts: Facts, route: OrderRoute, can_go_on: bool, parent: QWidget
    ) -> None:
        """Builds the menu. `can_go_on` is False for a thread that will make no more tool calls."""
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        product, done = VENDORS[target.tool].product, facts.intervention
        is_controlled = bool(facts.order or done)
        is_stopped = facts.order is Action.STOP or (done is not None and done.step is not InterventionKind.HELD)
        self._add(_("Go to its terminal"), partial(steering.go_to, hub, target.session))
        self.addSeparator()
        if is_controlled:
            self._add(_("Release"), partial(steering.release, hub, target))
        if not route.has_hooks:
            self.addAction(_("{product} cannot be held or stopped").format(product=product)).setEnabled(False)
        elif not (route.connection or route.is_forwarded):
            self.addAction(_("It runs elsewhere")).setEnabled(False)
        elif route.connection and not route.is_connected:
            words = _("Connect {product} to hold or stop…").format(product=product)
            self._add(words, partial(steering.offer_to_connect, hub, route))
        else:
            if not is_controlled:
                self._add(action_name(Action.HOLD), partial(steering.order, hub, target, Action.HOLD), can_go_on)
            words = action_name(Action.STOP) if route.can_stop else _("{product} cannot stop a thread")
            is_possible = can_go_on and route.can_stop and not is_stopped
            self._add(words.format(product=product), partial(steering.order, hub, target, Action.STOP), is_possible)
        self.addSeparator()
        self._add(_("Copy id"), partial(QGuiApplication.clipboard().setText, plain(target.thread)))

    def _add(self, words: str, chosen: Callable[[], object], is_possible: bool = True) -> None:
        self.addAction(words, lambda: chosen()).setEnabled(is_possible)
