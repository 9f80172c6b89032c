"""The dashboard as an application of its own, so that none of it is part of the API."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException
from starlette.types import Scope

from services.gateway.dashboard.shell import Shell
from services.gateway.dashboard.views import VIEWS
from services.gateway.news import News
from shared.jobs.store import Conflict, Jobs, NoSuchJob
from shared.settings import Settings


class _Static(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # Or a browser would run an old script against an upgraded server.
        response.headers["Cache-Control"] = "no-cache"
        return response


def create_dashboard(jobs: Jobs, news: News, settings: Settings) -> FastAPI:
    app = FastAPI(openapi_url=None)
    shell = Shell(jobs, news, settings, {view.path: view.title for view in VIEWS})
    for view in VIEWS:
        app.include_router(view.routes(shell))
    app.mount("/static", _Static(directory=Path(__file__).with_name("static")))

    def explain(request: Request, error: Exception) -> Response:
        status, detail = _fault(error)
        if "text/html" in request.headers.get("accept", ""):
            return shell.page(request, "fault.html", status, code=status, detail=detail)
        return JSONResponse({"detail": detail}, status)

    for kind in (HTTPException, RequestValidationError, NoSuchJob, Conflict, OperationalError):
        app.add_exception_handler(kind, explain)
    return app


def _fault(error: Exception) -> tuple[int, str]:
    match error:
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            fault = error.errors()[0]
            return 422, f"{fault['loc'][-1]}: {fault['msg']}"
        case NoSuchJob():
            return 404, "There is no such job."
        case Conflict():
            return 409, str(error)
    return 503, "PostgreSQL cannot be reached. Try again shortly."
