"""Keep each job's one status message up to date, and ping its requester when a long one ends."""

import asyncio
from datetime import UTC, datetime
from uuid import UUID

import discord
import structlog
from sqlalchemy.exc import SQLAlchemyError

from services.gateway.discord_bot.cards import Card, ping_card, progress_card, result_card
from services.gateway.discord_bot.messages import Messages, is_passing, permissions_in
from services.gateway.discord_bot.results import note_told, result_of
from services.gateway.discord_bot.threads import open_thread, wants_thread
from services.gateway.news import News, next_news
from services.gateway.streaming import answer_so_far
from shared.errors import first_line
from shared.jobs.model import ACTIVE, Cancellation, Job
from shared.jobs.outbox import Delivery, Outbox
from shared.jobs.store import Jobs
from shared.messages import switch_language
from shared.settings import Settings

log = structlog.get_logger()

# Discord allows about one edit a second in a channel. Results need some of those, and never wait.
SECONDS_BETWEEN_EDITS = 1.5
RETRY_SECONDS = 3
OWN_DOING = (Cancellation.CALLED_OFF, Cancellation.REPLACED, Cancellation.REMIXED)


class ReplySender:
    def __init__(self, client: discord.Client, settings: Settings, jobs: Jobs, news: News) -> None:
        self._client = client
        self._settings = settings
        self._jobs = jobs
        self._news = news
        self._outbox = Outbox(jobs.engine)
        self._busy: dict[UUID, Delivery | None] = {}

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
                            self._busy[job_id] = None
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
            del self._busy[job_id]

    async def _show_until_stopped(self, job_id: UUID, woken: asyncio.Event) -> None:
        clock = asyncio.get_running_loop().time
        delivery = self._busy[job_id] = await asyncio.to_thread(self._outbox.get, job_id)
        if not delivery.due:
            return
        messages = Messages(self._client, self._outbox, delivery)
        showing, next_edit = None, 0.0
        while True:
            job = await asyncio.to_thread(self._jobs.get, job_id)
            # Routing can change it. This task has a context of its own.
            switch_language(job.work.language)
            try:
                if wants_thread(job) and not (delivery.thread_id or delivery.announced):
                    await self._move_to_thread(messages, job)
                if job.state not in ACTIVE:
                    await self._show_result(messages, job)
                    break
                if clock() >= next_edit or not delivery.status_id:
                    card = await self._progress(messages, job)
                    if card != showing or not delivery.status_id:
                        await messages.show("status", card)
                        showing, next_edit = card, clock() + self._pause_in(delivery.place_id)
            except discord.HTTPException as error:
                if is_passing(error):
                    raise
                # A deleted channel, or one that the bot may not write in. Repeating would not help.
                log.warning(f"Cannot reply in channel {delivery.place_id}: {error.text}")
                told = job.stopped_at is not None and delivery.announced == job.stopped_at
                if told or not delivery.in_own_thread:
                    break
                await messages.move_to(delivery.channel_id)
                continue
            await next_news(woken)
        await asyncio.to_thread(self._outbox.shown, job_id, job.last_event)

    def _pause_in(self, place_id: int) -> float:
        """Jobs in one channel share its rate limit on edits."""
        here = sum(1 for other in self._busy.values() if other and other.place_id == place_id)
        return SECONDS_BETWEEN_EDITS * here

    async def _move_to_thread(self, messages: Messages, job: Job) -> None:
        """Idempotent: only the last step records the move."""
        delivery = messages.delivery
        if thread_id := await open_thread(await messages.channel(), delivery.request_id, job):
            await messages.withdraw()
            await messages.move_to(thread_id)
        else:
            await messages.note(thread_id=delivery.channel_id)

    async def _progress(self, messages: Messages, job: Job) -> Card:
        so_far = await asyncio.to_thread(answer_so_far, self._jobs.engine, job)
        events = await asyncio.to_thread(self._jobs.events, job.id)
        return progress_card(job, events, so_far, listens=await self._listens(messages))

    async def _listens(self, messages: Messages) -> bool:
        """Whether follow-ups to this job are heard without a mention."""
        if not (messages.delivery.in_own_thread and self._client.intents.message_content):
            return False
        thread, bot = await messages.channel(), self._client.user
        return isinstance(thread, discord.Thread) and bot is not None and thread.owner_id == bot.id

    async def _show_result(self, messages: Messages, job: Job) -> None:
        delivery = messages.delivery
        may = permissions_in(await messages.channel())
        result = await asyncio.to_thread(
            result_of, self._jobs, self._settings, job, delivery.user_id
        )
        card = result_card(job, result, may, listens=await self._listens(messages))
        await messages.show("status", card)
        await messages.go_on(card.more)
        if card.says_public:
            await asyncio.to_thread(note_told, self._jobs, job, delivery.user_id)

        if delivery.announced != job.stopped_at:
            # Edits notify nobody, and after this long the person has probably looked away.
            now = datetime.now(UTC)
            away = (now - result.resumed_at).total_seconds() > self._settings.discord_ping_after
            # A suggester may have waited for days, however quickly it went once it was accepted.
            away |= bool(job.work.suggestion and job.commit)
            is_news = job.work.cancellation not in OWN_DOING
            ping_at = now if away and is_news else None
            await messages.note(announced=job.stopped_at, ping_id=None, ping_sent_at=ping_at)
        if delivery.ping_sent_at:
            await messages.show("ping", ping_card(job, delivery.user_id, result.url, result.play))
