"""Read a TOML file that the host may have written."""

import tomllib
from pathlib import Path
from typing import Any

from shared.errors import SetupError


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise SetupError(f"Wrong setting: {path} is not valid TOML: {error}.") from None
