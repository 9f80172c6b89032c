"""The pinned npm packages, and where this machine keeps their files."""

import hashlib
import os
import tomllib
from functools import cache
from pathlib import Path

import platformdirs
from pydantic import BaseModel

from shared.problems import HealthProblem, ProblemLevel

PINS = Path(__file__).with_name("packages.toml")
# Where root installs, as in a Docker image. Every user can read it.
SYSTEM_CACHE = Path("/var/cache/sportello")
LICENCE = "LICENSE.txt"

NOT_INSTALLED = HealthProblem(
    code="page_libraries_missing",
    level=ProblemLevel.WARNING,
    message="The libraries, fonts and sprites for pages are not installed, "
    "so new pages are built without them, in the noir look.",
    next_step="Run `sportello install` where the npm registry can be reached. "
    "Under Compose, build the images again with `--no-cache`.",
)


class Package(BaseModel):
    name: str
    version: str
    integrity: str
    folder: str
    files: list[str]
    # In Iconify's JSON format, from which one SVG file is made for each emoji.
    is_icon_set: bool = False


@cache
def packages() -> list[Package]:
    return [Package(**each) for each in tomllib.loads(PINS.read_text("utf-8"))["package"]]


def install_folder() -> Path:
    """Named for the pins, so that an upgrade installs afresh."""
    parent = SYSTEM_CACHE if os.geteuid() == 0 else platformdirs.user_cache_path("sportello")
    return parent / _folder_name()


def installed_folder() -> Path | None:
    """A folder appears under its name only once it is complete."""
    places = (install_folder(), SYSTEM_CACHE / _folder_name())
    return next((place for place in places if os.access(place, os.R_OK | os.X_OK)), None)


def is_installed() -> bool:
    return installed_folder() is not None


@cache
def _folder_name() -> str:
    pinned = "".join(package.model_dump_json() for package in packages())
    return f"page-lib-{hashlib.sha256(pinned.encode()).hexdigest()[:12]}"
