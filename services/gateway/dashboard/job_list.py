"""The Jobs view: every request, newest first."""

from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from services.gateway.dashboard import job_page
from services.gateway.dashboard.shell import Shell
from services.gateway.dashboard.streams import Part, Sent, Update, part, stream
from services.gateway.reports.endings import ENDINGS, Ending
from services.gateway.reports.job_lists import newest_jobs
from services.gateway.reports.job_search import matching
from shared.jobs.model import Intent, Stage, State
from shared.site.metadata import list_pages

PAGE_SIZE = 25


class Filter(BaseModel):
    q: str = Field("", max_length=200)
    # "cancelled" is both, and as an `Ending` leaves out what is shown as replaced or discarded.
    state: Ending | State | Literal[""] = Field("", union_mode="left_to_right")
    intent: Intent | Literal[""] = ""
    # A job's number. Paging by it is as quick on the last page as on the first.
    before: int | None = Field(None, ge=1, lt=2**63)

    def address(self, before: int | None = None) -> str:
        given = {**self.model_dump(), "before": before}
        return f"/jobs?{urlencode({name: value for name, value in given.items() if value})}"


def routes(shell: Shell) -> APIRouter:
    router = APIRouter()

    @router.get("/jobs")
    def page(request: Request, wanted: Annotated[Filter, Query()]) -> Response:
        rows = _rows(shell, wanted)
        return shell.page(
            request, "jobs.html", rows=rows, wanted=wanted, states=ENDINGS, intents=Intent
        )

    @router.get("/jobs/stream")
    def follow(wanted: Annotated[Filter, Query()]) -> Response:
        sent = Sent()

        def look() -> Update | None:
            changes = sent.changes(_rows(shell, wanted))
            return Update(changes) if changes else None

        return stream(shell.news, look, pause=0.5)

    router.include_router(job_page.routes(shell))
    return router


def _titles(shell: Shell) -> dict[str, str]:
    state = shell.mirror.state()
    pages = list_pages(shell.mirror.at(state.head)) if state else []
    return {page.path: page.title for page in pages}


def _rows(shell: Shell, wanted: Filter) -> list[Part]:
    """A row for each job, and a last one that leads on or says that there are none."""
    found = newest_jobs(
        shell.jobs.engine,
        PAGE_SIZE + 1,
        search=matching(wanted.q, _titles(shell)) if wanted.q else None,
        state=wanted.state,
        intent=wanted.intent,
        before=wanted.before,
    )
    shown = found[:PAGE_SIZE]
    older = wanted.address(shown[-1].number) if found[PAGE_SIZE:] else None
    ending = shell.render("jobs_end.html", wanted=wanted, older=older, found=bool(found))
    return [
        *(
            part(f"job-{job.id}", shell.render("jobs_row.html", job=job, stage=Stage(job.stage)))
            for job in shown
        ),
        part("jobs-end", ending),
    ]
