"""Runs the bundle's two executables."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from places import Failure, Places

from aiusagebar.system.autostart.base import Registration

# How long to wait after starting the app, to see whether it fails.
WATCH_SECONDS = 3.0


class Runner:
    def __init__(self, places: Places, registration: Registration) -> None:
        self._places, self._registration = places, registration

    def usagectl(self, bundle: Path, *arguments: str) -> str:
        return self._run(self._places.program(bundle, "usagectl"), *arguments)

    def disconnect(self, usagectl: Path) -> list[str]:
        """Takes the status line and hooks out of every tool's settings, and returns the files that changed."""
        changes = json.loads(self._run(usagectl, "disconnect", "--all", "--yes", "--json"))["connections"]
        return [change["file"] or change["tool"] for change in changes if change["applied"]]

    def quit(self, bundle: Path) -> bool:
        """Quits the running app, whichever copy it is, and returns whether one was running."""
        return bool(self._run(self._places.program(bundle), "--quit").strip())

    def start(self, bundle: Path, registered: bool, needed: bool) -> None:
        """Starts the app. If there is no desktop, it fails when the start is `needed`, and otherwise prints a note."""
        if self._start(bundle, registered):
            print("Started.")
            return
        message = "There is no desktop in this session, as over SSH. " + (
            "AIUsageBar starts at the next login." if registered else "Start AIUsageBar from the desktop."
        )
        if needed:
            raise Failure(message)
        print(message)

    def _start(self, bundle: Path, registered: bool) -> bool:
        places = self._places
        if places.platform == "darwin":
            if registered:
                return self._registration.restart()
            self._run(Path(places.tools_dir, "open"), str(bundle))
        elif places.platform == "win32" or any(map(places.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
            self._detach(places.program(bundle))
        else:
            return False
        return True

    def _detach(self, program: Path) -> None:
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP
        with tempfile.TemporaryFile() as said:
            app = subprocess.Popen(
                [program],
                cwd=self._places.home,
                env=self._places.environ,
                stdin=subprocess.DEVNULL,
                stdout=said,
                stderr=said,
                start_new_session=True,
                creationflags=flags,
            )
            try:
                app.wait(WATCH_SECONDS)
            except subprocess.TimeoutExpired:
                app.returncode = 0  # it is meant to outlive the installer
            if app.returncode:
                said.seek(0)
                raise Failure(f"AIUsageBar is installed, but did not start:\n{said.read().decode(errors='replace')}")

    def _run(self, program: Path, *arguments: str) -> str:
        try:
            done = subprocess.run(
                [program, *arguments],
                env=self._places.environ,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=180,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Failure(f"Could not run {program.name}: {error}") from None
        if done.returncode:
            raise Failure(f"{program.name} {' '.join(arguments)} failed ({done.returncode}). {done.stderr.strip()}")
        return done.stdout
