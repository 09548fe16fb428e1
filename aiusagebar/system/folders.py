"""Where our own files go."""

import os
import sys

APP_NAME = "AIUsageBar"
SETTINGS_NAME = "settings.toml"


def own_folders() -> tuple[str, str, str]:
    """Returns the folders for data, settings and logs.

    They are those that platformdirs gives. It takes longer to load than Python takes to start, so it is asked only
    where the answer is not plain to see.
    """
    home = os.environ.get("HOME", "")
    if sys.platform not in ("linux", "darwin") or not os.path.isabs(home):
        from platformdirs import PlatformDirs

        dirs = PlatformDirs(APP_NAME.lower() if sys.platform == "linux" else APP_NAME, appauthor=False)
        return dirs.user_data_dir, dirs.user_config_dir, dirs.user_log_dir

    def base(variable: str, usual: str) -> str:
        given = os.environ.get(variable, "")
        return given if os.path.isabs(given) else os.path.expanduser(usual)

    if sys.platform == "darwin":
        support = "~/Library/Application Support"
        return (
            os.path.join(base("XDG_DATA_HOME", support), APP_NAME),
            os.path.join(base("XDG_CONFIG_HOME", support), APP_NAME),
            os.path.expanduser(f"~/Library/Logs/{APP_NAME}"),
        )
    return (
        os.path.join(base("XDG_DATA_HOME", "~/.local/share"), APP_NAME.lower()),
        os.path.join(base("XDG_CONFIG_HOME", "~/.config"), APP_NAME.lower()),
        os.path.join(base("XDG_STATE_HOME", "~/.local/state"), APP_NAME.lower(), "log"),
    )
