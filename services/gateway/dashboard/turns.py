"""A job as a turn of a conversation: what there is to show of it, and to press."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from datetime import datetime

from services.gateway.dashboard.shell import Shell
from services.gateway.progress import (
    Action,
    actions_for,
    rating_of,
    shows_steps,
    steps_of,
    time_taken,
)
from services.gateway.reports.endings import Ending
from services.gateway.reports.job_lists import attached_to, moves_of, summaries_of
from services.gateway.streaming import answer_so_far
from shared.jobs.model import Intent, Job, Stage, State
from shared.site.paths import link

ASK_NAME = r"^ask-[0-9a-f]{16}$"


@dataclass(frozen=True)
class Turn:
    job: Job
    steps: list[Stage]
    # The beginning of a chat answer.
    so_far: str
    actions: tuple[Action, ...]
    # Where its page can be played at once.
    plays_at: str | None
    seconds: float
    resumed_at: datetime
    cost: float | None
    routed: bool
    ending: str
    # The name and kind of each file that came with it.
    files: list[tuple[str, str]]

    @property
    def rating(self) -> tuple[str, str] | None:
        return rating_of(self.job)


def conversation_named(name: str) -> str:
    """As the API names it, so that `sportello ask --conversation` can join in."""
    return f"api:{name}"


def ask_name_of(job: Job) -> str | None:
    """None unless the job belongs to a conversation of the Ask view."""
    name = job.conversation.removeprefix("api:")
    return name if re.fullmatch(ASK_NAME, name) else None


def turns_of(shell: Shell, shown: Sequence[Job], site: str) -> list[Turn]:
    """In the same few queries for any number of jobs. `site` is the mirror's address."""
    ids = [job.id for job in shown]
    moves, summaries = moves_of(shell.jobs.engine, ids), summaries_of(shell.jobs.engine, ids)
    attached = attached_to(shell.jobs.engine, ids)
    state = shell.mirror.state() if any(job.commit for job in shown) else None
    files = shell.mirror.at(state.head) if state else ()

    def turn_of(job: Job) -> Turn:
        # The job may have moved on since it was read.
        own = [event for event in moves[job.id] if event.number <= job.last_event]
        seconds, resumed_at = time_taken(job, own)
        # If it has moved on, the event that says so has it drawn again.
        summary = summaries[job.id]
        ending = summary.ending if summary.state == job.state else job.state
        has_steps = shows_steps(job) or job.intent is Intent.SEARCH
        return Turn(
            job=job,
            steps=steps_of(job, own) if has_steps else [],
            so_far=answer_so_far(shell.jobs.engine, job),
            actions=_actions(job, ending),
            plays_at=None if ending == Ending.UNDONE else _plays_at(job, site, files),
            seconds=seconds,
            resumed_at=resumed_at,
            cost=summary.cost,
            routed=Stage.ROUTER in (job.stage, *(move.data.get("stage") for move in own)),
            ending=ending,
            files=[(file.name, file.kind) for file in attached[job.id]],
        )

    return [turn_of(job) for job in shown]


def _actions(job: Job, ending: str) -> tuple[Action, ...]:
    if ending == Ending.UNDONE:
        return (Action.DIFF,)
    if ending in (Ending.DISCARDED, Ending.CANCELLED):
        return (Action.RETRY,)
    return actions_for(job)


def _plays_at(job: Job, site: str, files: Container[str]) -> str | None:
    page = job.work.draft.page
    if job.state is State.WAITING:
        return link(site, f".preview/{job.id}/{page}") if page and job.has_a_preview else None
    if not job.commit:
        return None
    if page is None:
        return f"{site}/"
    return link(site, page) if page in files else None
