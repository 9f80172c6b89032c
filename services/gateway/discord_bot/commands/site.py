"""The commands about the site: /status, /pages and /undo."""

import asyncio

import discord
from discord import app_commands

from services.gateway.discord_bot.cards import is_public
from services.gateway.discord_bot.commands.command_handler import (
    Call,
    CommandHandler,
    Refused,
    matching,
)
from services.gateway.discord_bot.text import listing, plain
from shared.access import Asker, Level
from shared.jobs.commits import paths_of
from shared.jobs.lookups import (
    asked_by,
    changing_what_is_called,
    drafts_near,
    last_published,
    last_try_came_to_nothing,
    near,
    open_jobs_near,
    pages_with_changes,
)
from shared.jobs.model import ACTIVE, Job, State
from shared.jobs.store import in_conversation
from shared.messages import is_singular, say
from shared.secrets import Secrets
from shared.site.metadata import Listed, list_pages
from shared.site.mirror import SiteState
from shared.site.paths import link
from shared.site.summary import names_of


def add_commands(tree: app_commands.CommandTree, handler: CommandHandler) -> None:
    @tree.command(description=say("slash.status"))
    async def status(interaction: discord.Interaction) -> None:
        await handler.tell(interaction, Level.CHAT, lambda asker: _status(handler, asker))

    @tree.command(description=say("slash.pages"))
    @app_commands.describe(page=say("slash.pages_page"))
    async def pages(interaction: discord.Interaction, page: str = "") -> None:
        await handler.tell(interaction, Level.CHAT, lambda _: _pages(handler, page))

    @pages.autocomplete("page")
    async def listed(
        interaction: discord.Interaction, typed: str
    ) -> list[app_commands.Choice[str]]:
        return await handler.suggest(
            interaction, Level.CHAT, typed, lambda _: [(_label(p), p.path) for p in _shown(handler)]
        )

    @tree.command(description=say("slash.undo"))
    @app_commands.describe(page=say("slash.undo_page"))
    async def undo(interaction: discord.Interaction, page: str = "") -> None:
        async def act(call: Call) -> None:
            job = await asyncio.to_thread(_to_undo, handler, call, page.strip())
            await handler.check_limits(call, Level.BUILD, free=True)
            what = plain(job.work.draft.title or job.work.draft.page or say("command.the_site"))
            text = say("command.undo", who=interaction.user.mention, what=what)
            message_id = await call.reply.publicly(text)
            undoing = await asyncio.to_thread(
                handler.jobs.undo,
                job.id,
                asker=call.asker,
                recipient=call.recipient(message_id),
                conversation=call.conversation,
            )
            if undoing.is_suggestion:
                raise Refused(say("undo.suggested_already"))

        await handler.serve(interaction, Level.BUILD, act)

    @undo.autocomplete("page")
    async def changed(
        interaction: discord.Interaction, typed: str
    ) -> list[app_commands.Choice[str]]:
        def options(asker: Asker) -> list[tuple[str, str]]:
            labels = {page.path: _label(page) for page in _shown(handler)}
            return [
                (labels.get(path, path), path) for path in pages_with_changes(handler.jobs, asker)
            ]

        return await handler.suggest(interaction, Level.BUILD, typed, options)


def _status(handler: CommandHandler, asker: Asker) -> str:
    """It quotes no request, because one may come from a channel that the person cannot see."""
    lines = [say("status.no_repository")]
    if state := handler.mirror.state():
        address = _address(handler, state)
        lines = [say("status.live_at", address=address) if address else say("status.no_address")]
    waiting, running = [], []
    for job in open_jobs_near(handler.jobs, asker):
        owner = job.work.request.asker
        whose = say("status.whose", user=owner.user_id) if owner else ""
        if job.state is State.WAITING:
            names = names_of(paths_of(job), job.work.draft.titles)
            waiting.append(say("status.draft", what=plain(names, 150), whose=whose))
        elif job.state in ACTIVE:
            doing, when = job.stage.doing, discord.utils.format_dt(job.created_at, "R")
            running.append(
                say("status.job", doing=doing, whose=whose, state=job.state.in_words, when=when)
            )
    lines += [say("status.waiting" if waiting else "status.none_waiting"), *listing(waiting, 800)]
    lines += [say("status.running" if running else "status.none_running"), *listing(running, 800)]
    return "\n".join(lines)


def _address(handler: CommandHandler, state: SiteState) -> str | None:
    has_secret = Secrets.of(handler.settings).hide_with_logins(state.url) != state.url
    return state.url if is_public(state.url) and not has_secret else None


def _shown(handler: CommandHandler) -> list[Listed]:
    state = handler.mirror.state()
    pages = list_pages(handler.mirror.at(state.head)) if state else []
    return [page for page in pages if not page.entry.get("hidden")]


def _label(page: Listed) -> str:
    return f"{page.title} ({page.path})" if page.title else page.path


def _pages(handler: CommandHandler, wish: str) -> str:
    state, pages = handler.mirror.state(), _shown(handler)
    if not state or not pages:
        return say("pages.none")
    if not (found := matching(wish, pages, _label)):
        return say("pages.no_match", wish=plain(wish))
    address = _address(handler, state)
    lines = [
        f"• **{plain(page.title or page.path)}** "
        + (f"<{link(address, page.path)}>" if address else plain(page.path))
        for page in found
    ]
    if len(found) == 1:
        lines.append(plain(str(found[0].entry.get("description") or ""), 300))
    heading = say("pages.one" if is_singular(len(found)) else "pages.many", count=len(found))
    hub = say("pages.hub", address=address) if address else say("status.no_address")
    return "\n".join([heading, *filter(None, listing(lines, 1700)), hub])


def _to_undo(handler: CommandHandler, call: Call, page: str) -> Job:
    if page:
        where = changing_what_is_called(page.replace("\0", ""))
    elif isinstance(call.interaction.channel, discord.Thread):
        # In a build's thread, an undo must not reach for some other page.
        where = in_conversation(call.conversation)
    else:
        where = asked_by(call.asker)
    change = last_published(handler.jobs, near(call.asker), where, standing=True)
    for draft in [] if page else drafts_near(handler.jobs, call.asker):
        if draft.is_suggestion and not call.asker.is_same(draft.work.request.asker):
            continue
        if draft.is_in(call.conversation) and not (change and change.number > draft.number):
            raise Refused(say("undo.latest_is_draft"))
    if not change:
        raise Refused(
            say("undo.nothing_on_page" if page else "undo.nothing_of_yours", page=plain(page))
        )
    if not page and last_try_came_to_nothing(handler.jobs, call.conversation, after=change):
        raise Refused(say("undo.name_the_page"))
    if any(
        job.work.target.undoes == change.id and not job.is_suggestion
        for job in open_jobs_near(handler.jobs, call.asker)
    ):
        raise Refused(say("undo.under_way"))
    return change
