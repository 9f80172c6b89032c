"""Explanations that a person needs once. Nothing that they must know of a job belongs here."""

import hashlib

from shared.jobs.model import Job
from shared.jobs.run import Run
from shared.jobs.store import Jobs
from shared.messages import say

# After this long they may have forgotten.
REMEMBERED_SECONDS = 24 * 60 * 60


def is_news(jobs: Jobs, job: Job, subject: str) -> bool:
    """True of the first job of its requester to ask, however often that one asks."""
    asker = job.work.request.asker
    whom = asker.user_id if asker else job.conversation
    name = hashlib.sha256(f"{whom} {subject}".encode()).hexdigest()
    return jobs.bus.claim_notice(name, job.id, REMEMBERED_SECONDS)


def with_how_to_add_a_model(run: Run, reply: str) -> str:
    if is_news(run.jobs, run.job, "no model"):
        return f"{reply}\n{say('no_model.how_to_add')}"
    return reply
