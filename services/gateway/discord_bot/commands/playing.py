"""/play, /scores, and the Play button wherever it is."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import NamedTuple
from uuid import UUID

import discord
from discord import app_commands
from discord.app_commands import Range
from discord.utils import MISSING

from services.gateway.discord_bot.commands.command_handler import Call, CommandHandler, Refused
from services.gateway.discord_bot.commands.page_views import page_named, page_with_id, pages_for
from services.gateway.discord_bot.controls import MAX_LABEL, MAX_LINK, PlayButton, view_of
from services.gateway.discord_bot.text import fit, inert
from services.gateway.play.pages import is_playable, sharing_paths
from services.gateway.play.wording import score_line
from shared.access import Asker, Level, refusal
from shared.jobs.lookups import last_published
from shared.jobs.remixes import page_shown_by
from shared.jobs.store import in_conversation
from shared.messages import say
from shared.pages.model import Page
from shared.pages.titles import title_of
from shared.play.address import public_address
from shared.play.model import MAX_NAME, Space
from shared.play.posts import Kind, note_press
from shared.play.scores import leaderboard
from shared.play.tickets import TICKET_LASTS, issue_ticket, person_of, play_link

PAGES_OFFERED = 10
SCORES_SHOWN = 10
Act = Callable[[CommandHandler, Call, Page], Awaitable[None]]


class Member(NamedTuple):
    """With the name and the level that they have on the data's server."""

    asker: Asker
    space: Space


def add_commands(tree: app_commands.CommandTree, handler: CommandHandler) -> None:
    async def pressed(call: Call, press: str, page_id: UUID) -> None:
        page = await asyncio.to_thread(page_with_id, handler, page_id)
        await (_show_scores if press == "scores" else _give_link)(handler, call, page)

    handler.on_press(tree, "play", ("link", "scores", *Kind), Level.CHAT, pressed)

    @tree.command(description=say("slash_play.play"))
    @app_commands.describe(page=say("slash_play.page"))
    async def play(interaction: discord.Interaction, page: Range[str, 1, 200] = "") -> None:
        async def act(call: Call) -> None:
            await _address(handler)
            if found := await _page_meant(handler, call, page, "link"):
                await _give_link(handler, call, found)

        await handler.serve(interaction, Level.CHAT, act)

    @tree.command(description=say("slash_play.scores"))
    @app_commands.describe(page=say("slash_play.page"))
    async def scores(interaction: discord.Interaction, page: Range[str, 1, 200] = "") -> None:
        async def act(call: Call) -> None:
            if found := await _page_meant(handler, call, page, "scores"):
                await _show_scores(handler, call, found)

        await handler.serve(interaction, Level.CHAT, act)

    @play.autocomplete("page")
    @scores.autocomplete("page")
    async def pages(interaction: discord.Interaction, typed: str) -> list[app_commands.Choice[str]]:
        def options(asker: Asker) -> list[tuple[str, str]]:
            return [(label, page.id.hex) for label, page in shared_pages(handler, asker)]

        return await handler.suggest(interaction, Level.CHAT, typed, options)


def shared_pages(handler: CommandHandler, asker: Asker) -> list[tuple[str, Page]]:
    paths = sharing_paths(handler.jobs.engine)
    return [(n, p) for n, p in pages_for(handler, asker) if p.path in paths and not p.deleted_at]


async def member_on(
    handler: CommandHandler, interaction: discord.Interaction, page: Page
) -> Member:
    """A direct message stands for the page's own server, or else the person's only one."""
    intake, user, guild = handler.intake, interaction.user, interaction.guild
    members = [user] if guild else await intake.memberships(user)
    askers = [await intake.asker(each, getattr(each, "guild", guild)) for each in members]
    askers = [asker for asker in askers if not refusal(asker, Level.CHAT)]
    askers = [asker for asker in askers if asker.guild_id == page.guild_id] or askers
    if len(askers) != 1 or askers[0].guild_id is None:
        raise Refused(say("playing.which_server"))
    return Member(askers[0], Space(page.id, askers[0].guild_id))


async def _page_meant(handler: CommandHandler, call: Call, wish: str, press: str) -> Page | None:
    """The one named, or the thread's, or the only one. Otherwise the person is given a choice."""
    if wish.strip():
        return await asyncio.to_thread(_named, handler, call.asker, wish)
    if isinstance(call.interaction.channel, discord.Thread) and (
        page := await asyncio.to_thread(_page_of_thread, handler, call.conversation)
    ):
        return page
    if not (found := await asyncio.to_thread(shared_pages, handler, call.asker)):
        raise Refused(say("playing.nothing_shared"))
    if len(found) == 1:
        return found[0][1]
    offered = [(await _title(handler, page), label, page) for label, page in found[:PAGES_OFFERED]]
    titles = Counter(title for title, _, _ in offered)
    buttons = [
        (fit(title if titles[title] == 1 else label, MAX_LABEL), f"play:{press}:{page.id.hex}")
        for title, label, page in offered
    ]
    question = say("playing.which_of_many" if found[PAGES_OFFERED:] else "playing.which")
    await call.reply.privately(question, view=view_of((), None, buttons))
    return None


def _named(handler: CommandHandler, asker: Asker, wish: str) -> Page:
    try:
        return page_named(handler, asker, wish, among=shared_pages(handler, asker))
    except Refused:
        # A page that shares nothing deserves to be told apart from one that is not there.
        return page_named(handler, asker, wish)


def _page_of_thread(handler: CommandHandler, conversation: str) -> Page | None:
    if not (job := last_published(handler.jobs, in_conversation(conversation))):
        return None
    with handler.jobs.engine.connect() as connection:
        page = page_shown_by(connection, job)
    return page if page and is_playable(handler.jobs.engine, page) else None


async def _give_link(handler: CommandHandler, call: Call, page: Page) -> None:
    title, address = await _playable_title(handler, page), await _address(handler)
    asker, space = await member_on(handler, call.interaction, page)

    def issue() -> str:
        with handler.jobs.engine.begin() as connection:
            ticket = issue_ticket(connection, space, asker.name, asker.user_id)
            if call.interaction.guild and call.interaction.channel_id:
                note_press(connection, space, asker.user_id, call.interaction.channel_id)
        return ticket

    url = play_link(address, await asyncio.to_thread(issue))
    lines = [say("playing.link", title=title, name=inert(asker.name), url=url)]
    is_tunnel = handler.settings.tunnel
    lines.append(
        say("playing.lasts_a_while" if is_tunnel else "playing.lasts", n=TICKET_LASTS.days)
    )
    view = discord.ui.View(timeout=None)
    if len(url) <= MAX_LINK:
        label = say("play_button.play_as", name=fit(asker.name, MAX_NAME))
        view.add_item(discord.ui.Button(label=label, url=url))
    view.stop()
    await call.reply.privately("\n".join(lines), view=view)


async def _show_scores(handler: CommandHandler, call: Call, page: Page) -> None:
    title = await _playable_title(handler, page)
    asker, space = await member_on(handler, call.interaction, page)

    def lines() -> list[str]:
        with handler.jobs.engine.connect() as connection:
            board, me = leaderboard(connection, space), person_of(connection, space, asker.user_id)
        own = [score for score in board[SCORES_SHOWN:] if score.person.id == me]
        heading = say("scores.heading" if board else "scores.none", title=title)
        return [heading, *map(score_line, [*board[:SCORES_SHOWN], *own])]

    address = await asyncio.to_thread(public_address, handler.jobs.bus, handler.settings)
    view = view_of((), None, play=PlayButton.of(page.id) if address else None)
    await call.reply.privately("\n".join(await asyncio.to_thread(lines)), view=view or MISSING)


async def _playable_title(handler: CommandHandler, page: Page) -> str:
    title = inert(await _title(handler, page))
    if page.deleted_at or page.taken_down:
        raise Refused(say("playing.gone", title=title))
    if not await asyncio.to_thread(is_playable, handler.jobs.engine, page):
        raise Refused(say("playing.shares_nothing", title=title))
    return title


async def _title(handler: CommandHandler, page: Page) -> str:
    return await asyncio.to_thread(title_of, handler.jobs.engine, page)


async def _address(handler: CommandHandler) -> str:
    if address := await asyncio.to_thread(public_address, handler.jobs.bus, handler.settings):
        return address
    raise Refused(say("playing.tunnel_down" if handler.settings.tunnel else "playing.no_address"))
