"""A job, its states and its stages."""

from datetime import datetime
from enum import StrEnum
from uuid import UUID

from pydantic import BaseModel, Field

from shared.jobs.parts import (
    Agent,
    BrowserTest,
    Confirmation,
    Draft,
    Lesson,
    NewPage,
    Publication,
    Remix,
    Repair,
    Request,
    Review,
    StoryTurn,
    Suggestion,
    Target,
)
from shared.jobs.understanding import Understanding
from shared.messages import say
from shared.modes import Intent as Intent
from shared.services import Service
from shared.site.findings import Finding
from shared.site.plan import Plan

MAX_REQUEST_LENGTH = 20_000


CHANGES_SITE = frozenset(intent for intent in Intent if intent.mode.changes_site)
LASTING = frozenset(intent for intent in Intent if intent.mode.lasts)
STORIES = frozenset({Intent.COWRITE, Intent.GAME})
# Jobs with these intents run in order within a conversation.
IN_ORDER = CHANGES_SITE | STORIES


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def in_words(self) -> str:
        return say(f"state_name.{self}")


ACTIVE = (State.QUEUED, State.RUNNING)
OPEN = (*ACTIVE, State.WAITING)


class Cancellation(StrEnum):
    """Why a job was cancelled."""

    # A person stopped it, or discarded its draft.
    CALLED_OFF = "called_off"
    REPLACED = "replaced"
    # The story changed after its draft was made.
    WITHDRAWN = "withdrawn"
    EXPIRED = "expired"
    # The owner of a page that it would change said no.
    DECLINED = "declined"
    # An admin blocked the person who asked, or took down the page that it would change.
    BLOCKED = "blocked"
    TAKEN_DOWN = "taken_down"
    # The page that it would change was deleted while it waited.
    PAGE_DELETED = "page_deleted"
    # Its change has been published in a remix instead.
    REMIXED = "remixed"


_LEAVE_A_REMIX_OPEN = (Cancellation.CALLED_OFF, Cancellation.EXPIRED, Cancellation.DECLINED)


class Stage(StrEnum):
    ROUTER = "router"
    TARGET = "target"
    REPRODUCE = "reproduce"
    LOOK = "look"
    AGENT = "agent"
    REVERT = "revert"
    ARCHITECT = "architect"
    BUILDER = "builder"
    TESTER = "tester"
    REPAIR = "repair"
    REVIEW = "review"
    REVISE = "revise"
    SCRIBE = "scribe"
    PUBLISHER = "publisher"

    @property
    def service(self) -> Service:
        return _SERVICES[self]

    @property
    def doing(self) -> str:
        return say(f"stage.{self}")


_SERVICES = {
    Stage.ROUTER: Service.ROUTER,
    Stage.TARGET: Service.ROUTER,
    Stage.REPRODUCE: Service.DEBUG,
    Stage.LOOK: Service.DEBUG,
    Stage.AGENT: Service.AGENT,
    Stage.REVERT: Service.PUBLISHER,
    Stage.ARCHITECT: Service.PIPELINE,
    Stage.BUILDER: Service.PIPELINE,
    Stage.TESTER: Service.DEBUG,
    Stage.REPAIR: Service.DEBUG,
    Stage.REVIEW: Service.PIPELINE,
    Stage.REVISE: Service.AGENT,
    Stage.SCRIBE: Service.PIPELINE,
    Stage.PUBLISHER: Service.PUBLISHER,
}


class Work(BaseModel, extra="forbid"):
    """What a job's stages hand on to each other."""

    request: Request = Field(default_factory=Request)
    understanding: Understanding = Field(default_factory=Understanding)
    target: Target = Field(default_factory=Target)
    agent: Agent = Field(default_factory=Agent)
    story: StoryTurn = Field(default_factory=StoryTurn)
    lesson: Lesson | None = None
    plan: Plan | None = None
    new_page: NewPage = Field(default_factory=NewPage)
    remix: Remix | None = None
    draft: Draft = Field(default_factory=Draft)
    test: BrowserTest = Field(default_factory=BrowserTest)
    repair: Repair = Field(default_factory=Repair)
    review: Review = Field(default_factory=Review)
    confirmation: Confirmation = Field(default_factory=Confirmation)
    suggestion: Suggestion | None = None
    publication: Publication = Field(default_factory=Publication)
    cancellation: Cancellation | None = None
    retries: int = 0

    @property
    def language(self) -> str:
        return self.understanding.language or self.request.language

    @property
    def waits(self) -> bool:
        return self.confirmation.hold is not None and not self.confirmation.confirmed

    @property
    def unmet(self) -> list[str]:
        """The wishes that the Reviewer found the page not to meet."""
        return self.review.verdict.unmet if self.review.verdict else []

    @property
    def remarks(self) -> list[str]:
        """What a person is told with the draft, whether it waits or is published."""
        return [
            *(say("review.unmet", wish=wish) for wish in self.unmet),
            *([say("review.nobody_looked")] if self.review.failed else []),
            *(caveat.text for caveat in self.draft.caveats),
        ]

    def in_words(self, fault: Finding) -> str:
        return fault.for_a_member() if self.request.asker else fault.for_the_host()

    def start_over(self) -> None:
        """Forget the draft, because it is about to be made again."""
        self.draft.base, self.draft.entries, self.draft.said = {}, [], None
        self.draft.caveats = [caveat for caveat in self.draft.caveats if caveat.early]
        self.repair = Repair(tried=self.repair.tried)
        self.review = self.review.afresh()
        self.confirmation.lapse()


class Job(BaseModel):
    id: UUID
    number: int
    key: str
    conversation: str
    text: str
    intent: Intent | None
    state: State
    stage: Stage
    work: Work
    attempt: int
    tries: int
    publishing: bool
    # True until the router takes it as a request, and for good if it does not.
    overheard: bool = False
    streamed: str | None
    reply: str | None
    url: str | None
    commit: str | None
    last_event: int
    created_at: datetime
    stopped_at: datetime | None
    # The site's files for which it has a place in line.
    line: list[str] | None = None

    def is_about(self, targets: list[str]) -> bool:
        """Whether this job was about, or changed, the first of `targets`."""
        draft = self.work.draft
        entries = (entry.path for entry in draft.entries)
        own = {draft.page, *self.work.target.pages[:1], *draft.base, *entries}
        return any(target in own for target in targets[:1])

    def is_in(self, conversation: str) -> bool:
        """A thread is named by the key of the request that it was opened from, and includes it."""
        return conversation in (self.conversation, self.key)

    @property
    def may_be_pushed(self) -> bool:
        """Its push is under way, or may have landed without the publisher hearing so."""
        return self.publishing or self.work.publication.maybe_pushed

    @property
    def is_suggestion(self) -> bool:
        """It waits for a page's owner, and not for the person who asked."""
        is_offered = self.work.suggestion is not None and not self.work.waits
        return self.state is State.WAITING and is_offered

    @property
    def is_dropped_draft(self) -> bool:
        """It was cancelled as it waited. A retry restores that very draft, to wait again."""
        waited = self.work.waits or self.work.suggestion is not None
        return self.state is State.CANCELLED and self.stage is Stage.PUBLISHER and waited

    @property
    def is_discarded(self) -> bool:
        return self.is_dropped_draft and self.work.cancellation is Cancellation.CALLED_OFF

    @property
    def has_a_preview(self) -> bool:
        """A preview is public to whoever has its link, so an unsafe page has none."""
        return self.state is State.WAITING and not self.work.review.unsafe

    @property
    def can_become_a_remix(self) -> bool:
        """It asked for a change to someone else's page, which has not been made."""
        work = self.work
        is_offered = bool(work.suggestion and work.draft.page) and self.state not in ACTIVE
        is_over = self.commit or work.cancellation not in (None, *_LEAVE_A_REMIX_OPEN)
        return (is_offered or work.target.locked is not None) and not is_over

    @property
    def only_talks(self) -> bool:
        """It holds no page's name, and no job has waited for it since it was routed."""
        return not (self.intent is None or self.intent in IN_ORDER or self.work.agent.handed_over)

    @property
    def place(self) -> str:
        """The conversation in which its story or lesson goes on."""
        return self.work.request.thread or self.conversation

    @property
    def request(self) -> str:
        """All of the person's own words that this job answers."""
        return "\n".join([*self.work.understanding.earlier, self.text])


class Deployment(StrEnum):
    """How far GitHub Pages has got with a job's commit."""

    PENDING = "pending"
    LIVE = "live"
    FAILED = "failed"
    UNCONFIRMED = "unconfirmed"
