"""Read `.env` as people's editors save it."""

import codecs
import io
from pathlib import Path

from dotenv.parser import parse_stream

from shared.errors import SetupError


def read_env_file(path: Path) -> dict[str, str]:
    """Its values, taken literally. A line that cannot be read is an error, not a lost setting."""
    try:
        raw = path.read_bytes()
    except (FileNotFoundError, IsADirectoryError):
        return {}
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from None
    # PowerShell's `>` writes UTF-16.
    utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = raw.decode("utf-16" if utf16 else "utf-8-sig", errors="replace")

    values = {}
    for line in parse_stream(io.StringIO(text, newline=None)):
        garbled = "\ufffd" in (line.value or "") or "\0" in line.original.string
        if line.error or garbled or (line.key and line.value is None):
            source = line.original.string
            number = line.original.line + source[: len(source) - len(source.lstrip())].count("\n")
            problem = "is not UTF-8 text" if garbled else "is not NAME=value"
            raise SetupError(f"Wrong setting: line {number} of {path} {problem}.")
        if line.key and line.value is not None:
            values[line.key] = line.value
    return values
