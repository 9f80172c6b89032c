"""Every transition of a job, in one pure function."""

from enum import Enum, auto
from typing import NamedTuple

from shared.jobs.model import Intent, Stage, State, Work

MAX_REPAIRS = 3
MAX_RETURNS = 4


class Result(Enum):
    """What a stage, or a person, has to report."""

    OK = auto()
    # The stage's reply is the whole answer.
    ANSWERED = auto()
    FAILED = auto()
    # The Tester found something that blocks publishing.
    FAULTY = auto()
    # A file that the page loads changed after the test.
    STALE = auto()
    # Someone pushed a page of the same name after ours was reserved.
    NAME_TAKEN = auto()
    CANCELLED = auto()
    CONFIRMED = auto()
    RETRIED = auto()


class Step(NamedTuple):
    state: State
    stage: Stage


def first_stage(intent: Intent | None) -> Stage:
    if intent is None:
        return Stage.ROUTER
    return Stage.ARCHITECT if intent is Intent.CREATE else Stage.AGENT


def next_step(stage: Stage, result: Result, intent: Intent | None, work: Work) -> Step:
    match stage, result:
        case Stage.ROUTER, Result.OK if intent:
            return Step(State.QUEUED, first_stage(intent))
        case Stage.ARCHITECT, Result.OK:
            return Step(State.QUEUED, Stage.BUILDER)
        case Stage.BUILDER | Stage.REPAIR, Result.OK:
            return Step(State.QUEUED, Stage.TESTER)
        case Stage.TESTER, Result.OK:
            return Step(State.QUEUED, Stage.SCRIBE)
        case Stage.TESTER, Result.FAULTY if work.repairs < MAX_REPAIRS and not work.stock:
            return Step(State.QUEUED, Stage.REPAIR)
        case Stage.SCRIBE, Result.OK:
            return Step(State.WAITING if work.untested else State.QUEUED, Stage.PUBLISHER)
        case Stage.PUBLISHER, Result.CONFIRMED:
            return Step(State.QUEUED, Stage.PUBLISHER)
        case Stage.PUBLISHER, Result.STALE if work.returns <= MAX_RETURNS:
            return Step(State.QUEUED, Stage.TESTER)
        case Stage.PUBLISHER, Result.NAME_TAKEN if work.returns <= MAX_RETURNS:
            return Step(State.QUEUED, Stage.BUILDER)
        case (Stage.PUBLISHER, Result.OK) | (_, Result.ANSWERED):
            return Step(State.DONE, stage)
        case _, Result.FAILED | Result.FAULTY | Result.STALE | Result.NAME_TAKEN:
            return Step(State.FAILED, stage)
        case _, Result.CANCELLED:
            return Step(State.CANCELLED, stage)
        # A retry is no way round a confirmation: an untested draft is tested again.
        case Stage.PUBLISHER, Result.RETRIED if work.untested and not work.maybe_pushed:
            return Step(State.QUEUED, Stage.TESTER)
        # A page that repairs could not save is built afresh.
        case Stage.TESTER, Result.RETRIED if work.repairs >= MAX_REPAIRS:
            return Step(State.QUEUED, Stage.BUILDER)
        case _, Result.RETRIED:
            return Step(State.QUEUED, stage)
    raise ValueError(f"A job cannot go on from {stage} with {result}")
