"""Measure the checker's verdicts on any pages: how many faults it catches, and what it blocks.

.venv/bin/python -m benchmarks.verdicts SITE [PAGE ...] [--runs 2] [--at-once 1] > verdicts.jsonl

SITE is a folder, and each PAGE a pattern below it; by default every `.html` file is checked. A page
named `NAME.bad.html` has a fault, and any other is taken to work. Starter files and the kit are
supplied where the site has none. Only `broken` findings count, as other people's pages do not
follow the house style. Each page gives one line of JSON at once, and the totals go to stderr.
"""

import argparse
import json
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from services.debug_worker.files import Folder, Overlay
from services.git_publisher import starter_files
from shared.settings import load_settings
from shared.site.findings import Gap, gaps
from shared.site.kit import KIT_SCRIPT, kit_script
from sportello.checking import open_checker


def with_starter_files(site):
    starter = Folder(Path(starter_files.__file__).with_name("starter"))
    files = {path: starter.read(path) for path in starter.paths()} | {KIT_SCRIPT: kit_script()}
    return Overlay(site, {path: body for path, body in files.items() if site.read(path) is None})


def measure(checker, site, page, runs):
    reports, seconds = [], []
    for _ in range(runs):
        began = time.monotonic()
        reports.append(checker.check(site, page).findings)
        seconds.append(round(time.monotonic() - began, 2))
    verdicts = [{f.code for f in findings if f.severity == "broken"} for findings in reports]
    return {
        "page": page,
        "faulty": page.endswith(".bad.html"),
        "blocked": bool(verdicts[0]),
        "steady": all(verdict == verdicts[0] for verdict in verdicts),
        "cut_short": any(Gap.TOO_SLOW in gaps(findings) for findings in reports),
        "seconds": seconds,
        "broken": sorted(
            {f"{f.code}: {f.message}" for each in reports for f in each if f.severity == "broken"}
        ),
        "hints": sorted({f.code for f in reports[0] if f.severity == "hint"}),
    }


def totals(rows, runs):
    def share(name, among):
        return f"{sum(row[name] for row in among)} of {len(among)}"

    times = sorted(each for row in rows for each in row["seconds"])
    lines = [
        f"Faults caught: {share('blocked', [row for row in rows if row['faulty']])}",
        f"Working pages blocked: {share('blocked', [row for row in rows if not row['faulty']])}",
        *([f"Same verdict {runs} times: {share('steady', rows)}"] if runs > 1 else []),
        f"Cut short: {share('cut_short', rows)}",
        f"Median: {statistics.median(times):.2f} s",
        f"90th percentile: {times[len(times) * 9 // 10]:.1f} s",
    ]
    return "\n".join(lines)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("site", type=Path)
    parser.add_argument("pages", nargs="*", default=["**/*.html"])
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--at-once", type=int, choices=(1, 2), default=1)
    options = parser.parse_args()
    found = (file for pattern in options.pages for file in sorted(options.site.glob(pattern)))
    pages = list(dict.fromkeys(file.relative_to(options.site).as_posix() for file in found))
    if not pages or options.runs < 1:
        parser.error("there is nothing to check")
    site, rows = with_starter_files(Folder(options.site)), []
    with open_checker(load_settings()) as checker, ThreadPoolExecutor(options.at_once) as pool:
        checker.warm_up()
        for row in pool.map(lambda page: measure(checker, site, page, options.runs), pages):
            print(json.dumps(row), flush=True)
            rows.append(row)
    print(totals(rows, options.runs), file=sys.stderr)


if __name__ == "__main__":
    main()
