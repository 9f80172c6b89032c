"""Whether a job ended in a refusal. Its events say so, and its row once they are pruned."""

from sqlalchemy import exists

from shared.db.tables import events, jobs
from shared.jobs.events import Kind

_later = events.alias("later")
# A job can get past a refused call, and fail later for another reason.
_WENT_ON = exists().where(
    _later.c.job_id == events.c.job_id,
    _later.c.number > events.c.number,
    _later.c.kind.in_((Kind.STAGE, Kind.MODEL_CALL, Kind.ERROR)),
)
WAS_REFUSED = jobs.c.refused | (
    exists()
    .where(events.c.job_id == jobs.c.id, events.c.data.contains({"refused": True}), ~_WENT_ON)
    .correlate(jobs)
)
