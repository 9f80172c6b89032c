"""Deliver notices to owners and admins, each once, in a place where they can read it."""

import asyncio
import contextlib
import hashlib
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

import discord
import structlog

from services.gateway.discord_bot.cards import Card
from services.gateway.discord_bot.controls import view_of
from services.gateway.discord_bot.intake import Intake
from services.gateway.discord_bot.messages import (
    Channel,
    is_passing,
    permissions_in,
    tried_again_later,
)
from services.gateway.discord_bot.owner_cards import owner_card
from shared import notices
from shared.jobs.languages import look_up_language
from shared.jobs.outbox import Outbox
from shared.jobs.store import Jobs
from shared.messages import speaking
from shared.notices import StoredNotice
from shared.pages.store import pages_with_ids
from shared.settings import Settings

log = structlog.get_logger()

LOOK_SECONDS = 1
# Our clock and Discord's may differ by this much.
CLOCK_SKEW = timedelta(seconds=30)


class NoticeSender:
    def __init__(
        self, client: discord.Client, settings: Settings, jobs: Jobs, intake: Intake
    ) -> None:
        self._client = client
        self._settings = settings
        self._jobs = jobs
        self._intake = intake

    async def run(self) -> None:
        await self._client.wait_until_ready()
        while True:
            with tried_again_later("A notice"):
                for notice in await asyncio.to_thread(notices.due, self._jobs.engine):
                    with tried_again_later("A notice"):
                        await self._deliver(notice)
                        await self._note(notice, shown=notice.revision)
            await asyncio.sleep(LOOK_SECONDS)

    async def _deliver(self, notice: StoredNotice) -> None:
        if guild := await self._guild_of(notice):
            readers = await asyncio.to_thread(look_up_language, self._jobs.engine, notice.user_id)
            with speaking(readers, guild.preferred_locale.value):
                await self._show(notice, guild)

    async def _show(self, notice: StoredNotice, guild: discord.Guild) -> None:
        card = Card(notice.text)
        if notice.job_id:
            card = await asyncio.to_thread(owner_card, self._jobs, self._settings, notice)
        mention, pings = self._addressee(notice, guild)
        # The notice may begin with someone else's mention.
        card = replace(card, content=f"{mention}: {card.content}")
        if notice.channel_id:
            with _unless_refused():
                channel = await self._channel(notice.channel_id)
                if message_id := notice.message_id or await self._unconfirmed(
                    channel, notice, card
                ):
                    await self._note(notice, message_id=message_id)
                    await _edit(channel.get_partial_message(message_id), notice, card)
                    return
            if notice.message_id:
                return
        async for channel in self._places(notice, guild):
            with _unless_refused():
                await self._send(channel, notice, card, pings)
                return
        log.warning(f"Nowhere to deliver a notice to {notice.user_id or 'the admins'}")

    async def _send(
        self, channel: Channel, notice: StoredNotice, card: Card, pings: discord.AllowedMentions
    ) -> None:
        pinged = await asyncio.to_thread(notices.may_ping, self._jobs.engine, notice)
        await self._note(notice, channel_id=channel.id, sent_at=datetime.now(UTC), pinged=pinged)
        options: dict[str, Any] = {"view": _view(notice, card)}
        message = await channel.send(
            card.content,
            files=card.files() if permissions_in(channel).attach_files else [],
            allowed_mentions=pings if pinged else discord.AllowedMentions.none(),
            silent=not pinged,
            suppress_embeds=True,
            nonce=hashlib.sha256(f"{notice.key}{channel.id}".encode()).hexdigest()[:25],
            **options,
        )
        await self._note(notice, message_id=message.id)

    async def _unconfirmed(self, channel: Channel, notice: StoredNotice, card: Card) -> int | None:
        """A message may have arrived although the gateway died before it heard so."""
        if not (notice.sent_at and permissions_in(channel).read_message_history):
            return None
        heading = card.content.partition("\n")[0]
        async for message in channel.history(after=notice.sent_at - CLOCK_SKEW, limit=200):
            if (
                message.author == self._client.user
                and message.content.startswith(heading)
                and not await asyncio.to_thread(notices.is_notice, self._jobs.engine, message.id)
            ):
                return message.id
        return None

    async def _guild_of(self, notice: StoredNotice) -> discord.Guild | None:
        served = await self._intake.served_guilds()
        return next((g for g in served if g.id == notice.guild_id), next(iter(served), None))

    def _addressee(
        self, notice: StoredNotice, guild: discord.Guild
    ) -> tuple[str, discord.AllowedMentions]:
        pings = discord.AllowedMentions.none()
        roles = [role for role in guild.roles if role.id in self._settings.admin_role_ids]
        if notice.user_id is None and roles and self._admin_channel(guild):
            pings.roles = roles
            return " ".join(role.mention for role in roles), pings
        user_id = notice.user_id or guild.owner_id or 0
        pings.users = [discord.Object(user_id)]
        return f"<@{user_id}>", pings

    def _admin_channel(self, guild: discord.Guild) -> Channel | None:
        listed = map(guild.get_channel_or_thread, sorted(self._settings.admin_channel_id))
        return next((channel for channel in listed if isinstance(channel, Channel)), None)

    async def _places(self, notice: StoredNotice, guild: discord.Guild) -> AsyncIterator[Channel]:
        """The admins' channel, where it was asked, where the page was made, a direct message."""
        if notice.user_id is None and (admin_channel := self._admin_channel(guild)):
            yield admin_channel
        user_id = notice.user_id or guild.owner_id or 0
        for channel_id in [] if notice.private else await asyncio.to_thread(self._threads, notice):
            with _unless_refused():
                channel = await self._channel(channel_id)
                if await _is_read_by(channel, user_id):
                    yield channel
        with _unless_refused():
            yield await self._client.create_dm(discord.Object(user_id))

    def _threads(self, notice: StoredNotice) -> list[int]:
        with self._jobs.engine.connect() as connection:
            pages = pages_with_ids(connection, [notice.page_id] if notice.page_id else [])
        job_ids = filter(None, [notice.job_id, *(page.job_id for page in pages)])
        return list(dict.fromkeys(filter(None, map(Outbox(self._jobs.engine).place_of, job_ids))))

    async def _channel(self, channel_id: int) -> Channel:
        client = self._client
        channel = client.get_channel(channel_id) or await client.fetch_channel(channel_id)
        assert isinstance(channel, Channel), "it has had a message of ours"
        return channel

    async def _note(self, notice: StoredNotice, **values: object) -> None:
        await asyncio.to_thread(notices.note, self._jobs.engine, notice.key, **values)


async def _is_read_by(channel: Channel, user_id: int) -> bool:
    if isinstance(channel, discord.DMChannel):
        return False
    # Mentioning someone in a private thread would add them to it.
    if isinstance(channel, discord.Thread) and (channel.is_private() or not channel.parent):
        return False
    return channel.permissions_for(await channel.guild.fetch_member(user_id)).view_channel


async def _edit(message: discord.PartialMessage, notice: StoredNotice, card: Card) -> None:
    assert isinstance(message.channel, Channel)
    await message.edit(
        content=card.content,
        attachments=card.files() if permissions_in(message.channel).attach_files else [],
        view=_view(notice, card),
        allowed_mentions=discord.AllowedMentions.none(),
    )


def _view(notice: StoredNotice, card: Card) -> discord.ui.View | None:
    return view_of(card.controls, card.link, notice.buttons)


@contextlib.contextmanager
def _unless_refused() -> Iterator[None]:
    """A deleted channel, a member who has left, or direct messages that are switched off."""
    try:
        yield
    except discord.HTTPException as error:
        if is_passing(error):
            raise
