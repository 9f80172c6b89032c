"""Post Join messages, records and results: each once, silently, and only on the data's server."""

import asyncio
import contextlib
import hashlib
from collections.abc import Callable
from datetime import UTC, datetime
from time import monotonic
from typing import Any, TypeVar

import discord
import structlog

from services.gateway.discord_bot.controls import PlayButton, view_of
from services.gateway.discord_bot.intake import Intake
from services.gateway.discord_bot.messages import (
    Channel,
    is_passing,
    permissions_in,
    tried_again_later,
)
from services.gateway.discord_bot.notice_sender import CLOCK_SKEW
from services.gateway.play.wording import Told, news_of
from shared.jobs.outbox import Outbox
from shared.jobs.store import Jobs
from shared.messages import say, speaking
from shared.pages.store import pages_with_ids
from shared.play import posts
from shared.play.address import public_address
from shared.play.news import unposted_news
from shared.play.posts import RECENT, Kind, News, Post
from shared.settings import Settings

log = structlog.get_logger()
T = TypeVar("T")

LOOK_SECONDS = 2
# How long Discord's answer about a channel, or its refusal of a message, is believed.
REMEMBER_SECONDS = 120


class PlayAnnouncer:
    def __init__(
        self, client: discord.Client, settings: Settings, jobs: Jobs, intake: Intake
    ) -> None:
        self._client = client
        self._settings = settings
        self._jobs = jobs
        self._intake = intake
        # What each Join message that is still open says.
        self._shown: dict[str, Told] = {}
        # Channels that discord.py does not cache, such as archived threads, and useless ones.
        self._known: dict[int, tuple[float, Channel | None]] = {}

    async def run(self) -> None:
        await self._client.wait_until_ready()
        while True:
            self._known = {id_: each for id_, each in self._known.items() if each[0] > monotonic()}
            with tried_again_later("News of play"):
                for post in await self._store(posts.unsettled):
                    with tried_again_later("News of play"):
                        await self._deliver(post, may_have_arrived=True)
                for news in await self._store(unposted_news):
                    with tried_again_later("News of play"):
                        await self._announce(news)
            await asyncio.sleep(LOOK_SECONDS)

    async def _announce(self, news: News) -> None:
        if news.kind is Kind.TABLE and not await self._is_reachable():
            return
        if (channel := await self._place_for(news)) and (
            post := await self._store(posts.claim, news, channel.id)
        ):
            await self._deliver(post, may_have_arrived=False)

    async def _deliver(self, post: Post, *, may_have_arrived: bool) -> None:
        """It is for everyone there, so it is in the language that the page was asked for in."""
        [page] = await self._store(pages_with_ids, [post.page_id])
        made_by = await asyncio.to_thread(self._jobs.get, page.job_id) if page.job_id else None
        guild = self._client.get_guild(post.guild_id)
        asked_in = made_by.work.language if made_by else None
        with speaking(asked_in, guild.preferred_locale.value if guild else None):
            await self._post(post, may_have_arrived)

    async def _post(self, post: Post, may_have_arrived: bool) -> None:
        told = await asyncio.to_thread(news_of, self._jobs.engine, post)
        if told and told == self._shown.get(post.key):
            return
        stays_open = False
        if told and (channel := await self._channel(post.channel_id, post.guild_id)):
            try:
                stays_open = await self._show(channel, post, told, may_have_arrived)
            except discord.HTTPException as error:
                if is_passing(error):
                    raise
                if not post.message_id:
                    log.warning(f"Cannot post about play in channel {channel.id}: {error.text}")
                    self._known[channel.id] = (monotonic() + REMEMBER_SECONDS, None)
                    await self._store(posts.withdraw, post.key)
                # Someone has deleted it. Settled, its table would be announced again.
                stays_open = bool(post.message_id) and told.invites
        if told and stays_open:
            self._shown[post.key] = told
        else:
            await self._store(posts.note, post.key, is_settled=True)
            self._shown.pop(post.key, None)

    async def _show(self, channel: Channel, post: Post, told: Told, may_have_arrived: bool) -> bool:
        """Whether the message has to follow a table from now on."""
        label = say("play_button.join" if told.invites else "play_button.play")
        button = PlayButton(post.page_id, label, post.kind)
        view = view_of((), None, play=button if await self._is_reachable() else None)
        options: dict[str, Any] = {"view": view, "allowed_mentions": discord.AllowedMentions.none()}
        if may_have_arrived and not post.message_id:
            post.message_id = await self._unconfirmed(channel, post, told, button)
        if post.message_id:
            await channel.get_partial_message(post.message_id).edit(content=told.text, **options)
        elif told.invites if post.kind is Kind.TABLE else post.at > datetime.now(UTC) - RECENT:
            nonce = hashlib.sha256(f"{post.key}{channel.id}".encode()).hexdigest()[:25]
            sent = await channel.send(
                told.text, silent=not told.invites, suppress_embeds=True, nonce=nonce, **options
            )
            post.message_id = sent.id
        await self._store(posts.note, post.key, message_id=post.message_id)
        return told.invites

    async def _unconfirmed(
        self, channel: Channel, post: Post, told: Told, button: PlayButton
    ) -> int | None:
        """A message may have arrived although the gateway died before it heard so."""
        if not permissions_in(channel).read_message_history:
            return None
        async for message in channel.history(after=post.at - CLOCK_SKEW, limit=200):
            buttons = (each for row in message.components for each in getattr(row, "children", ()))
            is_alike = any(each.custom_id == button.custom_id for each in buttons)
            if (
                message.author == self._client.user
                and (is_alike or message.content == told.text)
                and not await self._store(posts.is_posted, message.id)
            ):
                return message.id
        return None

    async def _place_for(self, news: News) -> Channel | None:
        """A table is opened among whoever is around. Other news belongs in the page's thread."""
        space = news.space
        [page] = await self._store(pages_with_ids, [space.page_id])
        if page.deleted_at or page.taken_down:
            return None
        place_of = Outbox(self._jobs.engine).place_of
        made_in = await asyncio.to_thread(place_of, page.job_id) if page.job_id else None
        home = await self._channel(made_in, space.guild_id)
        ids = [await self._store(posts.last_pressed_in, space), made_in]
        if isinstance(home, discord.Thread):
            ids.reverse()
        if news.kind is Kind.TABLE:
            ids.insert(0, await self._store(posts.last_pressed_in, space, news.person_id))
        for channel_id in ids:
            if channel := await self._channel(channel_id, space.guild_id):
                return channel
        return None

    async def _channel(self, channel_id: int | None, guild_id: int) -> Channel | None:
        """Only one of that server, in which the bot serves."""
        if channel_id is None:
            return None
        channel: object = self._client.get_channel(channel_id)
        if channel_id in self._known:
            channel = self._known[channel_id][1]
        elif channel is None:
            with contextlib.suppress(discord.NotFound, discord.Forbidden):
                channel = await self._client.fetch_channel(channel_id)
            found = channel if isinstance(channel, Channel) else None
            self._known[channel_id] = (monotonic() + REMEMBER_SECONDS, found)
        if not isinstance(channel, Channel) or isinstance(channel, discord.DMChannel):
            return None
        is_here = channel.guild.id == guild_id
        return (
            channel
            if is_here and await self._intake.serves_channel(channel.guild, channel)
            else None
        )

    async def _is_reachable(self) -> bool:
        return bool(await asyncio.to_thread(public_address, self._jobs.bus, self._settings))

    async def _store(self, call: Callable[..., T], *values: object, **named: object) -> T:
        def in_a_transaction() -> T:
            with self._jobs.engine.begin() as connection:
                return call(connection, *values, **named)

        return await asyncio.to_thread(in_a_transaction)
