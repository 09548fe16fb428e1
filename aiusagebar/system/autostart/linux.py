"""Linux: an XDG autostart entry."""

import contextlib
import os
import re
from collections.abc import Mapping, Sequence

from aiusagebar.system.autostart.base import APP_EXECUTABLE, Registered, Registration

ENTRY_NAME = "aiusagebar.desktop"
_PACKAGED_ICON = os.path.join(os.path.dirname(os.path.dirname(os.path.dirname(__file__))), "icons", "aiusagebar.png")
_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}
_UNESCAPES = {escaped: character for character, escaped in _ESCAPES.items()} | {"\\s": " "}


def xdg_folder(home: str, environ: Mapping[str, str], variable: str, default: str) -> str:
    folder = environ.get(variable, "")
    return folder if os.path.isabs(folder) else os.path.join(home, default)


def desktop_entry(command: Sequence[str], icon: str) -> str:
    # The specification forbids = in the program's path, and GLib looks for the program before it undoes %%.
    words = ["/bin/sh", "-c", 'exec "$0" "$@"', *command] if re.search("[=%]", command[0]) else command
    keys = {
        "Type": "Application",
        "Name": APP_EXECUTABLE,
        "Comment": "Limits, tokens and activity of your coding agents",
        "Comment[ko]": "코딩 에이전트의 한도, 토큰, 활동",
        "Comment[ja]": "コーディングエージェントの上限、トークン、アクティビティ",
        "TryExec": command[0],
        "Exec": " ".join(map(_quoted, words)),
        "Icon": icon,
        "Terminal": "false",
        "Categories": "Utility;",
        "StartupWMClass": APP_EXECUTABLE,
    }
    escapes = str.maketrans(_ESCAPES)
    return "[Desktop Entry]\n" + "".join(f"{key}={value.translate(escapes)}\n" for key, value in keys.items())


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w./-]+", word, re.ASCII):
        return word
    return '"' + re.sub(r'["`$\\]', r"\\\g<0>", word).replace("%", "%%") + '"'


class AutostartEntry(Registration):
    def __init__(self, home: str, environ: Mapping[str, str]) -> None:
        self.place = os.path.join(xdg_folder(home, environ, "XDG_CONFIG_HOME", ".config"), "autostart", ENTRY_NAME)

    def read(self) -> Registered | None:
        try:
            with open(self.place, encoding="utf-8", errors="replace") as file:
                keys = dict(re.findall(r"^([\w-]+) *= *(.*)$", file.read(), re.MULTILINE))
        except OSError:
            return None
        program = re.sub(r"\\.", lambda found: _UNESCAPES.get(found[0], found[0]), keys.get("TryExec", ""))
        switched_off = keys.get("Hidden") == "true" or keys.get("X-GNOME-Autostart-enabled") == "false"
        return Registered(program, switched_off) if switched_off or "Exec" in keys else None

    def write(self, command: Sequence[str], log_dir: str) -> None:
        from aiusagebar.system.files import replace_text

        text = desktop_entry(command, _PACKAGED_ICON if os.path.exists(_PACKAGED_ICON) else "aiusagebar")
        text.encode()  # refuses a path that is not UTF-8 before any file is touched
        replace_text(self.place, text)

    def remove(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self.place)
