"""The names of the prompt modules about looks and libraries, for only the calls that need them."""

from collections.abc import Collection

from shared.settings import Settings
from shared.site.looks import names_a_look
from shared.site.page_lib.files import FOLDER
from shared.site.page_lib.packages import is_installed
from shared.site.plan import Library


def offers_looks(settings: Settings) -> bool:
    return settings.page_looks != "noir" and is_installed()


def architect_modules(settings: Settings) -> list[str]:
    looks = ["architect_looks", "looks"] if offers_looks(settings) else []
    return ["architect_libraries", *looks] if is_installed() else []


def notes_for(code: str, planned: Collection[Library] = ()) -> list[str]:
    """On what the code loads, and on what was planned."""
    used = (each for each in Library if each in planned or f"{FOLDER}/{each}-" in code)
    return [*(["look_in_use"] if names_a_look(code) else []), *(f"library_{each}" for each in used)]
