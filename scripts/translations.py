"""List the messages that a language lacks, no longer needs, or has from older English.

`translations.py es` lists them, and `--done` records that Spanish now matches the English.
"""

import json
import zlib
from pathlib import Path

import typer

from shared.messages import ENGLISH, FOLDER, written_in


def checksums() -> dict[str, str]:
    return {key: f"{zlib.crc32(text.encode()):08x}" for key, text in written_in(ENGLISH).items()}


def record_of(language: str) -> Path:
    return FOLDER / language / "translated_from.json"


def left_to_do(language: str) -> list[str]:
    english, own, now = written_in(ENGLISH), written_in(language), checksums()
    record = record_of(language)
    then = json.loads(record.read_text()) if record.exists() else {}
    return [
        f"{'changed' if key in own else 'missing'} {key} = {text!r}"
        for key, text in english.items()
        if key not in own or then.get(key) != now[key]
    ] + [f"unused {key}" for key in own if key not in english]


def main(language: str, done: bool = False) -> None:
    if done:
        own = written_in(language)
        sums = {key: checksum for key, checksum in checksums().items() if key in own}
        record_of(language).write_text(json.dumps(sums, indent=0, sort_keys=True) + "\n")
    print("\n".join(left_to_do(language)) or "Up to date.")


if __name__ == "__main__":
    typer.run(main)
