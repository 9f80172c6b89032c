"""Keep each job's one status message up to date, and ping its requester when a long one ends."""

import asyncio
import hashlib
from datetime import UTC, datetime
from typing import Any, Literal
from uuid import UUID

import discord
import structlog
from sqlalchemy.exc import SQLAlchemyError

from services.gateway.discord_bot.cards import Card, ping_card, progress_card, result_card
from services.gateway.discord_bot.outbox import Delivery, Outbox
from services.gateway.news import News, next_news
from services.gateway.previews import preview_link
from shared.errors import first_line
from shared.jobs.model import ACTIVE, Job
from shared.jobs.store import Jobs
from shared.settings import Settings

log = structlog.get_logger()

Channel = discord.TextChannel | discord.Thread | discord.VoiceChannel | discord.StageChannel
Part = Literal["status", "ping"]

# Discord allows about one edit a second in a channel, which several jobs may share.
SECONDS_BETWEEN_EDITS = 2
RETRY_SECONDS = 3
UNKNOWN_MESSAGE = 10008
THREAD_ARCHIVED = 50083


class Courier:
    def __init__(self, client: discord.Client, settings: Settings, jobs: Jobs, news: News) -> None:
        self._client = client
        self._settings = settings
        self._jobs = jobs
        self._news = news
        self._outbox = Outbox(jobs.engine)
        self._busy: set[UUID] = set()

    async def run(self) -> None:
        await self._client.wait_until_ready()
        with self._news.listening() as woken:
            async with asyncio.TaskGroup() as tasks:
                while True:
                    try:
                        due = await asyncio.to_thread(self._outbox.due)
                    except SQLAlchemyError:
                        due = []
                    for job_id in due:
                        if job_id not in self._busy:
                            self._busy.add(job_id)
                            tasks.create_task(self._follow(job_id))
                    await next_news(woken)

    async def _follow(self, job_id: UUID) -> None:
        """Show a job until it stops. Whatever happens between two edits is merged into one."""
        try:
            with self._news.listening(str(job_id)) as woken:
                await self._show_until_stopped(job_id, woken)
        except Exception as error:
            log.warning(f"A reply is delayed: {first_line(error)}", job=str(job_id)[:8])
            await asyncio.sleep(RETRY_SECONDS)
        finally:
            self._busy.discard(job_id)

    async def _show_until_stopped(self, job_id: UUID, woken: asyncio.Event) -> None:
        clock = asyncio.get_running_loop().time
        delivery = await asyncio.to_thread(self._outbox.get, job_id)
        if not delivery.due:
            return
        showing, next_edit = None, 0.0
        while True:
            job = await asyncio.to_thread(self._jobs.get, job_id)
            try:
                channel = await self._channel(delivery.channel_id)
                if job.state not in ACTIVE:
                    await self._show_result(channel, delivery, job)
                    break
                if clock() >= next_edit:
                    card = progress_card(job, await asyncio.to_thread(self._jobs.events, job_id))
                    if card != showing:
                        await self._show(channel, delivery, "status", card)
                        showing, next_edit = card, clock() + SECONDS_BETWEEN_EDITS
            except discord.HTTPException as error:
                if error.status >= 500 or error.status == 429:
                    raise
                # A deleted channel, or one that the bot may not write in. Repeating would not help.
                log.warning(f"Cannot reply in channel {delivery.channel_id}: {error.text}")
                break
            await next_news(woken)
        await asyncio.to_thread(self._outbox.shown, job_id, job.last_event)

    async def _show_result(self, channel: Channel, delivery: Delivery, job: Job) -> None:
        url = job.url or preview_link(job, self._settings)
        picture = await asyncio.to_thread(self._picture, job.id) if url else None
        card = result_card(job, url, picture, _permissions(channel))
        await self._show(channel, delivery, "status", card)

        if delivery.announced != job.stopped_at:
            # Edits notify nobody, and after this long the person has probably looked away.
            took = (datetime.now(UTC) - job.created_at).total_seconds()
            ping_at = datetime.now(UTC) if took > self._settings.discord_ping_after else None
            await self._note(delivery, announced=job.stopped_at, ping_id=None, ping_sent_at=ping_at)
        if delivery.ping_sent_at:
            await self._show(channel, delivery, "ping", ping_card(job, delivery.user_id, url))

    def _picture(self, job_id: UUID) -> bytes | None:
        return self._jobs.clip(job_id) or self._jobs.screenshot(job_id)

    async def _show(self, channel: Channel, delivery: Delivery, part: Part, card: Card) -> None:
        """Edit the part's message, or send it if there is none."""
        message_id = getattr(delivery, f"{part}_id")
        unconfirmed = message_id is None and getattr(delivery, f"{part}_sent_at")
        if unconfirmed and (message_id := await self._find_unconfirmed(channel, delivery)):
            await self._note(delivery, newest_id=message_id, **{f"{part}_id": message_id})
        if message_id:
            try:
                await channel.get_partial_message(message_id).edit(
                    content=card.content, embed=card.embed, attachments=card.files()
                )
            except discord.HTTPException as error:
                if error.code not in (UNKNOWN_MESSAGE, THREAD_ARCHIVED):
                    raise
                if part == "status":
                    await self._note(delivery, status_id=None, status_sent_at=None)
                    await self._send(channel, delivery, part, card)
        else:
            await self._send(channel, delivery, part, card)

    async def _send(self, channel: Channel, delivery: Delivery, part: Part, card: Card) -> None:
        if not getattr(delivery, f"{part}_sent_at"):
            await self._note(delivery, **{f"{part}_sent_at": datetime.now(UTC)})
        sent_at: datetime = getattr(delivery, f"{part}_sent_at")
        # The same for every resend, so that Discord drops a repeat that comes soon enough.
        nonce = hashlib.sha256(f"{delivery.job_id}{part}{sent_at.timestamp()}".encode()).hexdigest()
        options: dict[str, Any] = {"embed": card.embed} if card.embed else {}
        if _permissions(channel).read_message_history:
            request = channel.get_partial_message(delivery.request_id)
            options["reference"] = request.to_reference(fail_if_not_exists=False)
        if part == "ping":
            options["allowed_mentions"] = discord.AllowedMentions(
                everyone=False,
                roles=False,
                replied_user=False,
                users=[discord.Object(delivery.user_id)],
            )
        message = await channel.send(card.content, files=card.files(), nonce=nonce[:25], **options)
        await self._note(delivery, newest_id=message.id, **{f"{part}_id": message.id})

    async def _find_unconfirmed(self, channel: Channel, delivery: Delivery) -> int | None:
        """A message may have arrived although the gateway died before it heard so."""
        if not _permissions(channel).read_message_history:
            return None
        after = discord.Object(delivery.newest_id or delivery.request_id)
        async for message in channel.history(after=after, limit=500):
            replied_to = message.reference.message_id if message.reference else None
            if message.author == self._client.user and replied_to == delivery.request_id:
                return message.id
        return None

    async def _channel(self, channel_id: int) -> Channel:
        channel = self._client.get_channel(channel_id) or await self._client.fetch_channel(
            channel_id
        )
        assert isinstance(channel, Channel), "requests come only from channels with messages"
        return channel

    async def _note(self, delivery: Delivery, **values: object) -> None:
        await asyncio.to_thread(self._outbox.note, delivery, **values)


def _permissions(channel: Channel) -> discord.Permissions:
    try:
        return channel.permissions_for(channel.guild.me)
    except (discord.ClientException, AttributeError):
        # The channel's parent or server is not cached. Discord will refuse what it must.
        return discord.Permissions.all()
