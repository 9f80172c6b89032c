"""Small npm projects, and their scripts run in the sandbox."""

import json

import psutil

from services.debug_worker.project.scripts import Scripts


def package(root, script="", files=None, **fields):
    for path, text in {
        "package.json": json.dumps(fields),
        "main.js": script,
        **(files or {}),
    }.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    return root


def run_script(root, name, **options):
    return Scripts(root).run(name, **options)


def probe_dev(root, **options):
    return Scripts(root).probe_dev(**options)


def running_in(root):
    """The processes that work in that folder. Their ids inside a sandbox mean nothing here."""
    return [each for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == str(root)]
