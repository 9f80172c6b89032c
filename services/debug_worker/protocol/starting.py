"""The entries that every protocol starts with."""

import tomllib
from functools import cache
from pathlib import Path

from services.debug_worker.protocol.model import Entry, Fix, Signature

PREFIX = "builtin-"


@cache
def starting_entries() -> tuple[Entry, ...]:
    written = tomllib.loads(Path(__file__).with_name("starting.toml").read_text("utf-8"))
    return tuple(
        Entry(
            id=PREFIX + name,
            kind="proactive" if entry.get("proactive") else "reactive",
            signature=Signature(
                stage=entry.get("stage", "build" if entry.get("proactive") else "runtime"),
                error_code=entry["code"],
                message_pattern=entry.get("pattern", ".*"),
                file_context=entry.get("files"),
            ),
            root_cause=entry["cause"],
            tags=name.split("-"),
            fix=Fix(type="edit", description=entry["fix"], actions=entry.get("actions")),
        )
        for name, entry in written.items()
    )
