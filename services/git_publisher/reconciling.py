"""End the jobs whose commit is on the remote, though the database has no record of it.

A restored backup leaves them: as drafts that wait, or as work that would be done again.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from uuid import UUID

from shared.jobs.lookups import unfinished_among
from shared.jobs.model import Intent, Stage
from shared.jobs.run import Outcome, Run
from shared.jobs.runner import save_outcome
from shared.jobs.store import Jobs


def reconcile(
    jobs: Jobs, commits: Mapping[UUID, str], published: Callable[[Run, str], Outcome]
) -> None:
    """`commits` are by job, oldest first. A worker that has one of the jobs is fenced."""
    with jobs.engine.connect() as connection:
        unrecorded = {job.id for job in unfinished_among(connection, commits)}
    for job_id in filter(unrecorded.__contains__, commits):
        with jobs.changing(job_id) as change:
            # One that may be pushed is with a publisher, or looks for its commit when retried.
            if change.job.commit or change.job.may_be_pushed:
                continue
            change.set(stage=Stage.PUBLISHER)
            run = Run(jobs, change.job)
            run.work.confirmation.confirmed, run.work.cancellation = True, None
            # It may not have been routed yet, or not have been handed over.
            intent = Intent.EDIT if run.job.only_talks else run.job.intent or Intent.EDIT
            save_outcome(change, run, replace(published(run, commits[job_id]), intent=intent))
