"""The protocol's parts. Their JSON is OpenGame's, with a few more fields."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from shared.site.findings import Finding

FixType = Literal["edit", "config", "create", "delete", "shell"]
RunStage = Literal["build", "test", "runtime"]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:16]


class Part(BaseModel):
    """Fields that another program has added are kept, and exported again."""

    model_config = ConfigDict(
        alias_generator=to_camel, populate_by_name=True, extra="allow", allow_inf_nan=False
    )

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


class Signature(Part):
    stage: str
    error_code: str
    # A regular expression, and a glob.
    message_pattern: str
    file_context: str | None = None


class Fix(Part):
    type: FixType
    description: str = ""
    # In the form of `repair/patches.py`, or mere prose.
    patch: str = ""
    # Names of fixes that Sportello has in code.
    actions: list[str] | None = None


class Entry(Part):
    id: str = Field(min_length=1, max_length=200)
    kind: Literal["reactive", "proactive"]
    signature: Signature
    root_cause: str = ""
    tags: list[str] = Field(default_factory=list)
    fix: Fix
    occurrences: int = Field(default=0, ge=0)
    # Those of its occurrences that a more specific entry has counted too.
    shared_hits: int | None = Field(None, ge=0, lt=2**53)
    contributing_projects: list[str] = Field(default_factory=list)
    created_at: str = Field(default_factory=now)
    last_matched_at: str | None = None


class Check(Part):
    target: str = "file"
    file_pattern: str | None = None
    # A regular expression, which a file must not match or, with `absent`, must.
    query: str
    absent: bool | None = None
    violation_message: str = ""


class Rule(Part):
    id: str = Field(min_length=1, max_length=200)
    name: str = ""
    description: str = ""
    preconditions: list[str] = Field(default_factory=list)
    action: str = "flag"
    checks: list[Check] = Field(default_factory=list)
    derived_from: list[str] = Field(default_factory=list)
    prevention_count: int = Field(default=0, ge=0)
    created_at: str = Field(default_factory=now)
    updated_at: str = Field(default_factory=now)


class LogLine(Part):
    task_id: str = ""
    timestamp: str = ""
    project_path: str = ""
    action: str = ""
    entry_id: str | None = None
    rule_id: str | None = None
    details: str = ""


class Protocol(Part):
    version: int = Field(ge=0, lt=2**53)
    created_at: str = Field(default_factory=now)
    updated_at: str = Field(default_factory=now)
    entries: list[Entry]
    rules: list[Rule] = Field(default_factory=list)
    evolution_log: list[LogLine] = Field(default_factory=list)


class Case(Part):
    """One file, before and after a fix that was verified."""

    path: str
    broken: str
    repaired: str


class Lesson(Part):
    """A verified fix, as it is recorded."""

    # An idempotency key: the same fix in the same run is recorded once.
    id: str
    task_id: str
    project: str
    finding: Finding
    # The entry whose fix it was, or a new one for the model's.
    entry: Entry
    case: Case | None = None
