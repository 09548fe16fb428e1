"""Speed and weight, on made-up corpora of scale 1 and 10: tests/isolated python -m tests.benchmarks --ccusage PATH"""

import argparse
import tempfile
from pathlib import Path

from tests.benchmarks import (
    absent_tools,
    app,
    exchange,
    growth,
    hook,
    long_report,
    migration,
    questions,
    scan,
    statusline,
    sync,
)
from tests.support.figures import make_corpus

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--ccusage", metavar="PATH", help="its native binary; without it, there is no comparison")
parser.add_argument("--release", metavar="PATH", help="a checkout of commit 6e9abe1 with a .venv, for the migration")
parser.add_argument("--idle-minutes", default="10", help="for each corpus; 0 leaves that measure out")
options = parser.parse_args()
peer = ["--ccusage", options.ccusage] if options.ccusage else []

with tempfile.TemporaryDirectory() as folder:
    corpora = {scale: str(Path(folder, f"scale-{scale}")) for scale in (1, 10)}
    for scale, corpus in corpora.items():
        make_corpus(corpus, scale)
    scan.main([*corpora.values(), *peer])
    year = str(Path(folder, "year"))
    make_corpus(year, 1, "--months", 12, "--terse")
    growth.main([*corpora.values()])
    growth.main([corpora[1], year, "--also-without-old-logs"])
    questions.main([year])
    long_report.main([])
    if options.release:
        migration.main([options.release, *corpora.values()])
    exchange.main([*corpora.values()])
    statusline.main([*corpora.values(), *peer])
    absent_tools.main([])
    sync.main([*corpora.values()])
    hook.main([*corpora.values()])
    app.main([*corpora.values(), "--idle-minutes", options.idle_minutes])
