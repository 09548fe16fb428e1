"""The shell's folders and proxy, saved for an app that is started without a shell."""

import contextlib
import json
import os
from collections.abc import Iterable, Mapping

from aiusagebar.system.autostart.base import APP_EXECUTABLE

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_SAVED = (
    *_PROXIES, *map(str.lower, _PROXIES), "SSL_CERT_FILE", "SSL_CERT_DIR",
    "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME",
)  # fmt: skip
_SAVED_ENDINGS = ("_CA_CERTS", "_CA_CERTIFICATE")  # the tools' own variables for extra certificate authorities
_FOLDERS = {"darwin": ("Library", "Application Support", APP_EXECUTABLE), "win32": ("AppData", "Local", APP_EXECUTABLE)}


class SavedEnvironment:
    """In a file of the user's alone, not in the registration: a proxy's address can hold a password."""

    def __init__(self, platform: str, home: str, folder_variables: Iterable[str] = ()) -> None:
        # Not where the XDG variables say, since they are among what is saved.
        self.path = os.path.join(home, *_FOLDERS.get(platform, (".config", APP_EXECUTABLE.lower())), "environment.json")
        self._names = (*folder_variables, *_SAVED)

    def among(self, environ: Mapping[str, str]) -> dict[str, str]:
        # An empty value is kept: for some variables it differs from none.
        return {name: value for name, value in environ.items() if name in self._names or name.endswith(_SAVED_ENDINGS)}

    def read(self) -> dict[str, str]:
        try:
            with open(self.path, "rb") as file:
                content = json.load(file)
        except (OSError, ValueError, RecursionError):
            return {}
        saved = self.among(content) if isinstance(content, dict) else {}
        return {name: value for name, value in saved.items() if isinstance(value, str) and "\0" not in value}

    def write(self, environ: Mapping[str, str]) -> None:
        from aiusagebar.system.files import replace_text

        replace_text(self.path, json.dumps(self.among(environ), indent=2) + "\n")

    def remove(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self.path)
