"""Where a session is, in words."""

from aiusagebar.model.live import Presence
from aiusagebar.system.host import Host
from aiusagebar.system.launch import quoted
from aiusagebar.system.terminals import TerminalLocation
from aiusagebar.text import formats
from aiusagebar.text.agents import short_id
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain


def focus_line(
    session: str, presence: Presence, folder: str | None, shown: TerminalLocation, host: Host, hide: bool
) -> str:
    pane = shown.pane
    if presence.is_gone:
        words = _("{id} has ended. To go on with it: usagectl resume {id}")
    elif pane and pane.is_attached:
        words = _("{id} is in the tmux pane {pane}, which is now selected.")
    elif pane:
        words = _("{id} is in the tmux pane {pane}, which no terminal shows. To see it: {command}")
    elif shown.is_raised:
        words = _("{id} is in the terminal {device}, whose window is now in front.")
    elif shown.device:
        words = _("{id} is in the terminal {device}, in {folder}. Its window cannot be raised from here.")
    elif presence is Presence.ALIVE:
        words = _("{id} is running in {folder}, but its terminal cannot be found.")
    else:
        words = _("{id} last ran in {folder}. If it has ended: usagectl resume {id}")
    return words.format(
        id=short_id(session),
        pane=pane and plain(pane.id if hide else pane.label),
        command=pane and f"tmux -S {'…' if hide else quoted(pane.socket)} attach -t {pane.id}",
        device=plain(shown.device or formats.UNKNOWN),
        folder=plain(host.shorten(folder)) if folder else formats.UNKNOWN,
    )
