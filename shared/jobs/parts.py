"""The parts of a job's `Work`, in the order in which the stages write them.

They are stored as JSON: a new field needs a default, and removing or renaming one a migration.
"""

from datetime import datetime
from enum import StrEnum, auto
from typing import Literal
from uuid import UUID

from pydantic import BaseModel

from shared.access import Asker, Mentioned
from shared.site.acceptance import Route, ScenarioChange
from shared.site.changes import FileChange
from shared.site.findings import Finding, Gap, gaps
from shared.site.plan import Entry, EntryChange, Original
from shared.site.summary import summarise


class Request(BaseModel, extra="forbid"):
    """What came with the person's words. The gateway writes it."""

    asker: Asker | None = None
    # May change the hub, the theme and the model.
    admin: bool = False
    # What was said in the channel just before, and the message replied to, as "name: text".
    context: list[str] = []
    replied_to: str | None = None
    # How many of those lines, from the first, are kept only if the page is to be made from them.
    older_lines: int = 0
    # The job whose message this one replies to.
    about: UUID | None = None
    # Those whom its own words mention, in order. The words themselves have names, and no ids.
    mentions: list[Mentioned] = []
    # Options of a slash command, such as a report's format.
    options: dict[str, str] = {}
    # The conversation that a thread opened from this request would be, if one can be opened.
    thread: str | None = None
    # The text is a button's label, not something that the person typed.
    pressed: bool = False
    # An act of moderation. It counts against no limit, and moderation tells the owners itself.
    moderating: bool = False
    # The language to answer in, unless the router's model names the message's own.
    language: str = ""

    def forget_older_talk(self) -> None:
        self.context, self.older_lines = self.context[self.older_lines :], 0


class PageAction(BaseModel, extra="forbid"):
    """A change to a page that code makes, with no model."""

    kind: Literal["delete", "take_down", "unlist", "list", "restore"]
    page_id: UUID
    # The number of the version to restore. None is the page as it last was.
    version: int | None = None

    @property
    def removes(self) -> bool:
        return self.kind in ("delete", "take_down")


class OldVersion(BaseModel, extra="forbid"):
    """What an undo or a restore goes back to."""

    commit: str
    # The pages that were asked for, each with its path in that commit.
    pages: dict[str, str]
    # What was wrong with each of them then, once the Tester has had cause to look.
    faults: dict[str, list[Finding]] = {}


class Target(BaseModel, extra="forbid"):
    """What the job works on."""

    # The page to work on, then any that it is to be compared with.
    pages: list[str] = []
    # The request names the first of them, rather than leaving it to be "it".
    named: bool = False
    # The job whose waiting draft this one builds on, and replaces.
    amends: UUID | None = None
    # The job whose commit this one takes back.
    undoes: UUID | None = None
    page_action: PageAction | None = None
    old_version: OldVersion | None = None
    # The request was refused because this page's owner has locked it.
    locked: UUID | None = None
    # The page is photographed first, for the model that changes it.
    look: bool = False

    @property
    def is_exact(self) -> bool:
        """Code makes the draft from the site's history, and no model may touch it."""
        return bool(self.undoes or self.page_action)

    @property
    def removes_page(self) -> bool:
        return bool(self.page_action and self.page_action.removes)


class Source(BaseModel):
    """A web page that a search provider says it read."""

    url: str
    title: str = ""


class Gift(BaseModel, extra="forbid"):
    """A hand-over of a page, which waits for a press of its button."""

    page_id: UUID
    # Its owner when it was asked for.
    owner_id: int | None
    to: Mentioned


class Agent(BaseModel, extra="forbid"):
    """What the agent did, apart from any draft."""

    # It was in the wrong mode, and passed the job on to the right one.
    handed_over: bool = False
    # The draft that it confirmed or restored, or the build that it joined.
    follows: UUID | None = None
    # It has read text from the web, and its reply may hold some.
    from_web: bool = False
    # It has read what a page's visitors entered, and its reply may hold some.
    read_page_data: bool = False
    sources: list[Source] = []
    # What it asked a report about, if the person's own words do not say.
    research_topic: str | None = None
    # The name of the file that comes with the reply.
    handout: str | None = None
    gift: Gift | None = None
    # The members whose names a tool has given it, so that forgetting one finds this job.
    named: list[int] = []
    # The published job that its reply asks about taking back.
    offers_undo: UUID | None = None


class StoryTurn(BaseModel, extra="forbid"):
    """What a turn of a story or a game came to."""

    # The reply is a proposal that nobody has settled yet.
    proposes: bool = False
    # What the reply becomes once the proposal is settled: the same, asking for no answer.
    settled_reply: str | None = None
    # What its message made of a proposal or of the grant, once that is saved.
    settled: Literal["accepted", "rejected", "trust"] | None = None
    # The SHA-256 of the page that code made from the story or the game.
    rendered: str | None = None
    # A way to each of a game's endings, for the Tester to follow.
    routes: list[Route] = []


class Lesson(BaseModel):
    """Where tutoring stands after a turn."""

    help: Literal["hint", "cause", "patch"] = "hint"
    guided: bool = False
    # The next step that the learner was last given.
    step: str = ""
    # One for each time that the learner has met an error, the latest last.
    errors: list[str] = []
    # What was last pasted, already cut to size.
    code: str = ""
    output: str = ""


class NewPage(BaseModel, extra="forbid"):
    """A page that the job adds to the site."""

    # The stock page that stands in for a model's, by name.
    stock: str | None = None
    slug: str | None = None
    # Its card on the hub.
    entry: Entry | None = None
    # The page that it is a copy of, and that page's title and path when it was copied.
    remix_of: UUID | None = None
    original: Original | None = None
    # The same person's job that asked for this change on the original. Publishing withdraws it.
    instead_of: UUID | None = None
    # What its card suggests, if it is the person's first page.
    next_steps: list[str] = []

    def origin(self) -> "NewPage":
        """What stays true of a job that takes this one's draft over."""
        return NewPage(
            remix_of=self.remix_of,
            original=self.original,
            instead_of=self.instead_of,
            next_steps=self.next_steps,
        )


class Remix(BaseModel, extra="forbid"):
    """The job's new page begins as a copy of `NewPage.remix_of`."""

    # The request asks for more than a copy.
    wants_change: bool = False
    # The Builder has just made the copy, and the agent has yet to change it.
    edit_is_due: bool = False


class Caveat(BaseModel, frozen=True):
    """A remark by code on a draft, shown with it."""

    text: str
    # Part of the request may be missing, which stays true of a draft that builds on this one.
    incomplete: bool = False
    # It is known before the draft is made, and is shown from then on.
    early: bool = False


class Draft(BaseModel, extra="forbid"):
    """The change that is to be published. The files' contents are in `draft_files`."""

    # Each file in it, with the hash of the version that it was made from, or None if it is new.
    base: dict[str, str | None] = {}
    entries: list[EntryChange] = []
    changes: list[FileChange] = []
    # Apart from the plan's.
    scenarios: list[ScenarioChange] = []
    # The page that the job's link leads to, and its title.
    page: str | None = None
    title: str | None = None
    # Of the pages that it changes or affects, by path.
    titles: dict[str, str] = {}
    # The agent's own last words, and code's remarks on them.
    said: str | None = None
    caveats: list[Caveat] = []

    @property
    def subject(self) -> str | None:
        """The title of the page that it is about, even if it removes that page."""
        return self.title or next(
            filter(None, (self.titles.get(c.path) for c in self.changes)), None
        )

    def summary(self, *, published: bool) -> list[str]:
        return summarise(self.changes, self.entries, self.titles, published=published)

    def add_caveats(self, *caveats: Caveat) -> None:
        self.caveats = list(dict.fromkeys([*self.caveats, *caveats]))


class Coverage(BaseModel, extra="forbid"):
    """How far a test reached."""

    # The pages outside the draft that it was found to affect.
    affected: list[str] = []
    # Of those, the ones that only may load a changed file, and other people's whose links it cuts.
    guesses: list[str] = []
    links_left: list[str] = []
    # Changed files that no play has loaded, and of those the ones that no page is known to use.
    unreached: list[str] = []
    unused: list[str] = []


class Passed(BaseModel, frozen=True):
    """A full play of a page that the draft only affects."""

    touched: set[str]
    # Of those files and the draft, as they were.
    digest: str


class BrowserTest(BaseModel, extra="forbid"):
    """What the Tester found."""

    # What was broken before a fix, which the fix has to clear.
    reproduced: list[Finding] = []
    # The one of those that the agent says the person meant.
    complained_of: Finding | None = None
    # The caveats that the latest test added, which the next one replaces.
    remarks: list[str] = []
    findings: list[Finding] = []
    faulty_page: str | None = None
    # The labels of the controls that could be used on the page that was played last.
    controls_used: list[str] = []
    # Out of 100, for the page that the link leads to.
    score: int | None = None
    # Each site file that the test touched, with its blob hash then, or None if it was missing.
    relies_on: dict[str, str | None] = {}
    pages_tested: int = 0
    coverage: Coverage = Coverage()
    passed: dict[str, Passed] = {}
    # Play was cut short on this page, perhaps before it came to the fault that it last showed.
    fault_unchecked: str | None = None
    # Links to other pages' ids, as `path#id`, that have worked in some test of this job.
    anchors: list[str] = []
    # Faults that an undo or a restore brings back.
    old_faults: list[Finding] = []
    # The network kept a page from being tested.
    untested: bool = False

    @property
    def gaps(self) -> list[Gap]:
        """Why parts of the pages went unplayed."""
        return gaps(self.findings)


class Repair(BaseModel, extra="forbid"):
    rounds: int = 0
    # Why the last round was of no use, for the model's next try.
    last_failure: str | None = None
    # Digests of the repairs that did not help, which are not tried again.
    tried: list[str] = []


class Verdict(BaseModel, frozen=True):
    """What the Reviewer made of one version of a page."""

    # Out of 10.
    grade: float
    # Wishes that the page does not meet, for the person, and faults, for whoever revises it.
    unmet: list[str] = []
    problems: list[str] = []


class Version(StrEnum):
    """Which version of a new page the draft is."""

    BEST = auto()
    # It is on trial, and the best version's files are kept aside.
    REVISION = auto()
    # The best version is back in place of a revision, and has to be tested again.
    RESTORED = auto()


class Review(BaseModel, extra="forbid"):
    """How a new page has fared with the Reviewer."""

    # The draft has passed its test, and goes to the Reviewer next.
    is_due: bool = False
    version: Version = Version.BEST
    # Of the best version.
    verdict: Verdict | None = None
    # The best version failed a step of its plan, so a revision may too.
    fails_plan: bool = False
    # The review was tried, and gave no verdict.
    failed: bool = False
    began_at: datetime | None = None
    revisions: int = 0
    # Why the last revision was dropped, for the model's next try.
    last_failure: str | None = None
    # Why only an admin may publish it. No later version clears this.
    unsafe: str | None = None

    def afresh(self) -> "Review":
        """For a page that is about to be made again."""
        return Review(unsafe=self.unsafe)


class HoldReason(StrEnum):
    # The Reviewer found it unsafe.
    UNSAFE = auto()
    # It could not be tested.
    TOO_LARGE = auto()
    LIBRARY_UNDELIVERED = auto()
    UNTESTABLE = auto()
    UNUSED_FILE = auto()
    FAULT_UNCHECKED = auto()
    # It goes back to a version that was broken.
    OLD_FAULT = auto()
    # It runs, but fails a step of its plan.
    UNMET_PLAN = auto()
    DELETES = auto()
    REMOVES_MOST = auto()
    # It is a story's or a game's page, which its writers have not seen.
    STORY = auto()
    ASKED = auto()
    # It has what other members said in the channel.
    BORROWED_WORDS = auto()
    # No model could tell whether they asked.
    UNREAD = auto()
    AMENDS = auto()
    # REVIEW_CHANGES is set.
    REVIEW = auto()


class Hold(BaseModel, frozen=True):
    reason: HoldReason
    # The file that it is about, or the failed step.
    subject: str = ""


class Confirmation(BaseModel, extra="forbid"):
    # Why a person has to confirm the draft, if they do.
    hold: Hold | None = None
    confirmed: bool = False
    # The pages whose owners have accepted the draft as it stands.
    accepted: list[UUID] = []

    def lapse(self) -> None:
        """The draft is no longer the one that anybody said yes to."""
        self.confirmed, self.accepted = False, []


class Suggestion(BaseModel, extra="forbid"):
    """The draft changes other people's pages, and has been offered to them."""

    # Those that it waits for, or last waited for, and their owners then. None is the admins.
    pages: list[UUID]
    owners: list[int | None]
    # Rises when it is offered again, because it was remade or tried again.
    offers: int


class PartOfDraft(BaseModel, extra="forbid"):
    """Files of another job's waiting draft, which a person chose to publish alone."""

    job_id: UUID
    paths: list[str]


class Publication(BaseModel, extra="forbid"):
    # The commit's subject, if a person wrote one.
    subject: str | None = None
    part: PartOfDraft | None = None
    # A push may have landed, and the publisher has not been able to look since.
    maybe_pushed: bool = False
    # What the job's commit changed.
    files: list[str] = []
    # The existing pages that it changes, directly or through a file that they load.
    pages: list[UUID] = []
    # Times that the publisher sent the draft back because the site had moved: to be tested
    # again, and to be made again.
    returns: int = 0
    conflicts: int = 0
