"""Which accounts the bar shows, and in which order."""

from collections.abc import Sequence
from functools import partial

from aiusagebar.model.limits import Status
from aiusagebar.monitor.bar import choose_for_bar
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.settings.form import Page, line
from aiusagebar.ui.widgets.controls import Button, Switch
from aiusagebar.ui.widgets.labels import Elided, tip
from aiusagebar.ui.widgets.layout import Item, add, column, row


def bar_accounts(page: Page, statuses: Sequence[Status]) -> Item:
    """Makes a row for each account. `statuses` has those of the bar first, in its order."""
    shown = [each.account.id for each in statuses if each.bar_place is not None]

    def choose(accounts: list[int]) -> None:
        page.hub.act(partial(choose_for_bar, chosen=accounts), page.said.emit)

    def mover(account: int, arrow: str, step: int, name: str) -> Button:
        others, place = [each for each in shown if each != account], shown.index(account) + step
        button = Button(arrow, partial(choose, [*others[:place], account, *others[place:]]))
        button.setEnabled(0 <= place < len(shown))
        button.setAccessibleName(name)
        button.setToolTip(tip(name))
        return button

    rows = column(line(_("Accounts in the bar"), note=_("The others still have their gauges and alerts.")), gap=3)
    for status in statuses:
        account, title = status.account.id, plain(status.account.title)
        switch = Switch(_("Show {account} in the bar").format(account=title))
        switch.setChecked(account in shown)
        switch.setEnabled(shown != [account])
        toggled = [each for each in shown if each != account] if account in shown else [*shown, account]
        switch.clicked.connect(lambda _checked, toggled=toggled: choose(toggled))
        box = row(Elided(title, None if account in shown else theme.colours().muted), None, gap=4)
        box.addStrut(theme.CONTROL)
        if account in shown and len(shown) > 1:
            add(box, mover(account, "↑", -1, _("Move {account} up").format(account=title)))
            add(box, mover(account, "↓", 1, _("Move {account} down").format(account=title)), 8)
        add(rows, add(box, switch))
    return rows
