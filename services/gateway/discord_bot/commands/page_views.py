"""What /page shows: the pages to choose from, how one stands, and its history."""

import contextlib
from uuid import UUID

import discord

from services.gateway.discord_bot.commands.command_handler import CommandHandler, Refused, matching
from services.gateway.discord_bot.owner_cards import details_for_owner
from services.gateway.discord_bot.text import inert, listing, plain
from shared.access import Asker
from shared.jobs.model import Job
from shared.messages import say
from shared.pages.history import history_of, owner_of
from shared.pages.managing import who_may_edit
from shared.pages.model import Page
from shared.pages.store import deleted_pages, pages_at, pages_with_ids
from shared.pages.titles import quoted_title, title_of
from shared.site.metadata import is_listed, list_pages
from shared.site.mirror import Snapshot
from shared.site.paths import is_page

VERSIONS_SHOWN = 10
CHOICES_NAMED = 5


def pages_for(handler: CommandHandler, asker: Asker) -> list[tuple[str, Page]]:
    """With their labels, the person's own first. Others' unlisted and deleted ones are left out."""
    listed = {each.path: each for each in list_pages(_site(handler))}
    with handler.jobs.engine.connect() as connection:
        live, gone = pages_at(connection, listed.keys()), deleted_pages(connection)
    found = [
        (f"{listed[path].title} ({path})" if listed[path].title else path, page)
        for path, page in live.items()
        if page.is_managed_by(asker) or not listed[path].entry.get("hidden")
    ]
    found.sort(key=lambda each: each[1].owner_id != asker.user_id)
    theirs = (page for page in gone if page.is_managed_by(asker))
    return found + [(say("page_info.deleted_label", path=page.path), page) for page in theirs]


def page_named(
    handler: CommandHandler, asker: Asker, wish: str, among: list[tuple[str, Page]] | None = None
) -> Page:
    """A suggested choice arrives as the page's id. Typed words have to fit one page alone."""
    wish = wish.strip()
    paths = [wish, f"src/{wish}", f"src/{wish}.html"]
    with handler.jobs.engine.connect() as connection:
        with contextlib.suppress(ValueError, IndexError):
            return pages_with_ids(connection, [UUID(wish)])[0]
        if "\0" not in wish and (exact := pages_at(connection, paths)):
            return next(iter(exact.values()))
    options = pages_for(handler, asker) if among is None else among
    found = [
        (label, page)
        for label, page in options
        if page.path.casefold() in map(str.casefold, paths)
        or label.casefold() == f"{wish} ({page.path})".casefold()
    ]
    # A file's name is meant exactly, even if that file has gone.
    if not (found or is_page(wish)):
        found = matching(wish, options, lambda option: option[0])
    found = [each for each in found if not each[1].deleted_at] or found
    if not found:
        raise Refused(say("pages.no_match", wish=plain(wish)))
    if len(found) > 1:
        labels = ", ".join(plain(label) for label, _ in found[:CHOICES_NAMED])
        raise Refused(say("page_info.which", pages=labels))
    return found[0][1]


def page_with_id(handler: CommandHandler, page_id: UUID) -> Page:
    with handler.jobs.engine.connect() as connection:
        if found := pages_with_ids(connection, [page_id]):
            return found[0]
    raise Refused(say("page_action.no_such_page"))


def shown_title(handler: CommandHandler, page: Page) -> str:
    return inert(quoted_title(handler.jobs.engine, page))


def overview(handler: CommandHandler, page: Page, suggestions: int) -> str:
    site = _site(handler)
    with handler.jobs.engine.connect() as connection:
        originals = pages_with_ids(connection, [page.remixed_from] if page.remixed_from else [])
    lines = [
        f"**{plain(title_of(handler.jobs.engine, page))}**",
        say("page_info.owner", owner=plain(owner_of(page))),
        who_may_edit(page, handler.settings.page_editing),
        *(say("page_info.remix_of", page=shown_title(handler, original)) for original in originals),
    ]
    if page.deleted_at:
        lines.append(say("page_info.taken_down" if page.taken_down else "page_info.deleted"))
    elif not is_listed(site, page.path):
        lines.append(say("page_info.unlisted"))
    return "\n".join([*lines, say("page_info.suggestions", count=suggestions)])


def suggestion(job: Job) -> str:
    asker = job.work.request.asker
    who = plain(asker.name) if asker and asker.name else say("history.a_member")
    when = discord.utils.format_dt(job.stopped_at or job.created_at, "R")
    lines = listing([plain(line, 300) for line in details_for_owner(job)], 1_500)
    return "\n".join([say("page_info.suggestion", who=who, when=when), *lines])


def history(handler: CommandHandler, page: Page, start: int | None) -> tuple[str, int]:
    """And the place of the next older version, which is 0 if there is none."""
    steps = history_of(handler.jobs, page.id, VERSIONS_SHOWN, start)
    lines = [
        say(
            "page_info.version",
            place=step.place,
            when=discord.utils.format_dt(step.version.at, "f"),
            what=plain(step.what, 60),
            who=plain(step.who, 32),
        )
        for step in steps
    ]
    text = "\n".join([say("page_info.history", page=shown_title(handler, page)), *lines])
    return text, steps[-1].place - 1 if steps else 0


def _site(handler: CommandHandler) -> Snapshot:
    state = handler.mirror.state()
    return handler.mirror.at(state.head) if state else Snapshot(handler.jobs.engine, {})
