"""Runs the bundle's most frequent commands before PyInstaller's own run-time hooks, and then exits.

Those hooks load inspect, zipfile and multiprocessing, which take long and which these commands never use.
"""

import sys

if sys.argv[1:2] in (["statusline"], ["hook"], ["--version"], ["--help"]):
    from outside import restore_environment

    restore_environment()
    from aiusagebar.cli.main import main

    main()
