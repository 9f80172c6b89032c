"""The application on `SITE_PORT`."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from fastapi import FastAPI
from redis import RedisError
from sqlalchemy.exc import OperationalError
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute

from services.play_server.database import Database
from services.play_server.frame import play_routes
from services.play_server.language import InBrowsersLanguage
from services.play_server.peers import Peers
from services.play_server.site import site_routes
from services.play_server.sockets import Sockets
from shared.jobs.store import Jobs
from shared.messages import say
from shared.settings import Settings


def create_app(jobs: Jobs, settings: Settings) -> FastAPI:
    database, peers = Database(jobs.engine), Peers(jobs.bus.url)
    sockets = Sockets(database, peers)

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(peers.run())
            polling = tasks.create_task(sockets.keep_polling())
            yield
            polling.cancel()
            peers.close()
        database.close()

    def probe(request: Request) -> Response:
        """For the doctor, which checks that the public address leads to this Sportello."""
        answer = jobs.bus.answer_probe(request.path_params["name"])
        return PlainTextResponse(answer or say("web.not_found"), 200 if answer else 404)

    routes = [
        WebSocketRoute("/.play/socket", sockets.serve),
        Route("/.play/probe/{name:uuid}", probe),
        *play_routes(jobs, settings),
        *site_routes(jobs),
    ]
    app = FastAPI(routes=routes, lifespan=lifespan, openapi_url=None)
    app.add_middleware(InBrowsersLanguage)
    for outage in (OperationalError, RedisError):
        app.add_exception_handler(outage, _unavailable)
    app.state.visitors = sockets.visitors
    return app


async def _unavailable(_request: Request, _error: Exception) -> Response:
    return PlainTextResponse(say("play.unavailable"), 503)
