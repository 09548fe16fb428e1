"""Where Cursor's editor and its CLI keep their sign-ins."""

import os

from aiusagebar.system.host import Host

EDITOR, KEYCHAIN = "editor", "keychain"


def _settings_folder(host: Host) -> str:
    if host.platform == "win32":
        return host.expand(host.environ.get("APPDATA") or os.path.join("AppData", "Roaming"))
    return host.expand(host.environ.get("XDG_CONFIG_HOME") or ".config")


def editor_database(host: Host) -> str:
    folder = host.expand("Library/Application Support") if host.platform == "darwin" else _settings_folder(host)
    return os.path.join(folder, "Cursor", "User", "globalStorage", "state.vscdb")


def cli_file(host: Host) -> str:
    if host.platform == "darwin":
        return os.path.join(host.home, ".cursor", "auth.json")
    return os.path.join(_settings_folder(host), "Cursor" if host.platform == "win32" else "cursor", "auth.json")


def cli_settings(host: Host) -> str:
    """This file shows that the CLI is installed, where its sign-in is in the keychain."""
    return os.path.join(host.home, ".cursor", "cli-config.json")
