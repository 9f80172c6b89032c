"""The application on `GUI_PORT`."""

import contextlib
from functools import cache, partial

import redis
from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy.exc import OperationalError

from services.gateway.dashboard.loading import dashboard_on_demand
from services.gateway.news import News
from services.gateway.web.description import describe
from services.gateway.web.guard import Guard
from services.gateway.web.gui_token import gui_token
from services.gateway.web.job_routes import job_routes
from services.gateway.web.overview_routes import overview_routes
from services.gateway.web.schemas import Health
from shared.jobs.store import Conflict, Jobs, NoSuchJob
from shared.services import Service
from shared.settings import Settings, is_loopback
from shared.site.mirror import Mirror


def create_api(jobs: Jobs, news: News, settings: Settings) -> FastAPI:
    # The interactive documentation pages would load their scripts from a CDN.
    app = FastAPI(
        title="Sportello",
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    token = gui_token(settings)
    app.openapi = cache(partial(describe, app, has_token=bool(token)))  # type: ignore[method-assign]
    app.add_middleware(Guard, token=token, public=not is_loopback(settings.gui_host))
    app.include_router(job_routes(jobs, news, settings))
    app.include_router(overview_routes(jobs))
    mirror = Mirror(jobs.engine)

    def health() -> tuple[dict[Service, bool], str | None]:
        alive, site = {Service.GATEWAY}, None
        with contextlib.suppress(redis.RedisError, OperationalError):
            site = mirror.state()
            alive |= jobs.bus.alive()
        return {service: service in alive for service in Service}, site.url if site else None

    @app.head("/healthz", include_in_schema=False)
    @app.get(
        "/healthz",
        response_model=Health,
        responses={503: {"model": Health, "description": "A service is not ready"}},
    )
    def healthz() -> JSONResponse:
        """200 once all six services are ready, and 503 until then."""
        services, site = health()
        ready = all(services.values())
        body = Health(ready=ready, services=services, site=site).model_dump(mode="json")
        return JSONResponse(body, 200 if ready else 503)

    if not settings.no_gui:
        # It answers whatever no route here does.
        app.router.default = dashboard_on_demand(jobs, news, settings)

    @app.exception_handler(405)
    async def wrong_method(request: Request, error: HTTPException) -> JSONResponse:
        # Starlette names the methods of only the first route that has the path.
        methods = sorted(app.openapi()["paths"].get(request.scope["path"], ()))
        headers = {"Allow": ", ".join(methods).upper()} if methods else error.headers
        return JSONResponse({"detail": error.detail}, 405, headers)

    @app.exception_handler(NoSuchJob)
    async def no_such_job(_request: Request, _error: NoSuchJob) -> JSONResponse:
        return JSONResponse({"detail": "There is no such job."}, 404)

    @app.exception_handler(Conflict)
    async def conflict(_request: Request, error: Conflict) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 409)

    @app.exception_handler(OperationalError)
    async def database_away(_request: Request, _error: OperationalError) -> JSONResponse:
        return JSONResponse({"detail": "PostgreSQL cannot be reached. Try again shortly."}, 503)

    @app.exception_handler(RequestValidationError)
    async def invalid(_request: Request, error: RequestValidationError) -> JSONResponse:
        # FastAPI's own answer repeats the input, and fails if that is not valid Unicode.
        faults = [{key: fault[key] for key in ("type", "loc", "msg")} for fault in error.errors()]
        return JSONResponse({"detail": faults}, 422)

    return app
