"""The Site view: every page, its last check and its history."""

import secrets
from collections import Counter
from dataclasses import dataclass
from math import ceil
from pathlib import PurePosixPath
from typing import Annotated, Literal
from urllib.parse import urlencode
from uuid import UUID, uuid5

from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import BaseModel, Field

from services.gateway.dashboard.page_history import history_of_file, history_of_page, owner_name
from services.gateway.dashboard.shell import Shell
from services.gateway.dashboard.turns import conversation_named
from services.gateway.play.pages import sharing_paths
from shared.jobs import parts
from shared.jobs.lookups import last_stopped_in
from shared.jobs.model import Intent, Work
from shared.pages.actions import submit_action
from shared.pages.model import Page
from shared.pages.store import deleted_pages, page_at, pages_at
from shared.site import page_checks, page_orders
from shared.site.metadata import Listed, list_pages
from shared.site.mirror import Snapshot
from shared.site.page_checks import LastCheck
from shared.site.paths import HUB, content_type, thumbnail_path

PER_PAGE = 24
# Not SVG, which could run a script here if it were opened by itself.
PICTURES = ("image/jpeg", "image/png", "image/webp", "image/gif")
NO_SUCH_PAGE = "The site has no such page."
GROUPS = {"broken": "faulty", "style": "faulty", "fine": "fine"}

Group = Literal["all", "faulty", "fine", "unchecked"]
PathQuery = Annotated[str, Query(max_length=1_000, pattern=r"^[^\x00]+$")]


class Chosen(BaseModel):
    path: str


class Complaint(Chosen):
    text: Annotated[str, Field(max_length=2_000)] = ""


class Restoring(BaseModel):
    page: UUID
    # None is the page as it last was.
    version: int | None = None


@dataclass(frozen=True)
class Card:
    path: str
    title: str
    icon: str
    description: str
    check: LastCheck | None
    thumbnail: str | None
    owner: str | None


def routes(shell: Shell) -> APIRouter:
    router, engine = APIRouter(prefix="/site"), shell.jobs.engine

    def head() -> Snapshot:
        state = shell.mirror.state()
        return shell.mirror.at(state.head) if state else Snapshot(engine, {})

    def existing(path: str) -> str:
        if all(page.path != path for page in _pages(head())):
            raise HTTPException(404, NO_SUCH_PAGE)
        return path

    def once(conversation: str, what: str) -> str:
        """A key that makes a second press the same job, until a job of that page has stopped."""
        last = last_stopped_in(shell.jobs, conversation)
        return f"site:{uuid5(last.id if last else UUID(int=0), f'{conversation!a} {what!a}')}"

    @router.get("")
    def every_page(
        request: Request,
        q: Annotated[str, Query(max_length=200)] = "",
        show: Group = "all",
        page: Annotated[int, Query(ge=1)] = 1,
    ) -> Response:
        site, words = head(), q.casefold().split()
        pages = _pages(site)
        found = [each for each in pages if _matches(each, words)]
        commits = enumerate(reversed(shell.mirror.log()))
        recency = {path: rank for rank, commit in commits for path in commit.files if path != HUB}
        found.sort(key=lambda each: -recency.get(each.path, -1))
        with engine.connect() as connection:
            verdicts = page_checks.verdicts(connection, site.tree)
            groups = {p.path: GROUPS.get(verdicts.get(p.path, ""), "unchecked") for p in found}
            found = [each for each in found if show in ("all", groups[each.path])]
            last = max(1, ceil(len(found) / PER_PAGE))
            page = min(page, last)
            shown = found[(page - 1) * PER_PAGE : page * PER_PAGE]
            checks = page_checks.last_checks(connection, site.tree, [each.path for each in shown])
            rows = pages_at(connection, [each.path for each in shown])
            progress = page_orders.progress_of(connection)
            # What was taken down comes back through Moderation.
            removed = [row for row in deleted_pages(connection) if not row.taken_down]
        return shell.page(
            request,
            "site.html",
            total=sum(each.path != HUB for each in pages),
            has_hub=HUB in site,
            counts=Counter(groups.values()) + Counter(all=len(groups)),
            cards=[_card(site, each, checks.get(each.path), rows.get(each.path)) for each in shown],
            progress=progress,
            removed=removed[:PER_PAGE],
            q=q,
            show=show,
            page=page,
            last=last,
        )

    @router.get("/page")
    def one_page(
        request: Request, path: PathQuery, start: Annotated[int | None, Query(ge=1)] = None
    ) -> Response:
        site, log = head(), shell.mirror.log()
        listed = next((page for page in _pages(site) if page.path == path), None)
        with engine.connect() as connection:
            row = page_at(connection, path) or next(
                iter(deleted_pages(connection, path=path)), None
            )
            check = page_checks.last_checks(connection, site.tree, [path]).get(path)
            progress = page_orders.progress_of(connection)
        if row:
            history = history_of_page(shell.jobs, log, row, start)
        else:
            history = history_of_file(shell.jobs, log, path)
        if not listed and not history:
            raise HTTPException(404, NO_SUCH_PAGE)
        card = _card(site, listed or Listed(path, "", {}), check, row)
        return shell.page(
            request,
            "site_page.html",
            card=card,
            gone=not listed,
            shares=path in sharing_paths(engine),
            row=row,
            history=history,
            is_latest=start is None,
            progress=progress,
        )

    @router.get("/thumbnail")
    def thumbnail(path: PathQuery) -> Response:
        """`path` is a picture in the site, or a page whose check took one."""
        site, kind = head(), content_type(path)
        if kind in PICTURES:
            picture = site.read(path)
        else:
            with engine.connect() as connection:
                picture = page_checks.checked_thumbnail(connection, path, site.tree.get(path, ""))
            kind = "image/jpeg"
        if not picture:
            raise HTTPException(404, "There is no such thumbnail.")
        # A card's address for it changes when the picture does.
        headers = {"Cache-Control": "private, max-age=604800", "X-Content-Type-Options": "nosniff"}
        return Response(picture, media_type=kind, headers=headers)

    @router.post("/check", status_code=204)
    def check(chosen: Chosen) -> None:
        path = existing(chosen.path)
        with engine.begin() as connection:
            page_orders.order_check(connection, path)

    @router.post("/check-all", status_code=204)
    def check_all() -> None:
        paths = [page.path for page in _pages(head())]
        with engine.begin() as connection:
            page_orders.order_site_check(connection, paths)

    @router.post("/stop", status_code=204)
    def stop() -> None:
        with engine.begin() as connection:
            page_orders.stop_site_check(connection)

    @router.post("/fix", status_code=202)
    def fix(complaint: Complaint) -> dict[str, str]:
        path, text = existing(complaint.path), complaint.text.strip()
        shell.limits.admit()
        job = shell.jobs.submit(
            f"Fix {path}: {text}" if text else f"Fix {path}",
            key=once(f"site:{path}", text),
            conversation=f"site:{path}",
            intent=Intent.FIX,
            work=Work(
                request=parts.Request(admin=True), target=parts.Target(pages=[path], named=True)
            ),
        )
        return {"id": str(job.id)}

    @router.post("/restore", status_code=202)
    def restore(chosen: Restoring) -> dict[str, str]:
        shell.limits.admit()
        action = parts.PageAction(kind="restore", page_id=chosen.page, version=chosen.version)
        name = f"site:{chosen.page}"
        key = once(name, str(chosen.version))
        return {"id": str(submit_action(shell.jobs, action, None, conversation=name, key=key).id)}

    @router.post("/tutor", status_code=202)
    def tutor(chosen: Chosen) -> dict[str, str]:
        path, name = existing(chosen.path), f"ask-{secrets.token_hex(8)}"
        shell.limits.admit()
        shell.jobs.submit(
            f"Teach me how {path} works",
            conversation=conversation_named(name),
            intent=Intent.TUTOR,
            work=Work(
                request=parts.Request(admin=True), target=parts.Target(pages=[path], named=True)
            ),
        )
        return {"conversation": name}

    return router


def _pages(site: Snapshot) -> list[Listed]:
    """A hub with nothing on it is not worth a card."""
    pages = list_pages(site)
    return [*pages, Listed(HUB, "The hub", {"icon": "🏠"})] if pages and HUB in site else pages


def _matches(page: Listed, words: list[str]) -> bool:
    text = f"{page.path} {page.title} {page.entry.get('description') or ''}".casefold()
    return all(word in text for word in words)


def _card(site: Snapshot, page: Listed, check: LastCheck | None, row: Page | None) -> Card:
    stem = PurePosixPath(page.path).stem
    stored = str(page.entry.get("thumbnail") or thumbnail_path(stem)).removeprefix("./")
    picture = None
    # The check's comes first, because the stored one is of the page as it was first built.
    if check and check.pictured:
        picture = {"path": page.path, "v": str(check.at.timestamp())}
    elif stored in site and content_type(stored) in PICTURES:
        picture = {"path": stored, "v": site.tree[stored]}
    return Card(
        page.path,
        page.title or stem,
        str(page.entry.get("icon") or "")[:8],
        str(page.entry.get("description") or ""),
        check,
        f"/site/thumbnail?{urlencode(picture)}" if picture else None,
        owner_name(row) if row else None,
    )
