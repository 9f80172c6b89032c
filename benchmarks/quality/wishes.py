"""The wishes, each with a `name`, its `text` and the `checks` that a judge makes."""

import json
import sys
from pathlib import Path

import httpx

SHIPPED = Path(__file__).with_suffix(".jsonl")
WEBGEN = (
    "https://raw.githubusercontent.com/mnluzimu/WebGen-Bench/"
    "95a9930883717c45b596c507a6940a7c96514490/data/test.jsonl"
)


def read_wishes(file, webgen, only):
    """A line with a `webgen` id stands for that task."""
    wishes = [w for w in _lines(file.read_text("utf-8-sig")) if not only or w["name"] in only]
    if unknown := set(only or ()) - {wish["name"] for wish in wishes}:
        sys.exit(f"{file} has no wish named {', '.join(sorted(unknown))}.")
    tasks = _tasks(webgen) if any("webgen" in wish for wish in wishes) else {}
    return [wish | tasks[wish["webgen"]] if "webgen" in wish else wish for wish in wishes]


def _tasks(source):
    try:
        is_local = not source.startswith("https:")
        text = (
            Path(source).read_text("utf-8")
            if is_local
            else httpx.get(source).raise_for_status().text
        )
    except (OSError, httpx.HTTPError) as error:
        sys.exit(f"WebGen-Bench's tasks could not be read ({error}). Give a copy with --webgen.")
    return {
        task["id"]: {
            "text": task["instruction"],
            "checks": [f"{c['task']} {c['expected_result']}" for c in task["ui_instruct"]],
        }
        for task in _lines(text)
    }


def _lines(text):
    return [json.loads(line) for line in text.split("\n") if line.strip()]
