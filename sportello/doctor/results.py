"""What one of the doctor's checks found."""

from enum import StrEnum
from typing import NamedTuple

NETWORK_SECONDS = 10


class Verdict(StrEnum):
    OK = "ok"
    # Not set up, which is allowed.
    OFF = "off"
    # Sportello works, but not fully, or the check could not tell.
    WARN = "warn"
    FAIL = "FAIL"


class Result(NamedTuple):
    verdict: Verdict
    subject: str
    found: str
    next_step: str | None = None
