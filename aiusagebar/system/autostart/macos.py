"""macOS: a LaunchAgent."""

import contextlib
import os
import plistlib
import re
import subprocess
import time
from collections.abc import Sequence
from xml.parsers.expat import ExpatError

from aiusagebar.system.autostart.base import LaunchError, Registered, Registration

BUNDLE_ID = "io.github.aiusagebar"
PATIENCE_SECONDS = 30.0
_PAUSE_SECONDS = 0.2
_NOT_LOADED, _NO_SUCH_SERVICE = 3, 113
_NO_GUI_DOMAIN = (112, 125)  # with nobody at the desktop, launchctl gives either
_RETRYABLE = (5, 36, 37)  # the catch-all, and the two kinds of "in progress"
# Asked through osascript, since the installer has no PyObjC.
_LOGIN_ITEM_STATUS = (
    "ObjC.import('ServiceManagement');"
    "function run(paths) { return String($.SMAppService.statusForLegacyURL($.NSURL.fileURLWithPath(paths[0]))) }"
)
_REQUIRES_APPROVAL = "2"


def agent_plist(command: Sequence[str], log_dir: str) -> dict[str, object]:
    return {
        "Label": BUNDLE_ID,
        "ProgramArguments": list(command),  # not `open -a`, which exits at once: launchd would lose the app
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},  # back after a crash, but not after Quit
        "ProcessType": "Interactive",  # or launchd throttles CPU and disk
        "AssociatedBundleIdentifiers": [BUNDLE_ID],  # or Login Items shows a nameless entry
        "StandardOutPath": os.path.join(log_dir, "launchd.out.log"),
        "StandardErrorPath": os.path.join(log_dir, "launchd.err.log"),
    }


class LaunchAgent(Registration):
    def __init__(self, home: str, tools_dir: str) -> None:
        self.place = os.path.join(home, "Library", "LaunchAgents", f"{BUNDLE_ID}.plist")
        self._tool = os.path.join(tools_dir.removeprefix("/usr"), "launchctl")  # it lives in /bin
        self._osascript = os.path.join(tools_dir, "osascript")
        self._domain = f"gui/{os.getuid()}"
        self._service = f"{self._domain}/{BUNDLE_ID}"

    def read(self) -> Registered | None:
        try:
            with open(self.place, "rb") as file:
                program = str(plistlib.load(file)["ProgramArguments"][0])
        except (OSError, ValueError, ExpatError, LookupError, TypeError):
            return None  # launchd would make nothing of it either
        return Registered(program, self._is_switched_off())

    def write(self, command: Sequence[str], log_dir: str) -> None:
        from aiusagebar.system.files import create_private, replace_text

        plist = agent_plist(command, log_dir)
        text = plistlib.dumps(plist).decode()
        for key in ("StandardOutPath", "StandardErrorPath"):  # launchd would make them readable by all
            create_private(str(plist[key]))
        replace_text(self.place, text)
        with contextlib.suppress(LaunchError):  # a job that is still disabled reads as switched off
            self._launchctl("enable", self._service)

    def remove(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self.place)

    def load(self) -> bool:
        if self._launchctl("print", self._domain).returncode in _NO_GUI_DOMAIN:
            return False
        self.unload()  # launchd reads the plist only when it loads the job
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (done := self._launchctl("bootstrap", self._domain, self.place)).returncode in _RETRYABLE:
            if time.monotonic() > deadline:
                break
            time.sleep(_PAUSE_SECONDS)
        if not self._loaded():
            raise _launch_error(done)
        return True

    def unload(self) -> None:
        if not self._loaded():
            return
        done = self._launchctl("bootout", self._service)
        if done.returncode not in (0, _NOT_LOADED, _NO_SUCH_SERVICE, *_RETRYABLE):
            raise _launch_error(done)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._loaded():  # bootout returns before the job is gone
            if time.monotonic() > deadline:
                raise _launch_error(done)
            time.sleep(_PAUSE_SECONDS)

    def restart(self) -> bool:
        if not self._loaded():
            return self.load()
        if (done := self._launchctl("kickstart", "-k", self._service)).returncode:
            raise _launch_error(done)
        return True

    def _is_switched_off(self) -> bool:
        """Tells whether the job is disabled in launchd or off in Login Items. Both leave the plist in place."""
        try:
            disabled = self._launchctl("print-disabled", self._domain).stdout
            if re.search(rf'"{re.escape(BUNDLE_ID)}"\s*=>\s*(disabled|true)', disabled):
                return True
            status = _run(self._osascript, "-l", "JavaScript", "-e", _LOGIN_ITEM_STATUS, self.place).stdout
        except LaunchError:
            return False
        return status.strip() == _REQUIRES_APPROVAL

    def _loaded(self) -> bool:
        return self._launchctl("print", self._service).returncode == 0

    def _launchctl(self, *arguments: str) -> "subprocess.CompletedProcess[str]":
        return _run(self._tool, *arguments)


def _run(*command: str) -> "subprocess.CompletedProcess[str]":
    try:
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace", timeout=60
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise LaunchError(str(error)) from None


def _launch_error(done: "subprocess.CompletedProcess[str]") -> LaunchError:
    said = done.stderr.strip().partition("\n")[0]  # the next line suggests sudo, which would be wrong
    return LaunchError(f"launchctl {done.args[1]}: {said or (done.returncode or 'timeout')}")
