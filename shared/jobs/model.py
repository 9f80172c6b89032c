"""A job and its parts."""

from datetime import datetime
from enum import StrEnum
from uuid import UUID

from pydantic import BaseModel

from shared.services import Service
from shared.site.findings import Finding
from shared.site.plan import Entry, Plan

MAX_REQUEST_LENGTH = 20_000


class Intent(StrEnum):
    CHAT = "chat"
    READ = "read"
    CREATE = "create"
    EDIT = "edit"
    FIX = "fix"
    SEARCH = "search"
    RESEARCH = "research"
    GIT = "git"
    CONFIG = "config"
    COWRITE = "cowrite"
    TUTOR = "tutor"


# Jobs with these intents run in order within a conversation.
CHANGES_SITE = frozenset({Intent.CREATE})


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (State.QUEUED, State.RUNNING)
OPEN = (*ACTIVE, State.WAITING)


class Stage(StrEnum):
    ROUTER = "router"
    AGENT = "agent"
    ARCHITECT = "architect"
    BUILDER = "builder"
    TESTER = "tester"
    REPAIR = "repair"
    SCRIBE = "scribe"
    PUBLISHER = "publisher"

    @property
    def service(self) -> Service:
        return _STAGES[self][0]

    @property
    def doing(self) -> str:
        return _STAGES[self][1]


_STAGES = {
    Stage.ROUTER: (Service.ROUTER, "Reading the request"),
    Stage.AGENT: (Service.AGENT, "Thinking it over"),
    Stage.ARCHITECT: (Service.PIPELINE, "Planning the page"),
    Stage.BUILDER: (Service.PIPELINE, "Building it"),
    Stage.TESTER: (Service.DEBUG, "Playing it in a browser"),
    Stage.REPAIR: (Service.DEBUG, "Repairing it"),
    Stage.SCRIBE: (Service.PIPELINE, "Writing its card for the hub"),
    Stage.PUBLISHER: (Service.PUBLISHER, "Publishing"),
}


class Work(BaseModel):
    """What a job's stages hand on. It is stored, so a new field needs a default."""

    plan: Plan | None = None
    # The stock page that stands in for a model's, by name.
    stock: str | None = None
    slug: str | None = None
    # Each site file that the test touched, with its blob hash then, or None if it was missing.
    relies_on: dict[str, str | None] = {}
    findings: list[Finding] = []
    # The network kept the page from being tested, so a person has to vouch for it.
    untested: bool = False
    entry: Entry | None = None
    # A push may have landed, and the publisher has not been able to look since.
    maybe_pushed: bool = False
    # What the job's commit changed.
    files: list[str] = []
    repairs: int = 0
    # Why the last repair was of no use, for the model's next try.
    repair_fault: str | None = None
    # Times that the publisher sent the draft back because the site had moved.
    returns: int = 0
    retries: int = 0


class Job(BaseModel):
    id: UUID
    conversation: str
    text: str
    intent: Intent | None
    state: State
    stage: Stage
    work: Work
    attempt: int
    tries: int
    publishing: bool
    reply: str | None
    url: str | None
    commit: str | None
    last_event: int
    created_at: datetime
    stopped_at: datetime | None


class Deployment(StrEnum):
    """How far GitHub Pages has got with a job's commit."""

    PENDING = "pending"
    LIVE = "live"
    FAILED = "failed"
    UNCONFIRMED = "unconfirmed"
