"""Every transition of a job, in one pure function."""

from enum import Enum, auto
from typing import NamedTuple

from shared.jobs.model import CHANGES_SITE, LASTING, Intent, Stage, State, Work
from shared.jobs.parts import Version
from shared.jobs.understanding import Basis
from shared.modes import MODES

MAX_REPAIRS = 3
# Changes to one page take turns, but the files that it loads or links to can still change under it.
MAX_RETURNS = 10
MAX_CONFLICTS = 2


class Result(Enum):
    """What a stage, or a person, has to report."""

    OK = auto()
    # The stage's reply is the whole answer.
    ANSWERED = auto()
    FAILED = auto()
    # An overheard message was not meant for the bot.
    IGNORED = auto()
    # The Tester found something that blocks publishing.
    FAULTY = auto()
    # The page's grade is low, and it is to be revised.
    BELOW_GRADE = auto()
    # A known fix made the draft, so no agent is needed.
    FIXED_WITHOUT_AGENT = auto()
    # A file that the draft writes or loads changed after the test.
    STALE = auto()
    # Someone pushed a page of the same name after ours was reserved.
    NAME_TAKEN = auto()
    # Someone changed the same lines, so the change has to be made again on their text.
    CONFLICT = auto()
    # The agent was in the wrong mode, and has named the right one.
    HANDED_OVER = auto()
    # The request is to take back the job in `work.target.undoes`, or for its `page_action`.
    UNDO = auto()
    # The draft changes someone else's page, and needs their yes.
    SUGGESTED = auto()
    CANCELLED = auto()
    CONFIRMED = auto()
    RETRIED = auto()


# These end an overheard job in silence. Any other result makes it a request.
NOT_TAKEN_UP = (Result.IGNORED, Result.FAILED, Result.CANCELLED)


class Step(NamedTuple):
    state: State
    stage: Stage


def first_stage(intent: Intent | None, work: Work) -> Stage:
    is_unread = work.understanding.basis is Basis.NONE
    match intent:
        case _ if work.target.is_exact:
            return Stage.REVERT
        case None:
            return Stage.ROUTER
        # A request that came with its intent is still read, for its page and for a hold.
        case _ if is_unread and intent in CHANGES_SITE | LASTING:
            return Stage.ROUTER
        case Intent.CREATE:
            return Stage.TARGET if work.remix else Stage.ARCHITECT
        case Intent.GIT | Intent.TUTOR:
            return Stage.TARGET
        case _:
            return Stage.TARGET if MODES[intent].reads_files else Stage.AGENT


def next_step(stage: Stage, result: Result, intent: Intent | None, work: Work) -> Step:
    match stage, result:
        case (Stage.ROUTER, Result.OK) | (Stage.AGENT, Result.HANDED_OVER | Result.UNDO) if intent:
            return _queue(first_stage(intent, work))
        case Stage.TARGET, Result.OK if intent in (Intent.FIX, Intent.TUTOR) and work.target.pages:
            return _queue(Stage.REPRODUCE)
        case Stage.TARGET, Result.OK if work.remix:
            return _queue(Stage.ARCHITECT)
        case Stage.TARGET, Result.OK if work.target.look:
            return _queue(Stage.LOOK)
        case Stage.BUILDER, Result.OK if work.remix and work.remix.edit_is_due:
            return _queue(Stage.LOOK if work.target.look else Stage.AGENT)
        # The copy may have been pruned, and its name taken.
        case Stage.LOOK | Stage.AGENT, Result.RETRIED if work.remix:
            return _queue(Stage.BUILDER)
        case Stage.TARGET | Stage.REPRODUCE | Stage.LOOK, Result.OK:
            return _queue(Stage.AGENT)
        case Stage.REPRODUCE, Result.FIXED_WITHOUT_AGENT:
            return _queue(Stage.TESTER)
        case Stage.ARCHITECT, Result.OK:
            return _queue(Stage.BUILDER)
        case Stage.BUILDER | Stage.AGENT | Stage.REVERT | Stage.REPAIR, Result.OK:
            return _queue(Stage.TESTER)
        case Stage.TESTER | Stage.REVIEW, Result.BELOW_GRADE:
            return _queue(Stage.REVISE)
        case Stage.TESTER | Stage.REVIEW | Stage.REVISE, Result.OK if (
            work.review.is_due or work.review.version is not Version.BEST
        ):
            return _queue(Stage.REVIEW if work.review.is_due else Stage.TESTER)
        case Stage.TESTER | Stage.REVIEW | Stage.REVISE, Result.OK if work.plan:
            return _queue(Stage.SCRIBE)
        case Stage.TESTER | Stage.SCRIBE, Result.OK:
            return Step(State.WAITING if work.waits else State.QUEUED, Stage.PUBLISHER)
        # A report is text from the web, which no model that can write to the site may read.
        case Stage.TESTER, Result.FAULTY if intent is Intent.RESEARCH:
            return Step(State.FAILED, stage)
        # Stock pages, stories, undos and parts of a draft are exact, so no model may touch them.
        case Stage.TESTER, Result.FAULTY if work.repair.rounds < MAX_REPAIRS and not (
            work.new_page.stock
            or work.story.rendered
            or work.target.is_exact
            or work.publication.part
        ):
            return _queue(Stage.REPAIR)
        case Stage.PUBLISHER, Result.SUGGESTED:
            return Step(State.WAITING, stage)
        case Stage.PUBLISHER, Result.CONFIRMED:
            return _queue(Stage.PUBLISHER)
        case Stage.PUBLISHER, Result.STALE if work.publication.returns <= MAX_RETURNS:
            # A page that is to go may have been moved, or have other files by now.
            return _queue(Stage.REVERT if work.target.removes_page else Stage.TESTER)
        case Stage.PUBLISHER, Result.NAME_TAKEN | Result.CONFLICT if (
            work.publication.conflicts <= MAX_CONFLICTS
        ):
            return _queue(maker_of(work))
        case (Stage.PUBLISHER, Result.OK) | (_, Result.ANSWERED):
            return Step(State.DONE, stage)
        case _, Result.FAILED | Result.FAULTY | Result.STALE | Result.NAME_TAKEN | Result.CONFLICT:
            return Step(State.FAILED, stage)
        case _, Result.CANCELLED:
            return Step(State.CANCELLED, stage)
        # The story may have changed since its page was made.
        case _, Result.RETRIED if work.story.rendered and not work.publication.maybe_pushed:
            return _queue(Stage.AGENT)
        # A retry is no way round a confirmation.
        case Stage.PUBLISHER, Result.RETRIED if work.waits:
            return _queue(Stage.TESTER)
        # The best version passed its test, however many repairs that took.
        case Stage.TESTER, Result.RETRIED if work.review.version is not Version.BEST:
            return _queue(stage)
        # A draft that could not be saved is made afresh.
        case Stage.TESTER, Result.RETRIED if (
            work.repair.rounds >= MAX_REPAIRS or work.target.is_exact or intent is Intent.RESEARCH
        ):
            return _queue(maker_of(work))
        case _, Result.RETRIED:
            return _queue(stage)
    raise ValueError(f"A job cannot go on from {stage} with {result}")


def maker_of(work: Work) -> Stage:
    """The stage that made the draft."""
    return Stage.REVERT if work.target.is_exact else Stage.BUILDER if work.plan else Stage.AGENT


def _queue(stage: Stage) -> Step:
    return Step(State.QUEUED, stage)
