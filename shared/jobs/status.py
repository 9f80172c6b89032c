"""What became of a job after it published."""

from sqlalchemy import select

from shared.db.tables import deployments, jobs
from shared.jobs.model import Deployment, Job
from shared.jobs.store import Jobs


def deployment_of(store: Jobs, job: Job) -> Deployment | None:
    with store.engine.connect() as connection:
        status = connection.scalar(
            select(deployments.c.status).where(deployments.c.job_id == job.id)
        )
    return Deployment(status) if status else None


def published_jobs(store: Jobs, limit: int = 300) -> list[Job]:
    """From every conversation, newest first."""
    query = select(jobs).where(jobs.c.commit.is_not(None)).order_by(jobs.c.stopped_at.desc())
    with store.engine.connect() as connection:
        return [
            Job.model_validate(row) for row in connection.execute(query.limit(limit)).mappings()
        ]
