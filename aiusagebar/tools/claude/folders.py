"""Finds the folders in which other programs that embed Claude Code keep its logs."""

import glob
import os

from aiusagebar.system.host import Host


def embedded_log_roots(host: Host) -> list[str]:
    """Returns the log folders of Claude Desktop's agent sessions, and of Xcode."""
    roots = []
    for desktop in _desktop_folders(host):
        for sessions in ("local-agent-mode-sessions", "claude-code-sessions"):
            if os.path.isdir(folder := os.path.join(desktop, sessions)):
                for depth in range(1, 5):  # not **, which would walk the sessions' whole work trees
                    roots += glob.glob(os.path.join(glob.escape(folder), *"*" * depth, ".claude", "projects"))
    xcode = os.path.join(host.home, "Library", "Developer", "Xcode", "CodingAssistant", "ClaudeAgentConfig", "projects")
    return [*roots, xcode] if host.platform == "darwin" and os.path.isdir(xcode) else roots


def _desktop_folders(host: Host) -> list[str]:
    def folder(variable: str, *default: str) -> str:
        return host.environ.get(variable) or os.path.join(host.home, *default)

    if host.platform == "darwin":
        return [os.path.join(host.home, "Library", "Application Support", "Claude")]
    if host.platform != "win32":
        return [os.path.join(folder("XDG_CONFIG_HOME", ".config"), "Claude")]
    local = glob.escape(folder("LOCALAPPDATA", "AppData", "Local"))
    packaged = glob.glob(os.path.join(local, "Packages", "Claude_*", "LocalCache", "Roaming", "Claude"))
    return [os.path.join(folder("APPDATA", "AppData", "Roaming"), "Claude"), *packaged]
