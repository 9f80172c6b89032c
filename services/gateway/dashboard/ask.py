"""The Ask view."""

from fastapi import APIRouter, Request, Response

from services.gateway.dashboard.shell import Shell


def routes(shell: Shell) -> APIRouter:
    router = APIRouter()

    @router.get("/")
    def page(request: Request) -> Response:
        return shell.page(request, "ask.html")

    return router
