"""How far a job has got, and what a person can do about it. Discord and the dashboard agree."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum

from shared.jobs.bus import Bus
from shared.jobs.events import Event, Kind
from shared.jobs.model import ACTIVE, CHANGES_SITE, Job, Stage, State
from shared.messages import say
from shared.play.address import play_address
from shared.settings import Settings
from shared.site.paths import link


class Action(StrEnum):
    STOP = "stop"
    RETRY = "retry"
    PUBLISH = "publish"
    DISCARD = "discard"
    DIFF = "diff"
    UNDO = "undo"
    ACCEPT = "accept"
    REJECT = "reject"
    # Of a suggestion, in Discord. For the host, Publish and Discard do the first two.
    APPROVE = "approve"
    DECLINE = "decline"
    WITHDRAW = "withdraw"
    # Confirms the hand-over of a page, in Discord.
    GIVE = "give"
    # In Discord: of a published page, and of a change to someone else's that was not made.
    REMIX = "remix"
    REMIX_INSTEAD = "remix_instead"
    # In Discord: of a published page, to the admins.
    REPORT = "report"


def actions_for(job: Job) -> tuple[Action, ...]:
    if job.state in ACTIVE:
        return (Action.STOP,)
    if job.state is State.FAILED:
        return (Action.RETRY,)
    if job.state is State.WAITING:
        return Action.DIFF, Action.PUBLISH, Action.DISCARD
    if job.work.story.proposes:
        return Action.ACCEPT, Action.REJECT
    return (Action.DIFF, Action.UNDO) if job.commit else ()


def shows_steps(job: Job) -> bool:
    """A turn of a story is talk, until it has a page to test and publish."""
    return job.intent in CHANGES_SITE or job.work.story.rendered is not None


def steps_of(job: Job, events: Iterable[Event]) -> list[Stage]:
    """The stages after the router, the present one last. One that ran twice over counts once."""
    stages = [Stage(event.data["stage"]) for event in events if event.kind is Kind.STAGE]
    if job.state is State.QUEUED:
        stages.append(job.stage)
    return [
        s for i, s in enumerate(stages) if s is not Stage.ROUTER and stages[i + 1 : i + 2] != [s]
    ]


def time_taken(job: Job, events: Iterable[Event]) -> tuple[float, datetime]:
    """Seconds, without those spent waiting for a person, and when it was last set going."""
    seconds, since, working = 0.0, job.created_at, True
    for index, event in enumerate(each for each in events if each.kind is Kind.STATE):
        resumes = event.data.get("state") == State.QUEUED
        # The stop before a retry may have been pruned.
        if resumes and (not working or (index == 0 and event.number > 1)):
            since = event.at
        elif working and not resumes:
            seconds += (event.at - since).total_seconds()
        working = resumes
    return seconds, since


def rating_of(job: Job) -> tuple[str, str] | None:
    """The figure that its page is shown with, and that figure's name.

    The test's score says only that a page works, so the Reviewer's word takes its place. A page
    with an unmet wish gets no number that could be read as praise.
    """
    work, test = job.work, job.work.test
    if missed := len(work.unmet) + len(work.plan.left_out if work.plan else ()):
        return say("review.wishes"), say("review.not_met", count=missed)
    if work.review.verdict:
        grade = f"{work.review.verdict.grade:g}/10"
        return say("review.grade"), say("review.partly_tested", grade=grade) if test.gaps else grade
    if test.score is None or test.untested:
        return None
    score = say("partly_tested.score", score=test.score) if test.gaps else f"{test.score}/100"
    return say("card.test_score"), score


def preview_link(job: Job, bus: Bus, settings: Settings) -> str | None:
    """Where a waiting draft can be looked at. The job's id is the unguessable part."""
    if not (job.has_a_preview and job.work.draft.page):
        return None
    return link(play_address(bus, settings), f".preview/{job.id}/{job.work.draft.page}")
