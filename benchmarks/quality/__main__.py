"""Have your own model build 30 wishes, and see how many are met, with and without review.

.venv/bin/python -m benchmarks.quality OUT [--only NAME ...] [--wishes FILE] [--webgen FILE]

It takes the model from `.env` and runs a Sportello of its own in the folder OUT, with no Discord
and no GitHub. Expect the price of about 35 pages. OUT/index.html is the contact sheet.

Each wish is built once. "Without review" is the version that first went to the Reviewer, and what
had been spent by then, so the two figures differ by the review alone.

The model that reviews also judges, from a screenshot and the source, which flatters it. For a
better figure, play the pages (`SPORTELLO_HOME=OUT/home sportello up` serves shared ones), correct
OUT/verdicts.json, and run this again: it builds and judges only what OUT does not have yet.

The wishes in `wishes.jsonl` are model-written, without sight of the prompts. Six more are fetched
from WebGen-Bench (Lu et al., 2025), whose authors wrote their checks.
"""

import argparse
import json
import sys
from pathlib import Path

from benchmarks.quality.building import build_all
from benchmarks.quality.judging import judge_all
from benchmarks.quality.report import contact_sheet, summary
from benchmarks.quality.wishes import SHIPPED, WEBGEN, read_wishes
from shared.settings import load_settings
from sportello.logs import configure_logs


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--wishes", type=Path, default=SHIPPED)
    parser.add_argument("--webgen", default=WEBGEN, help="its test.jsonl, as an address or a path")
    parser.add_argument("--at-once", type=int, default=4)
    parser.add_argument("--no-judge", action="store_true", help="leave the verdicts to you")
    arguments = parser.parse_args()
    settings, out = load_settings(), arguments.out.resolve()
    if not settings.has_model:
        sys.exit("Set a model in .env first.")
    configure_logs("benchmark", "warning")
    wishes = read_wishes(arguments.wishes, arguments.webgen, arguments.only)

    out.mkdir(parents=True, exist_ok=True)
    results = build_all(wishes, settings, out, arguments.at_once)
    file = out / "verdicts.json"
    verdicts = json.loads(file.read_text("utf-8-sig")) if file.exists() else {}
    verdicts = judge_all(results, verdicts, None if arguments.no_judge else settings, out)
    file.write_text(json.dumps(verdicts, indent=1, ensure_ascii=False), "utf-8")
    (out / "index.html").write_text(contact_sheet(results, verdicts), "utf-8")
    print(*summary(results, verdicts), out / "index.html", sep="\n")


if __name__ == "__main__":
    main()
