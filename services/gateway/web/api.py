"""The application on `GUI_PORT`."""

from functools import cache, partial

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from services.gateway.capacity import WebLimits
from services.gateway.dashboard.app import create_dashboard
from services.gateway.news import News
from services.gateway.web.bodies import BodyLimits
from services.gateway.web.description import describe
from services.gateway.web.faults import EXPECTED, fault_of
from services.gateway.web.guard import Guard
from services.gateway.web.gui_token import gui_token
from services.gateway.web.job_routes import job_routes
from services.gateway.web.logins import Logins
from services.gateway.web.overview_routes import overview_routes
from services.gateway.web.play_routes import play_routes
from shared.jobs.store import Jobs
from shared.settings import Settings, is_loopback


def create_api(jobs: Jobs, news: News, settings: Settings) -> FastAPI:
    # The interactive documentation pages would load their scripts from a CDN.
    app = FastAPI(
        title="Sportello",
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    token, limits = gui_token(settings), WebLimits(jobs.engine, settings)
    app.openapi = cache(partial(describe, app, has_token=bool(token)))  # type: ignore[method-assign]
    # The last to be added is the first to see a request, so no stranger's body is read.
    app.add_middleware(BodyLimits)
    app.add_middleware(
        Guard,
        logins=Logins(jobs.engine, token) if token else None,
        public=not is_loopback(settings.gui_host),
        has_dashboard=not settings.no_gui,
    )

    app.include_router(job_routes(jobs, news, settings, limits))
    app.include_router(overview_routes(jobs, settings))
    app.include_router(play_routes(jobs, settings))
    if not settings.no_gui:
        # It answers whatever no route here does.
        app.router.default = create_dashboard(jobs, news, settings, limits)

    for kind in EXPECTED:
        app.exception_handler(kind)(_expected)
    app.exception_handler(RequestValidationError)(_invalid)
    app.exception_handler(405)(_wrong_method)
    return app


async def _expected(_request: Request, error: Exception) -> JSONResponse:
    status, detail, headers = fault_of(error)
    return JSONResponse({"detail": detail}, status, headers)


async def _invalid(_request: Request, error: RequestValidationError) -> JSONResponse:
    # FastAPI's own answer repeats the input, and fails if that is not valid Unicode.
    faults = [{key: fault[key] for key in ("type", "loc", "msg")} for fault in error.errors()]
    return JSONResponse({"detail": faults}, 422)


async def _wrong_method(request: Request, error: HTTPException) -> JSONResponse:
    # Starlette names the methods of only the first route that has the path.
    methods = sorted(request.app.openapi()["paths"].get(request.scope["path"], ()))
    headers = {"Allow": ", ".join(methods).upper()} if methods else error.headers
    return JSONResponse({"detail": error.detail}, 405, headers)
