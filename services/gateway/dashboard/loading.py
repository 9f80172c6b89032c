"""The dashboard is loaded by its first visitor, so a start does not wait for it."""

import asyncio

from starlette.types import ASGIApp, Receive, Scope, Send

from services.gateway.capacity import WebLimits
from services.gateway.news import News
from shared.jobs.store import Jobs
from shared.settings import Settings


def dashboard_on_demand(jobs: Jobs, news: News, settings: Settings, limits: WebLimits) -> ASGIApp:
    loaded: ASGIApp | None = None
    loading = asyncio.Lock()

    def load() -> ASGIApp:
        from services.gateway.dashboard.app import create_dashboard

        return create_dashboard(jobs, news, settings, limits)

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        nonlocal loaded
        async with loading:
            loaded = loaded or await asyncio.to_thread(load)
        await loaded(scope, receive, send)

    return serve
