"""/page: how a page stands, its history, and all that its owner can do with it."""

import asyncio
import re
from typing import Any, Literal, Self, cast, get_args
from uuid import UUID

import discord
from discord import app_commands
from discord.app_commands import Range
from discord.utils import MISSING

from services.gateway.discord_bot.cards import is_public
from services.gateway.discord_bot.commands import page_views
from services.gateway.discord_bot.commands.command_handler import Call, CommandHandler, Refused
from services.gateway.discord_bot.controls import CUSTOM_ID, Control, view_of
from services.gateway.progress import Action, preview_link
from shared.access import Asker, Level, Mentioned
from shared.jobs.lookups import job_with_key, suggestions_for
from shared.jobs.model import Job
from shared.jobs.parts import PageAction
from shared.jobs.suggestions import accept, decline
from shared.messages import say
from shared.pages.actions import check_action, submit_action
from shared.pages.history import version_at
from shared.pages.managing import (
    check_may_give,
    give,
    refusal_to_manage,
    set_access,
    who_may_edit,
)
from shared.pages.model import Editing, Page

Verb = Literal[
    "history", "restore", "open", "close", "lock", "unlock", "unlist", "list", "give", "delete"
]
# A page's button, or a job's Accept or Decline on a message that only the presser can see.
BUTTON = (
    r"page:(?:(?P<verb>older|give|delete|cancel):(?P<page>[0-9a-f]{32}):(?P<number>[0-9]{1,20})"
    r"|(?P<control>job:.+))"
)
SUGGESTIONS_SHOWN = 5
EDITING = {
    "open": Editing.OPEN,
    "close": Editing.SUGGEST,
    "lock": Editing.LOCKED,
    "unlock": Editing.SUGGEST,
}


def add_commands(tree: app_commands.CommandTree, handler: CommandHandler) -> None:
    # discord.py instantiates the item on every press, so it gets `handler` by closure.
    class Press(discord.ui.DynamicItem[discord.ui.Button[discord.ui.View]], template=BUTTON):
        match: re.Match[str]

        @classmethod
        async def from_custom_id(
            cls, interaction: discord.Interaction, item: Any, match: re.Match[str]
        ) -> Self:
            press = cls(discord.ui.Button(custom_id=match[0]))
            press.match = match
            return press

        async def callback(self, interaction: discord.Interaction) -> None:
            await handler.serve(
                interaction, Level.CHAT, lambda call: _pressed(handler, call, self.match)
            )

    tree.client.add_dynamic_items(Press)
    verbs = [app_commands.Choice(name=say(f"page_verb.{v}"), value=v) for v in get_args(Verb)]

    @tree.command(name="page", description=say("page_command.description"))
    @app_commands.describe(
        page=say("page_command.page"),
        action=say("page_command.action"),
        member=say("page_command.member"),
        version=say("page_command.version"),
    )
    @app_commands.choices(action=verbs)
    async def page_(
        interaction: discord.Interaction,
        page: Range[str, 1, 200],
        action: str | None = None,
        member: discord.User | None = None,
        version: Range[int, 1, 1_000_000] | None = None,
    ) -> None:
        async def act(call: Call) -> None:
            found = await asyncio.to_thread(page_views.page_named, handler, call.asker, page)
            if member and action not in ("open", "close", "give"):
                raise Refused(say("page_command.member_unused"))
            if version and action not in ("history", "restore"):
                raise Refused(say("page_command.version_unused"))
            await _act(handler, call, found, cast(Verb | None, action), member, version)

        await handler.serve(interaction, Level.CHAT, act)

    @page_.autocomplete("page")
    async def pages(interaction: discord.Interaction, typed: str) -> list[app_commands.Choice[str]]:
        def options(asker: Asker) -> list[tuple[str, str]]:
            return [(label, page.id.hex) for label, page in page_views.pages_for(handler, asker)]

        return await handler.suggest(interaction, Level.CHAT, typed, options)


async def _act(
    handler: CommandHandler,
    call: Call,
    page: Page,
    verb: Verb | None,
    member: discord.User | None,
    place: int | None,
) -> None:
    if verb not in (None, "history", "restore") and (why := refusal_to_manage(page, call.asker)):
        raise Refused(why)
    match verb:
        case None:
            await _show(handler, call, page)
        case "history":
            await _show_history(handler, call, page, place)
        case "restore":
            await _restore(handler, call, page, place)
        case "list" | "unlist":
            await _submit(handler, call, page, PageAction(kind=verb, page_id=page.id))
        case "delete":
            if page.deleted_at:
                raise Refused(say("page_action.is_deleted"))
            title = await asyncio.to_thread(page_views.shown_title, handler, page)
            await _ask(call, say("manage.confirm_delete", page=title), verb, page, 0)
        case "give":
            if member is None:
                raise Refused(say("page_command.needs_member"))
            to = await _member(call, member.id)
            check_may_give(page, to, call.asker)
            title = await asyncio.to_thread(page_views.shown_title, handler, page)
            question = say("manage.confirm_gift", page=title, to=member.mention)
            await _ask(call, question, verb, page, member.id)
        case _:
            # Someone who has left the server can still be taken off the list.
            if member and verb == "open":
                await _member(call, member.id)
            said = await asyncio.to_thread(_set_access, handler, call.asker, page, verb, member)
            await call.reply.privately(said)


def _set_access(
    handler: CommandHandler, asker: Asker, page: Page, verb: Verb, member: discord.User | None
) -> str:
    default = handler.settings.page_editing
    with handler.jobs.engine.begin() as connection:
        if member:
            ids = [member.id]
            add, remove = (ids, []) if verb == "open" else ([], ids)
            page = set_access(connection, page.id, asker, add=add, remove=remove)
        else:
            # Closing never lifts a lock, and unlocking never closes an open page.
            is_locked = page.editing is Editing.LOCKED
            stays = (verb == "close" and is_locked) or (verb == "unlock" and not is_locked)
            editing = None if stays else EDITING[verb]
            page = set_access(
                connection, page.id, asker, editing=editing, remove_all=verb == "close"
            )
    title = page_views.shown_title(handler, page)
    return say("manage.access_set", page=title, rule=who_may_edit(page, default))


async def _show(handler: CommandHandler, call: Call, page: Page) -> None:
    waiting = await asyncio.to_thread(suggestions_for, handler.jobs, page.id)
    text = await asyncio.to_thread(page_views.overview, handler, page, len(waiting))
    await call.reply.privately(text)
    for job in waiting[::-1][:SUGGESTIONS_SHOWN]:
        url = await asyncio.to_thread(preview_link, job, handler.jobs.bus, handler.settings)
        view = _settling(job, url) if page.is_managed_by(call.asker) else None
        await call.reply.privately(page_views.suggestion(job), view=view or MISSING)
    if waiting[SUGGESTIONS_SHOWN:]:
        await call.reply.privately(say("page_info.oldest_shown", count=SUGGESTIONS_SHOWN))


def _settling(job: Job, url: str | None) -> discord.ui.View | None:
    controls = (Control(Action.APPROVE, job.id, job.stopped_at), Control(Action.DECLINE, job.id))
    buttons = [(say(f"button.{each.action}"), f"page:{each.custom_id}") for each in controls]
    return view_of(
        (Control(Action.DIFF, job.id),), url if url and is_public(url) else None, buttons
    )


async def _show_history(handler: CommandHandler, call: Call, page: Page, start: int | None) -> None:
    text, older = await asyncio.to_thread(page_views.history, handler, page, start)
    buttons = [(say("page_button.older"), f"page:older:{page.id.hex}:{older}")] if older else []
    await call.reply.privately(text, view=view_of((), None, buttons) or MISSING)


async def _restore(handler: CommandHandler, call: Call, page: Page, place: int | None) -> None:
    action = PageAction(kind="restore", page_id=page.id)
    if place or not page.deleted_at:
        if not (version := await asyncio.to_thread(version_at, handler.jobs, page.id, place or 0)):
            raise Refused(say("page_command.needs_version"))
        action.version = version.number
    await _submit(handler, call, page, action)


async def _submit(
    handler: CommandHandler, call: Call, page: Page, action: PageAction, key: str | None = None
) -> None:
    check_action(page, action, call.asker)
    await handler.check_limits(call, Level.CHAT, free=True)
    if call.interaction.message:
        await call.reply.instead(say("card.on_it"))
    title = await asyncio.to_thread(page_views.shown_title, handler, page)
    what = say(f"page_action_request.{action.kind}", page=title)
    asked = say("page_command.asked", who=call.interaction.user.mention, what=what)
    recipient = call.recipient(await call.reply.publicly(asked))
    await asyncio.to_thread(
        submit_action,
        handler.jobs,
        action,
        call.asker,
        recipient=recipient,
        conversation=call.conversation,
        key=key,
    )


async def _ask(call: Call, question: str, verb: Verb, page: Page, number: int) -> None:
    buttons = [
        (say("button.give" if verb == "give" else "page_button.delete"), verb),
        (say("button.cancel"), "cancel"),
    ]
    named = [(label, f"page:{does}:{page.id.hex}:{number}") for label, does in buttons]
    await call.reply.privately(question, view=view_of((), None, named))


async def _member(call: Call, user_id: int) -> Mentioned:
    if not (guild := call.interaction.guild):
        raise Refused(say("page_command.needs_server"))
    try:
        member = await guild.fetch_member(user_id)
    except discord.NotFound:
        raise Refused(say("page_command.not_a_member")) from None
    if member.bot:
        raise Refused(say("page_command.not_a_member"))
    return Mentioned(user_id=member.id, name=member.display_name)


async def _pressed(handler: CommandHandler, call: Call, match: re.Match[str]) -> None:
    if control := CUSTOM_ID.fullmatch(match["control"] or ""):
        said = await asyncio.to_thread(_settle, handler, call.asker, Control.read(control))
        await call.reply.instead(said)
        return
    page = await asyncio.to_thread(page_views.page_with_id, handler, UUID(match["page"]))
    match match["verb"]:
        case "older":
            await _show_history(handler, call, page, int(match["number"]))
        case "give":
            to = await _member(call, int(match["number"]))
            await call.reply.instead(await asyncio.to_thread(_give, handler, call.asker, page, to))
        case "delete":
            assert call.interaction.message
            key = f"delete:{call.interaction.message.id}"
            if await asyncio.to_thread(job_with_key, handler.jobs, key):
                raise Refused(say("manage.asked_already"))
            if why := refusal_to_manage(page, call.asker):
                raise Refused(why)
            await _submit(handler, call, page, PageAction(kind="delete", page_id=page.id), key)
        case _:
            await call.reply.instead(say("manage.cancelled"))


def _settle(handler: CommandHandler, asker: Asker, control: Control) -> str:
    if control.action is Action.APPROVE:
        accept(handler.jobs, control.job_id, asker, seen_at=control.seen_at)
        return say("suggestion.accepted")
    decline(handler.jobs, control.job_id, asker)
    return say("suggestion.declined")


def _give(handler: CommandHandler, asker: Asker, page: Page, to: Mentioned) -> str:
    with handler.jobs.engine.begin() as connection:
        return give(connection, page.id, to, asker)
