"""The Play view: who is at a table now, and a page tried as two players."""

from fastapi import APIRouter, HTTPException, Request, Response
from sqlalchemy import Connection

from services.gateway.dashboard.shell import Shell
from services.gateway.dashboard.site import NO_SUCH_PAGE, Chosen, PathQuery
from services.gateway.play.pages import sharing_paths
from shared.pages.model import Page
from shared.pages.store import page_at, pages_at, pages_with_ids
from shared.pages.titles import title_of
from shared.play.address import public_address
from shared.play.data import reset
from shared.play.model import TRIAL_GUILD, Space
from shared.play.news import live_games
from shared.play.tickets import issue_ticket, play_link

PLAYERS = ("Player 1", "Player 2")


def routes(shell: Shell) -> APIRouter:
    router, engine = APIRouter(prefix="/play"), shell.jobs.engine

    @router.get("")
    def rooms(request: Request) -> Response:
        paths = sharing_paths(engine)
        with engine.connect() as connection:
            games, shared = live_games(connection), pages_at(connection, paths).values()
            played = pages_with_ids(connection, {game.page_id for game in games})
        return shell.page(
            request,
            "play.html",
            games=games,
            pages=shared,
            titles={page.id: title_of(engine, page) for page in (*shared, *played)},
            trial_guild=TRIAL_GUILD,
            address=public_address(shell.jobs.bus, shell.settings),
        )

    @router.get("/trial")
    def trial(request: Request, path: PathQuery) -> Response:
        with engine.begin() as connection:
            page = _existing(connection, path)
            space = Space(page.id, TRIAL_GUILD)
            tickets = {name: issue_ticket(connection, space, name, None) for name in PLAYERS}
        address = shell.site_address(request)
        links = {name: play_link(address, ticket) for name, ticket in tickets.items()}
        title = title_of(engine, page)
        return shell.page(request, "play_trial.html", path=path, name=title, links=links)

    @router.post("/trial/reset", status_code=204)
    def start_over(chosen: Chosen) -> None:
        with engine.begin() as connection:
            reset(connection, Space(_existing(connection, chosen.path).id, TRIAL_GUILD))

    return router


def _existing(connection: Connection, path: str) -> Page:
    if "\0" in path or not (page := page_at(connection, path)) or page.taken_down:
        raise HTTPException(404, NO_SUCH_PAGE)
    return page
