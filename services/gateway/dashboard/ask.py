"""The Ask view: a conversation, with its latest page beside it.

The browser is only ever sent the conversation as it stands, so no answer can arrive late.
"""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Body, Path, Query, Request, Response
from pydantic import Base64Bytes, BaseModel, Field, ValidationInfo, field_validator

from services.gateway.dashboard.ask_handler import AskHandler, is_correctable
from services.gateway.dashboard.shell import Shell
from services.gateway.dashboard.streams import Part, Sent, Update, part, stream
from services.gateway.dashboard.suggestions import welcome
from services.gateway.dashboard.turns import ASK_NAME, conversation_named, turns_of
from services.gateway.progress import Action
from services.gateway.reports.job_lists import pages_before, progress_in
from services.gateway.uploads.accepting import MAX_FILE, MAX_FILES, UNSAID, accept_all, check_limits
from services.gateway.web.job_routes import JobId
from shared.jobs.lookups import jobs_with_ids
from shared.jobs.model import ACTIVE, MAX_REQUEST_LENGTH
from shared.jobs.undone import undone_since

TURNS_SHOWN = 20
Name = Annotated[str, Path(pattern=ASK_NAME)]


class Upload(BaseModel):
    name: str = Field(max_length=1_000)
    content: Base64Bytes


class Said(BaseModel):
    files: list[Upload] = []
    text: str = Field(max_length=MAX_REQUEST_LENGTH)
    key: str = Field(pattern=r"^[0-9a-f]{16}$")
    on_show: UUID | None = None

    @field_validator("text")
    @classmethod
    def _says_something(cls, text: str, info: ValidationInfo) -> str:
        if not (text := text.replace("\0", "").strip()) and not info.data.get("files"):
            raise ValueError("must not be blank")
        return text or UNSAID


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
        store, conversation = self._shell.jobs, self._conversation
        newest = progress_in(store.engine, conversation, self._turns + 1)
        shown, has_earlier = newest[: self._turns], len(newest) > self._turns
        # These are sent as hidden turns, so that the frame keeps its page.
        earlier = (
            pages_before(store.engine, conversation, shown[-1].number, TURNS_SHOWN)
            if has_earlier
            else []
        )
        marks = [*shown, *earlier][::-1]
        undone = undone_since(store.engine, marks[0].number) if marks else set()
        hidden = {mark.id for mark in earlier}
        versions = {mark.id: (*mark, mark.id in undone, mark.id in hidden) for mark in marks}
        if versions == self._seen:
            return None
        self._seen = versions
        stale = [job_id for job_id, version in versions.items() if version not in self._drawn]
        for turn in turns_of(self._shell, jobs_with_ids(store, stale), self._site):
            job = turn.job
            html = self._shell.render("ask_turn.html", job=job, turn=turn, hidden=job.id in hidden)
            self._drawn[versions[job.id]] = part(f"turn-{job.id}", html)
        self._drawn = {version: self._drawn[version] for version in versions.values()}
        active = [mark for mark in marks if mark.state in ACTIVE]
        return Update(
            {
                "turns": self._sent.changes(list(self._drawn.values())),
                "working": str(active[0].id) if active else None,
                "correctable": is_correctable([mark.intent for mark in active]),
                "earlier": has_earlier,
            }
        )


def routes(shell: Shell) -> APIRouter:
    router = APIRouter()
    handler = AskHandler(shell.jobs, shell.limits)

    @router.get("/")
    def page(request: Request) -> Response:
        limits = {"turns": TURNS_SHOWN, "most_files": MAX_FILES, "most_bytes": MAX_FILE}
        return shell.page(request, "ask.html", welcome=welcome(shell), **limits)

    @router.get("/ask/{name}/stream")
    def follow(
        request: Request, name: Name, turns: Annotated[int, Query(ge=1, le=10_000)] = TURNS_SHOWN
    ) -> Response:
        thread = Thread(shell, conversation_named(name), shell.site_address(request), turns)
        return stream(shell.news, thread.look, pause=0.08)

    @router.post("/ask/{name}", status_code=202)
    def say(name: Name, said: Said) -> dict[str, UUID]:
        check_limits([(file.name, len(file.content)) for file in said.files])
        files = accept_all((file.name, file.content) for file in said.files)
        job = handler.ask(conversation_named(name), said.text, said.key, said.on_show, files)
        return {"id": job.id}

    @router.post("/jobs/{job_id}/{action}")
    def press(
        job_id: JobId, action: Action, seen_at: Annotated[datetime | None, Body(embed=True)] = None
    ) -> dict[str, UUID]:
        """`seen_at` names the draft on show, so that Publish confirms no later one."""
        return {"id": handler.press(action, job_id, seen_at).id}

    return router
