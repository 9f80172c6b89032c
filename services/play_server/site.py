"""The site on `SITE_PORT`, served from the mirror as Pages would serve it.

It has a port of its own so that generated pages are of another origin than the API.
"""

from urllib.parse import quote
from uuid import UUID

from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from services.play_server.not_found import not_found
from shared.jobs.change import NoSuchJob
from shared.jobs.store import Jobs
from shared.messages import say
from shared.site.mirror import Draft, Mirror
from shared.site.paths import content_type, file_at, is_private

HEADERS = {
    "Cache-Control": "no-cache",
    "X-Content-Type-Options": "nosniff",
    # A preview's address is its only protection.
    "Referrer-Policy": "same-origin",
}


def site_routes(jobs: Jobs) -> list[Route]:
    mirror = Mirror(jobs.engine)

    def serve(request: Request, path: str, draft: Draft) -> Response:
        state = mirror.state()
        if state is None:
            return PlainTextResponse(say("web.not_set_up"), 503)
        site, wanted = mirror.at(state.head, draft), file_at(path)
        if not is_private(wanted):
            for file in (wanted, f"{wanted}.html"):
                if (content := site.read(file)) is not None:
                    return Response(
                        content, headers={**HEADERS, "Content-Type": content_type(file)}
                    )
                if file in site:
                    return PlainTextResponse(say("web.file_too_large"), 404)
            if f"{wanted}/index.html" in site:
                return RedirectResponse(f"./{quote(wanted.rpartition('/')[2])}/", 301)
        return not_found(request)

    def published(request: Request) -> Response:
        path = request.path_params["path"]
        # A service worker at the root would see every address, and a shell's has its ticket.
        if "service-worker" in request.headers and "/" not in path.strip("/"):
            return not_found(request)
        return serve(request, path, {})

    def preview(request: Request) -> Response:
        job_id: UUID = request.path_params["job_id"]
        try:
            job = jobs.get(job_id)
        except NoSuchJob:
            return not_found(request)
        path = request.path_params["path"]
        return serve(request, path, jobs.draft(job_id)) if job.has_a_preview else not_found(request)

    return [Route("/.preview/{job_id:uuid}/{path:path}", preview), Route("/{path:path}", published)]
