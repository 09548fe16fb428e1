#!/usr/bin/env python3
"""Build AIUsageBar, install it for this user and start it at login. With no flag, it only builds."""

import argparse
import io
import os
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
FLAGS = {
    "--install": "build, then put the app in place",
    "--register": "install, start the app at login, and start it now",
    "--no-qt": "install only usagectl, without the app and Qt; builds nothing",
    "--launch": "start or restart the installed app",
    "--unregister": "no longer start it at login; builds nothing",
    "--uninstall": "disconnect the tools, unregister and remove the app; history and settings are kept",
}


def parse(arguments: "list[str]") -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    for flag, about in FLAGS.items():
        parser.add_argument(flag, action="store_true", help=about)
    options = parser.parse_args(arguments)
    if options.register and options.unregister:
        parser.error("--register and --unregister contradict each other")
    if options.uninstall and (options.install or options.register or options.launch):
        parser.error("--uninstall cannot go with --install, --register or --launch")
    if options.no_qt and (options.register or options.launch or options.unregister or options.uninstall):
        parser.error("--no-qt installs only usagectl, and cannot go with any other flag but --install")
    return options


def main() -> int:
    options = parse(sys.argv[1:])
    # This file keeps to old syntax so as to get this far: macOS comes with Python 3.9.
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(
            "AIUsageBar needs Python 3.11 or later. Install one, then run this with it, as python3.11 or the like."
        )
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace", line_buffering=True)
    sys.path.insert(1, str(CHECKOUT))
    from bundling import build
    from places import Places
    from steps import Installer

    places = Places(sys.platform, Path.home(), os.environ)
    try:
        return Installer(places, lambda: build(CHECKOUT, places)).run(options)
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
