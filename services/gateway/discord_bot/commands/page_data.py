"""/page-data: the owner or an admin sees, prunes, resets and exports a page's shared data."""

import asyncio
import hashlib
import io
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from uuid import UUID

import discord
from discord import app_commands
from discord.app_commands import Range
from sqlalchemy import Connection

from services.gateway.discord_bot.commands.command_handler import (
    Call,
    CommandHandler,
    Refused,
    matching,
)
from services.gateway.discord_bot.commands.page_views import page_named, page_with_id
from services.gateway.discord_bot.commands.playing import member_on, shared_pages
from services.gateway.discord_bot.controls import view_of
from services.gateway.discord_bot.splitting import MAX_CONTENT
from services.gateway.discord_bot.text import inert, listing
from services.gateway.play.export import csv_files, zipped
from services.gateway.play.wording import amount, row_text, score_line
from shared.access import Asker, Level
from shared.messages import say
from shared.pages.managing import refusal_to_manage
from shared.pages.model import Page
from shared.pages.titles import title_of
from shared.play.data import Data, data_of, delete_row, delete_score, reset
from shared.play.model import Space

# Of each list, and of the scores. An export has them all.
LINES_SHOWN = 8
MAX_ATTACHMENTS = 10
MAX_ENTRY = 300
# A press that removes something names it, as `Entry.key` does.
PRESSES = ("export", "reset", "really_reset", "cancel", "remove_[0-9a-f]{16}")
Choices = list[app_commands.Choice[str]]


class Entry(NamedTuple):
    """A row or a score."""

    # Short enough for a custom id.
    key: str
    label: str
    delete: Callable[[Connection], bool]


class Managed(NamedTuple):
    space: Space
    # Ready for a message.
    title: str
    data: Data

    def entries(self) -> list[Entry]:
        """Scores, best first, and then rows, newest first."""
        scores = [
            Entry(
                _key(score.person.id),
                say("page_data.score", name=score.person.name, score=amount(score)),
                partial(delete_score, space=self.space, person_id=score.person.id),
            )
            for score in self.data.scores
        ]
        return scores + [
            Entry(
                _key(self.space, name, row.id),
                f"{row_text(row)[:MAX_ENTRY]} ({name})",
                partial(delete_row, space=self.space, list_name=name, row_id=row.id),
            )
            for name, rows in self.data.lists.items()
            for row in reversed(rows)
        ]


def add_commands(tree: app_commands.CommandTree, handler: CommandHandler) -> None:
    handler.on_press(tree, "data", PRESSES, Level.CHAT, partial(_pressed, handler))

    @tree.command(name="page-data", description=say("slash_play.page_data"))
    @app_commands.describe(page=say("slash_play.which_page"), remove=say("slash_play.remove"))
    async def page_data(
        interaction: discord.Interaction, page: Range[str, 1, 200], remove: Range[str, 1, 200] = ""
    ) -> None:
        async def act(call: Call) -> None:
            found = await asyncio.to_thread(page_named, handler, call.asker, page)
            managed = await _managed(handler, interaction, found)
            await (_ask_to_remove(call, managed, remove) if remove else _show(call, managed))

        await handler.serve(interaction, Level.CHAT, act)

    @page_data.autocomplete("page")
    async def pages(interaction: discord.Interaction, typed: str) -> Choices:
        def options(asker: Asker) -> list[tuple[str, str]]:
            found = shared_pages(handler, asker)
            return [(label, page.id.hex) for label, page in found if page.is_managed_by(asker)]

        return await handler.suggest(interaction, Level.CHAT, typed, options)

    @page_data.autocomplete("remove")
    async def entries(interaction: discord.Interaction, typed: str) -> Choices:
        async def options(asker: Asker) -> list[tuple[str, str]]:
            wish = interaction.namespace.page or ""
            page = await asyncio.to_thread(page_named, handler, asker, wish)
            managed = await _managed(handler, interaction, page)
            return [(each.label, each.key) for each in await asyncio.to_thread(managed.entries)]

        return await handler.suggest_awaited(interaction, Level.CHAT, typed, options)


async def _managed(
    handler: CommandHandler, interaction: discord.Interaction, page: Page
) -> Managed:
    """The only way to the data, so every command and press is checked afresh."""
    asker, space = await member_on(handler, interaction, page)
    if why := refusal_to_manage(page, asker):
        raise Refused(why)

    def read() -> Managed:
        title = inert(title_of(handler.jobs.engine, page))
        with handler.jobs.engine.connect() as connection:
            return Managed(space, title, data_of(connection, space))

    return await asyncio.to_thread(read)


async def _show(call: Call, managed: Managed) -> None:
    data, lines = managed.data, []
    if data.scores:
        lines += [say("page_data.scores", count=len(data.scores))]
        lines += map(score_line, data.scores[:LINES_SHOWN])
    for name, rows in data.lists.items():
        lines += [say("page_data.list", name=inert(name), count=len(rows))] if rows else []
        lines += [f"• {inert(row_text(row))}" for row in rows[-LINES_SHOWN:]]
    heading = say("page_data.empty" if data.is_empty else "page_data.heading", title=managed.title)
    hint = [] if data.is_empty else [say("page_data.hint")]
    lines = [heading, *listing(lines, MAX_CONTENT - len(heading) - len("".join(hint)) - 2), *hint]
    export = [] if data.is_empty else [(say("data_button.export"), "export")]
    await _offer(call, "\n".join(lines), managed, *export, (say("data_button.reset"), "reset"))


async def _ask_to_remove(call: Call, managed: Managed, wish: str) -> None:
    """A suggested choice arrives as its key. Typed words have to fit one entry alone."""

    def find() -> list[Entry]:
        entries = managed.entries()
        chosen = [entry for entry in entries if entry.key == wish]
        return chosen or matching(wish, entries, lambda entry: entry.label)

    if len(found := await asyncio.to_thread(find)) != 1:
        raise Refused(say("page_data.which" if found else "page_data.no_entry", count=len(found)))
    question = say("page_data.confirm_removal", entry=inert(found[0].label, MAX_ENTRY))
    await _confirm(call, question, managed, say("data_button.remove"), f"remove_{found[0].key}")


async def _pressed(handler: CommandHandler, call: Call, press: str, page_id: UUID) -> None:
    if press == "cancel":
        await call.reply.instead(say("manage.cancelled"))
        return
    page = await asyncio.to_thread(page_with_id, handler, page_id)
    managed = await _managed(handler, call.interaction, page)
    if press == "export":
        await _export(call, managed)
    elif press == "reset":
        question = say("page_data.confirm_reset", title=managed.title)
        await _confirm(call, question, managed, say("data_button.really_reset"), "really_reset")
    else:
        await call.reply.instead(await asyncio.to_thread(_delete, handler, managed, press))


def _delete(handler: CommandHandler, managed: Managed, press: str) -> str:
    with handler.jobs.engine.begin() as connection:
        if press == "really_reset":
            reset(connection, managed.space)
            return say("page_data.was_reset", title=managed.title)
        for entry in managed.entries():
            if press == f"remove_{entry.key}" and entry.delete(connection):
                return say("page_data.removed", entry=inert(entry.label, MAX_ENTRY))
    return say("page_data.gone")


async def _export(call: Call, managed: Managed) -> None:
    if not (files := await asyncio.to_thread(csv_files, managed.data)):
        raise Refused(say("page_data.empty", title=managed.title))
    most = call.interaction.filesize_limit
    if len(files) > MAX_ATTACHMENTS or sum(map(len, files.values())) > most:
        files = {"data.zip": await asyncio.to_thread(zipped, files)}
        if len(files["data.zip"]) > most:
            raise Refused(say("page_data.too_large"))
    attached = [discord.File(io.BytesIO(content), name) for name, content in files.items()]
    await call.reply.privately(say("page_data.exported", title=managed.title), files=attached)


async def _confirm(call: Call, question: str, managed: Managed, label: str, press: str) -> None:
    await _offer(call, question, managed, (label, press), (say("button.cancel"), "cancel"))


async def _offer(call: Call, text: str, managed: Managed, *buttons: tuple[str, str]) -> None:
    named = [(label, f"data:{press}:{managed.space.page_id.hex}") for label, press in buttons]
    await call.reply.privately(text, view=view_of((), None, named))


def _key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
