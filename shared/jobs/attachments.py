"""Files that came with a request."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Attachment:
    # Safe as the last part of a path, and unique within its job.
    name: str
    kind: Literal["image", "sound", "text"]
    content: bytes
