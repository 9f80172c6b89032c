"""Where a waiting draft can be looked at. A job's id is the unguessable part of the address."""

from shared.jobs.model import Job, State
from shared.settings import Settings
from shared.site.paths import link


def preview_link(job: Job, settings: Settings) -> str | None:
    if job.state is not State.WAITING or not job.work.page:
        return None
    address = settings.preview_url or settings.local_site_address
    return link(address, f".preview/{job.id}/{job.work.page}")
