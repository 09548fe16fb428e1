"""Runs usagectl with a made-up home's folders and clock, which it reads from the file in its first argument."""

import gc
import os
import pickle
import sys
from pathlib import Path

from aiusagebar.cli.main import run
from aiusagebar.system.host import Host

if __name__ == "__main__":
    gc.set_threshold(200_000)  # as the real entry point does
    home, folders, now, *rest = pickle.loads(Path(sys.argv[1]).read_bytes())
    status = run(sys.argv[2:], Host(home, os.environ, *folders, lambda: now, *rest))
    gc.freeze()
    sys.exit(status)
