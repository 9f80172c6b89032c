"""One job's page: how it ended, and everything that happened on the way."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query, Request, Response

from services.gateway.dashboard.shell import Shell
from services.gateway.dashboard.streams import Part, Sent, Update, part, stream
from services.gateway.dashboard.turns import ask_name_of, turns_of
from services.gateway.reports.timeline import timeline_of
from services.gateway.web.job_routes import LAST_NUMBER, JobId
from services.gateway.web.schemas import view_of
from shared.jobs.diffs import diff_of
from shared.jobs.model import ACTIVE, Job
from shared.jobs.pictures import picture_of_event
from shared.jobs.undone import undone_since
from shared.messages import say
from shared.model_calls import prompt_and_completion
from shared.site.paths import content_type

MOST_DIFF_LINES = 3_000
Before = Annotated[int | None, Query(ge=2, le=LAST_NUMBER)]


def routes(shell: Shell) -> APIRouter:
    router = APIRouter(prefix="/jobs/{job_id}")
    jobs = shell.jobs

    @router.get("")
    def page(request: Request, job_id: JobId, before: Before = None) -> Response:
        job = jobs.get(job_id)
        lists = _lists(shell, job, shell.site_address(request), before)
        return shell.page(request, "job.html", job=job, ask_name=ask_name_of(job), **lists)

    @router.get("/stream")
    def follow(request: Request, job_id: JobId, before: Before = None) -> Response:
        jobs.get(job_id)
        site, shown = shell.site_address(request), None
        sent = {name: Sent() for name in ("asking", "summary", "outcome", "steps", "changes")}

        def look() -> Update | None:
            nonlocal shown
            job = jobs.get(job_id)
            is_undone = job.commit and job.id in undone_since(jobs.engine, job.number)
            if shown == (now := (job.last_event, job.state, job.stage, is_undone)):
                return None
            shown = now
            lists = _lists(shell, job, site, before)
            return Update({name: sent[name].changes(parts) for name, parts in lists.items()})

        return stream(shell.news, look, pause=0.2, job_id=str(job_id))

    @router.get("/calls/{call_id}")
    def call(job_id: JobId, call_id: Annotated[int, Path(ge=0, lt=2**63)]) -> dict[str, str]:
        if not (words := prompt_and_completion(jobs.engine, job_id, call_id)):
            raise HTTPException(404, "This job made no such call.")
        return {"html": shell.render("job_call.html", **words)}

    @router.get("/diff")
    def diff(job_id: JobId) -> dict[str, str]:
        job = jobs.get(job_id)
        if job.state in ACTIVE:
            raise HTTPException(409, say("web.no_diff_yet"))
        kept = bool(jobs.events(job_id, after=job.last_event - 1))
        lines = diff_of(jobs.engine, job).split("\n")[:-1] if kept else []
        shown, left_out = lines[:MOST_DIFF_LINES], len(lines[MOST_DIFF_LINES:])
        return {"html": shell.render("job_diff.html", lines=shown, left_out=left_out, kept=kept)}

    @router.get("/pictures/{number}")
    def picture(job_id: JobId, number: Annotated[int, Path(ge=1, le=LAST_NUMBER)]) -> Response:
        with jobs.engine.connect() as connection:
            jpeg = picture_of_event(connection, job_id, number)
        if not jpeg:
            raise HTTPException(404, "That event has no screenshot.")
        return Response(jpeg, media_type="image/jpeg")

    @router.get("/attached/{name}")
    def attached(job_id: JobId, name: str) -> Response:
        for file in jobs.attachments(job_id):
            if (file.name, file.kind) == (name, "image"):
                return Response(file.content, media_type=content_type(name))
        raise HTTPException(404, "This job came with no such picture.")

    return router


def _lists(shell: Shell, job: Job, site: str, before: int | None) -> dict[str, list[Part]]:
    with shell.jobs.engine.connect() as connection:
        timeline = timeline_of(connection, job, before)
    pictured = shell.jobs.screenshot(job.id) is not None
    (turn,) = turns_of(shell, [job], site)
    usage = view_of(job, shell.jobs, shell.settings).usage
    state = shell.mirror.state() if job.commit else None
    remote = state.remote.removesuffix(".git") if state else ""
    on_github = (
        f"{remote}/commit/{job.commit}" if remote.startswith("https://github.com/") else None
    )

    def drawn(name: str, template: str, **values: object) -> Part:
        return part(name, shell.render(template, job=job, turn=turn, **values))

    steps = [
        drawn(f"step-{step.opening.number if step.opening else 0}", "job_step.html", step=step)
        for step in timeline.steps
    ]
    if timeline.earlier or timeline.pruned or before:
        steps.insert(0, drawn("gap", "job_gap.html", timeline=timeline, before=before))
    changed = job.state not in ACTIVE and (job.commit or shell.jobs.draft(job.id))
    return {
        "asking": [drawn("asked", "job_request.html")],
        "summary": [drawn("figures", "job_figures.html", usage=usage)],
        "outcome": [drawn("result", "job_result.html", pictured=pictured, on_github=on_github)],
        "steps": steps,
        "changes": [drawn("diff", "job_changes.html")] if changed else [],
    }
