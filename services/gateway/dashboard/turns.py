"""A job as a turn of a conversation: what there is to show of it, and to press."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from services.gateway.dashboard.shell import Shell
from services.gateway.progress import (
    Action,
    actions_for,
    rating_of,
    shows_steps,
    steps_of,
    time_taken,
)
from services.gateway.reports.job_lists import moves_of, summaries_of
from services.gateway.streaming import answer_so_far
from shared.jobs.model import Cancellation, Intent, Job, Stage, State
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
    undone: bool
    replaced: bool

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


def turns_of(shell: Shell, shown: Sequence[Job], site: str, undone: Container[UUID]) -> list[Turn]:
    """In the same few queries for any number of jobs. `site` is the mirror's address."""
    ids = [job.id for job in shown]
    moves, summaries = moves_of(shell.jobs.engine, ids), summaries_of(shell.jobs.engine, ids)
    state = shell.mirror.state() if any(job.commit for job in shown) else None
    files = shell.mirror.at(state.head) if state else ()

    def turn_of(job: Job) -> Turn:
        # The job may have moved on since it was read.
        own = [event for event in moves[job.id] if event.number <= job.last_event]
        seconds, resumed_at = time_taken(job, own)
        cancelled, is_undone = job.state is State.CANCELLED, job.id in undone
        replaced = job.work.cancellation is Cancellation.REPLACED
        actions = (Action.RETRY,) if cancelled and not replaced else actions_for(job)
        has_steps = shows_steps(job) or job.intent is Intent.SEARCH
        return Turn(
            job=job,
            steps=steps_of(job, own) if has_steps else [],
            so_far=answer_so_far(shell.jobs.engine, job),
            actions=(Action.DIFF,) if is_undone else actions,
            plays_at=None if is_undone else _plays_at(job, site, files),
            seconds=seconds,
            resumed_at=resumed_at,
            cost=summaries[job.id].cost,
            routed=Stage.ROUTER in (job.stage, *(move.data.get("stage") for move in own)),
            ending=summaries[job.id].ending if job.state is State.DONE else job.state,
            undone=is_undone,
            replaced=replaced,
        )

    return [turn_of(job) for job in shown]


def _plays_at(job: Job, site: str, files: Container[str]) -> str | None:
    page = job.work.draft.page
    if job.state is State.WAITING:
        return link(site, f".preview/{job.id}/{page}") if page and job.has_a_preview else None
    if not job.commit:
        return None
    if page is None:
        return f"{site}/"
    return link(site, page) if page in files else None
