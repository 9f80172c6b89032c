"""The page kit's script, joined here because pages load one file and a site has no build step."""

import hashlib
import json
import re
from functools import cache
from pathlib import Path

from shared.messages import LANGUAGES, catalogue
from shared.play import model

KIT_SCRIPT = "page-kit.js"
# Raise it when the kit gains something that pages will rely on.
KIT_VERSION = 2
_HEADING = re.compile(rb"/\* Sportello's page kit, version (\d{1,6})\.[^\n]*\n")
FOLDER = Path(__file__).parent
# They share one scope, in this order.
SOURCES = (
    *("helpers", "overlay", "input", "canvas", "loop", "story"),
    *("storage_like", "own_storage", "storage"),
    *("people", "sheets", "local_server", "connection", "scores", "lists"),
    *("game", "bots", "lobby", "room", "expose", "kit"),
)
LIMITS = (
    *("MAX_SEATS", "MAX_ACTION", "MAX_SHARED", "MAX_ROW", "MAX_ROWS", "MAX_LISTS"),
    *("MAX_LOG_ENTRIES", "SHARES_A_SECOND", "WRITES_A_SECOND", "WRITES_AT_ONCE"),
)


@cache
def kit_script() -> bytes:
    code = f'(() => {{\n"use strict";\n\n{joined(*SOURCES)}}})();\n'
    return with_heading(code.encode(), KIT_VERSION)


def with_heading(code: bytes, version: int) -> bytes:
    """The checksum tells a later release that the site's owner has not changed the file."""
    checksum = hashlib.sha256(code).hexdigest()[:16]
    about = f"version {version}. Load it at the end of <body>. Checksum {checksum}."
    return f"/* Sportello's page kit, {about} */\n".encode() + code


def is_replaceable(script: bytes) -> bool:
    """Whether it is exactly as Sportello wrote it, and no later version than this one."""
    if not (heading := _HEADING.match(script)):
        return False
    version = int(heading[1])
    return version <= KIT_VERSION and script == with_heading(script[heading.end() :], version)


def kit_limits() -> dict[str, int]:
    return {name: getattr(model, name) for name in LIMITS}


def joined(*names: str) -> str:
    """Those source files, after the words, limits and styles that they use."""
    keys = [key for key in catalogue() if key.startswith(("kit.", "play."))]
    words = {language: {key: catalogue(language)[key] for key in keys} for language in LANGUAGES}
    constants = {
        "WORDS": words,
        "LIMITS": kit_limits(),
        "STYLES": " ".join((FOLDER / "together.css").read_text("utf-8").split()),
    }
    lines = (
        f"const {name} = {json.dumps(value, indent=2)};\n" for name, value in constants.items()
    )
    return "\n".join([*lines, *((FOLDER / f"{name}.js").read_text("utf-8") for name in names)])


def on_one_line(*names: str) -> str:
    """Those source files, which have only block comments, for a script that must add no lines."""
    code = " ".join((FOLDER / f"{name}.js").read_text("utf-8") for name in names)
    return " ".join(re.sub(r"/\*.*?\*/", "", code, flags=re.DOTALL).split())
