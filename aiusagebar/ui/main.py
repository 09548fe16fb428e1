"""Starts the app."""

import argparse
import contextlib
import sys
from typing import TYPE_CHECKING, NoReturn

from aiusagebar import __version__
from aiusagebar.monitor import preflight
from aiusagebar.monitor.login import adopt_saved_environment
from aiusagebar.system.folders import APP_NAME
from aiusagebar.system.host import Host, this_host
from aiusagebar.text.language import _, terminal_languages, use_language

if TYPE_CHECKING:
    from aiusagebar.demo.stage import Demo


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="aiusagebar", description=_("Shows your limits in the menu bar or tray."))
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_argument("--demo", action="store_true", help=_("run on made-up data, with no sign-in and no network"))
    parser.add_argument("--quit", action="store_true", help=_("end the running app"))
    parser.add_argument("--screenshots", metavar="FOLDER", help=_("save a picture of each view there, and exit"))
    return parser.parse_args()


def main() -> NoReturn:
    adopt_saved_environment()
    host = this_host()
    use_language("system", terminal_languages(host.environ))
    options = _parse()
    if options.quit:
        sys.exit(_quit(host))
    if obstacle := preflight.check():
        sys.exit(obstacle)
    with contextlib.ExitStack() as stack:
        demo = None
        if options.demo:
            from aiusagebar.demo.stage import temporary_demo

            demo = stack.enter_context(temporary_demo(host))
        status = _run(demo.host if demo else host, demo, options.screenshots)
    sys.exit(status)


def _quit(host: Host) -> int | str:
    from aiusagebar.ui.instance import Instance

    instance = Instance(host)
    if instance.claim():
        instance.release()
    elif instance.end_other():
        print(_("AIUsageBar has quit."))  # this output tells the installer to restart the app
    else:
        return _("The running app did not end.")
    return 0


def _run(host: Host, demo: "Demo | None", screenshots: str | None) -> int | str:
    from PySide6.QtWidgets import QApplication

    from aiusagebar.ui import process
    from aiusagebar.ui.app import App
    from aiusagebar.ui.hub import Hub
    from aiusagebar.ui.instance import Instance

    process.trim_launchd_logs(host)
    instance = Instance(host)
    if not instance.claim():
        if screenshots:
            return _("The app is running. End it first with aiusagebar --quit.")
        instance.show_other()
        return 0  # or launchd would start it again and again
    process.prepare_environment(host)
    qt = QApplication([APP_NAME])
    qt.setDesktopFileName(APP_NAME.lower())
    process.start_log(host)
    hub = Hub(host, demo, qt)
    app = App(qt, hub)
    process.Signals(qt, hub.quit_wanted.emit)
    instance.show_wanted.connect(lambda: hub.tab_wanted.emit(""))
    instance.quit_wanted.connect(hub.quit_wanted)
    hub.quit_wanted.connect(lambda: qt.exit(0))  # quit() can be refused by a window
    instance.listen()
    if screenshots:
        from aiusagebar.ui.screenshots import Tour

        Tour(app, screenshots).finished.connect(qt.exit)
    process.calm_interpreter()
    hub.start()
    try:
        return qt.exec()
    finally:
        app.close()
        instance.release()
