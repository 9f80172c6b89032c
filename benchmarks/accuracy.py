"""Score the router, healing and edits on the cases in `benchmarks/cases/`.

.venv/bin/python -m benchmarks.accuracy

The cases are model-written and model-labelled, without sight of the code. Nothing was trained or
tuned on them; once something is, they no longer measure unseen input and need replacing.
"""

import json
from pathlib import Path

from services.agent_worker.healing.arguments import heal
from services.router.guessing import guess
from shared.jobs.model import CHANGES_SITE
from shared.site.edits import apply_edit


def cases(name):
    text = (Path(__file__).with_name("cases") / f"{name}.jsonl").read_text("utf-8")
    return [json.loads(line) for line in text.split("\n") if line]


def score_routing():
    pairs = [(guess(case["text"], case.get("previous")), case) for case in cases("routing")]
    sure = [(found, case) for found, case in pairs if found.sure]
    right, sure_and_right = (
        sum(f.intent == c["intent"] for f, c in some) for some in (pairs, sure)
    )
    unasked = sum(f.intent in CHANGES_SITE and not c["mutates"] for f, c in sure)
    print(
        f"routing: {len(pairs)} cases, {right} right, {len(sure)} sure, {sure_and_right} of those "
        f"right, {unasked} sure of a change that was not asked for"
    )


def score(name, attempt):
    tally = {"right": 0, "refused needlessly": 0, "wrong": 0}
    for case in cases(name):
        try:
            result = attempt(case)
        except ValueError:
            result = None
        miss = "refused needlessly" if result is None else "wrong"
        tally["right" if result == case["expect"] else miss] += 1
    print(f"{name}: {tally}")


if __name__ == "__main__":
    score_routing()
    score("tool_arguments", lambda case: heal(case["raw"]).arguments)
    score("edits", lambda case: apply_edit(case["file"], case["old"], case["new"]))
