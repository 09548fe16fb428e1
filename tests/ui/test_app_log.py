"""The app's log stays small and private."""

import subprocess
import sys
from pathlib import Path

WRITE_A_MEGABYTE = """
import logging
from aiusagebar.system.host import this_host
from aiusagebar.ui.process import start_log
start_log(this_host())
for _ in range(1000):
    logging.error("x" * 1000)
"""


def test_the_log_is_at_most_two_files_of_256_kib(home):
    subprocess.run([sys.executable, "-c", WRITE_A_MEGABYTE], env=home.environ, check=True)
    files = list(Path(home.host.log_dir).iterdir())
    assert [0 < file.stat().st_size <= 256 * 1024 for file in files] == [True, True]
    assert sys.platform == "win32" or {file.stat().st_mode & 0o077 for file in files} == {0}
