"""Using the dashboard's Ask view in a browser."""

from uuid import UUID

from playwright.sync_api import expect

from shared.jobs.model import ACTIVE
from tests.support.waiting import eventually

ASK = "/ask/ask-0123456789abcdef"


def say(page, text):
    page.get_by_label("Your request").fill(text)
    page.keyboard.press("Enter")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def job_at_work(page, jobs):
    """For a moment after a job has ended, the Stop button may still be that job's."""

    def shown():
        job_id = page.locator("#stop").evaluate("stop => !stop.hidden && stop.dataset.job")
        job = job_id and jobs.get(UUID(job_id))
        return job if job and job.state in ACTIVE else None

    job = eventually(shown)
    expect(button(page, "Stop")).to_be_visible()
    return job
