"""The dashboard as an application of its own, so that none of it is part of the API."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from services.gateway.capacity import WebLimits
from services.gateway.dashboard.faults import EXPLAINED, explained
from services.gateway.dashboard.shell import Shell
from services.gateway.dashboard.views import VIEWS
from services.gateway.news import News
from shared.jobs.store import Jobs
from shared.settings import Settings


class _Static(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # Or a browser would run an old script against an upgraded server.
        response.headers["Cache-Control"] = "no-cache"
        return response


def create_dashboard(jobs: Jobs, news: News, settings: Settings, limits: WebLimits) -> FastAPI:
    app = FastAPI(openapi_url=None)
    shell = Shell(jobs, news, settings, limits, {view.path: view.title for view in VIEWS})
    for view in VIEWS:
        app.include_router(view.routes(shell))
    app.mount("/static", _Static(directory=Path(__file__).with_name("static")))

    def explain(request: Request, error: Exception) -> Response:
        status, detail, headers = explained(error)
        if "text/html" in request.headers.get("accept", ""):
            return shell.page(request, "fault.html", status, code=status, detail=detail)
        return JSONResponse({"detail": detail}, status, headers)

    for kind in EXPLAINED:
        app.add_exception_handler(kind, explain)
    return app
