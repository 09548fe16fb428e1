"""What each flag of the installer does, in an order that leaves the old app working when a step fails."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import files
from places import Failure, Places
from running import Runner
from without_qt import install_without_qt

from aiusagebar.system.autostart import registration_for
from aiusagebar.system.autostart.base import LaunchError, under_sudo
from aiusagebar.system.autostart.environment import SavedEnvironment

CHECKOUT = Path(__file__).resolve().parents[1]


def warn(message: str) -> None:
    print(message, file=sys.stderr)


class Installer:
    def __init__(self, places: Places, build: Callable[[], Path]) -> None:
        self._places, self._build = places, build
        self._registration = registration_for(places.platform, str(places.home), places.environ, places.tools_dir)
        self._runner = Runner(places, self._registration)

    def run(self, options: Namespace) -> int:
        try:
            self._run(options)
        except Failure as failure:
            warn(str(failure))
        except LaunchError as error:
            warn(f"macOS refused ({error}). Check that AIUsageBar is allowed in System Settings, under Login Items.")
        except OSError as error:
            warn(f"Could not change {error.filename} ({error.strerror}). Check its permissions and the free space.")
        else:
            return 0
        return 1

    def _run(self, options: Namespace) -> None:
        if under_sudo(self._places.environ):
            raise Failure("Under sudo this would install for root, and you would see nothing. Run it without sudo.")
        if (registered := self._registration.read()) and registered.dangling:
            warn(
                f"Warning: {registered.program} is registered to start at login, but no longer exists. "
                "--register mends that, and --unregister removes it."
            )
        if options.uninstall:
            self._uninstall()
            return
        if options.unregister:
            self._unregister()
        if options.no_qt:
            self._install_without_qt()
        elif options.install or options.register:
            self._places.refuse_if_redirected()
            self._install(self._build(), options.register, options.launch)
        elif options.launch:
            self._launch()
        elif not options.unregister:
            self._build()
            print("To install it and start it at login, run this again with --register.")

    def _install(self, built: Path, register: bool, launch: bool) -> None:
        target = self._places.target()
        with files.staged(built, target) as copy:
            self._runner.usagectl(copy, "--version")
            self._registration.unload()  # first: launchd would count a killed app as a crash, and start it again
            was_running = False
            try:
                was_running = self._runner.quit(copy)
                files.swap(copy, target)
            except (Failure, OSError):
                if target.exists() and (was_running or self._is_registered(target)):
                    self._runner.start(target, self._is_registered(target), needed=False)
                raise
        print(f"Installed {target}.")
        try:
            for note in files.add_entries(self._places, target):
                print(note)
        except OSError as error:  # the app works without them, so it is still started
            warn(f"Warning: could not write {error.filename} ({error.strerror}).")

        registered, started = self._registration.read(), False
        if register or (registered and registered.dangling and not registered.switched_off):
            # By the app's own code, which also saves the folders and the proxy, and records the setting.
            started = json.loads(self._runner.usagectl(target, "autostart", "on", "--json"))["started"]
            print(f"Registered to start at login: {self._registration.place}")
            if not self._is_registered(target):
                warn("But it is switched off. Allow AIUsageBar in System Settings, under Login Items.")
        elif registered and not registered.switched_off and not self._is_registered(target):
            warn(f"Another copy starts at login ({registered.program}). --register changes that to this one.")
            started = self._registration.load()
        if started:
            print("Started.")
        elif launch or was_running or self._is_registered(target):
            self._runner.start(target, self._is_registered(target), needed=launch and not self._is_registered(target))

    def _install_without_qt(self) -> None:
        self._places.refuse_if_redirected()
        install_without_qt(CHECKOUT, self._places.without_qt)
        print(f"Installed {self._places.without_qt}.")
        print(files.link_usagectl(self._places, self._places.usagectl_without_qt))

    def _launch(self) -> None:
        if not (installed := self._places.installed()):
            raise Failure("AIUsageBar is not installed. Run this again with --install --launch.")
        self._runner.quit(installed[0])  # a copy that was started by hand would keep the new one from starting
        self._runner.start(installed[0], self._is_registered(installed[0]), needed=True)

    def _unregister(self) -> dict[str, str]:
        """Turns off start at login, and returns the app's folders if its usagectl could report them."""
        was_registered, folders = self._registration.read() is not None, {}
        for bundle in self._places.installed()[:1]:
            try:  # the setting must follow, or the app would register itself again
                folders = json.loads(self._runner.usagectl(bundle, "autostart", "off", "--json"))["folders"]
            except Failure as failure:
                warn(f"Warning: {failure}")
        self._registration.remove()  # also when the app is gone or broken
        self._registration.unload()
        SavedEnvironment(self._places.platform, str(self._places.home)).remove()
        print("AIUsageBar no longer starts at login." if was_registered else "AIUsageBar was not registered.")
        return folders

    def _disconnect(self, installed: list[Path]) -> None:
        programs = [
            *(self._places.program(bundle, "usagectl") for bundle in installed),
            self._places.usagectl_without_qt,
        ]
        reason = None
        for program in filter(Path.exists, programs):
            try:
                for file in self._runner.disconnect(program):
                    print(f"Took the status line and hooks out of {file}.")
                return
            except Failure as failure:  # a copy may be broken, or too old to know the command
                reason = str(failure).splitlines()[-1]
        if reason:
            warn(f"Warning: {reason}\nAny hooks that are left do nothing. docs/connect.md says how to remove them.")

    def _uninstall(self) -> None:
        folders, installed = self._unregister(), self._places.installed()
        self._disconnect(installed)
        files.remove_entries(self._places)
        for bundle in installed:
            try:
                self._runner.quit(bundle)
            except Failure as failure:
                warn(f"Warning: {failure}")
            files.remove_bundle(bundle)
            print(f"Removed {bundle}.")
        if self._places.without_qt.exists():
            files.remove_bundle(self._places.without_qt)
            print(f"Removed {self._places.without_qt}.")
        elif not installed:
            print("AIUsageBar was not installed.")
        print("Your history and settings are kept" + (":" if folders else "; docs/install.md says where."))
        for name, folder in folders.items():
            print(f"  {name:<10}{folder}")

    def _is_registered(self, bundle: Path) -> bool:
        registered = self._registration.read()
        if registered is None or registered.switched_off:
            return False
        return os.path.realpath(registered.program) == os.path.realpath(self._places.program(bundle))
