"""The Ask view: a conversation, with its latest page beside it.

The browser is only ever sent the conversation as it stands, so no answer can arrive late.
"""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Body, Path, Query, Request, Response
from pydantic import BaseModel, Field, field_validator

from services.gateway.dashboard.ask_handler import AskHandler
from services.gateway.dashboard.shell import Shell
from services.gateway.dashboard.streams import Part, Sent, Update, part, stream
from services.gateway.dashboard.suggestions import welcome
from services.gateway.dashboard.turns import ASK_NAME, conversation_named, turns_of
from services.gateway.progress import Action
from services.gateway.reports.job_lists import progress_in
from services.gateway.web.job_routes import JobId
from shared.jobs.lookups import jobs_with_ids
from shared.jobs.model import ACTIVE, MAX_REQUEST_LENGTH
from shared.jobs.undone import undone_since

TURNS_SHOWN = 20
Name = Annotated[str, Path(pattern=ASK_NAME)]


class Said(BaseModel):
    text: str = Field(max_length=MAX_REQUEST_LENGTH)
    key: str = Field(pattern=r"^[0-9a-f]{16}$")
    on_show: UUID | None = None

    @field_validator("text")
    @classmethod
    def _says_something(cls, text: str) -> str:
        if not (text := text.replace("\0", "").strip()):
            raise ValueError("must not be blank")
        return text


class Thread:
    """One client's view of a conversation. A turn is drawn again only when its job has moved."""

    def __init__(self, shell: Shell, conversation: str, site: str, turns: int) -> None:
        self._shell = shell
        self._site = site
        self._turns = turns
        self._conversation = conversation
        self._seen: object = None
        self._drawn: dict[object, Part] = {}
        self._sent = Sent()

    def look(self) -> Update | None:
        store = self._shell.jobs
        marks = progress_in(store.engine, self._conversation, self._turns + 1)
        if marks == self._seen:
            return None
        self._seen, shown = marks, marks[: self._turns][::-1]
        undone = undone_since(store.engine, shown[0].number) if shown else set()
        versions = {mark.id: (*mark, mark.id in undone) for mark in shown}
        stale = [job_id for job_id, version in versions.items() if version not in self._drawn]
        moved = jobs_with_ids(store, stale)
        for turn in turns_of(self._shell, moved, self._site, undone):
            html = self._shell.render("ask_turn.html", job=turn.job, turn=turn)
            self._drawn[versions[turn.job.id]] = part(f"turn-{turn.job.id}", html)
        self._drawn = {version: self._drawn[version] for version in versions.values()}
        return Update(
            {
                "turns": self._sent.changes(list(self._drawn.values())),
                "working": next((str(mark.id) for mark in shown if mark.state in ACTIVE), None),
                "earlier": len(marks) > len(shown),
            }
        )


def routes(shell: Shell) -> APIRouter:
    router = APIRouter()
    handler = AskHandler(shell.jobs, shell.limits)

    @router.get("/")
    def page(request: Request) -> Response:
        return shell.page(request, "ask.html", welcome=welcome(shell), turns=TURNS_SHOWN)

    @router.get("/ask/{name}/stream")
    def follow(
        request: Request, name: Name, turns: Annotated[int, Query(ge=1, le=10_000)] = TURNS_SHOWN
    ) -> Response:
        thread = Thread(shell, conversation_named(name), shell.site_address(request), turns)
        return stream(shell.news, thread.look, pause=0.08)

    @router.post("/ask/{name}", status_code=202)
    def say(name: Name, said: Said) -> dict[str, UUID]:
        return {"id": handler.ask(conversation_named(name), said.text, said.key, said.on_show).id}

    @router.post("/jobs/{job_id}/{action}")
    def press(
        job_id: JobId, action: Action, seen_at: Annotated[datetime | None, Body(embed=True)] = None
    ) -> dict[str, UUID]:
        """`seen_at` names the draft on show, so that Publish confirms no later one."""
        return {"id": handler.press(action, job_id, seen_at).id}

    return router
