"""From a message to a job, read from the top: `hear` leads to `Jobs.submit` in `_take`."""

import asyncio
import contextlib
from datetime import timedelta
from weakref import WeakValueDictionary

import discord
import structlog
from sqlalchemy.exc import SQLAlchemyError

from services.gateway import steering
from services.gateway.discord_bot import attachments, context, gathering, situation
from services.gateway.discord_bot.addressing import Heard, is_for_the_bot
from services.gateway.discord_bot.catching_up import Backlog, Readable
from services.gateway.discord_bot.channels import Channels
from services.gateway.discord_bot.intake import Intake
from services.gateway.discord_bot.notices import Notices
from services.gateway.earlier_requests import are_requests, key_of, latest_in
from services.gateway.progress import Action
from services.gateway.words import FREE
from shared.access import Asker, Level
from shared.errors import first_line
from shared.jobs.store import Conflict, Jobs, Recipient

log = structlog.get_logger()

ON_IT_AGAIN = "On it again, man. My earlier message will show how it goes."
NOT_ACCEPTED = "Sorry, man, my database is down and I couldn't take that. Ask me again in a minute."
ROLE_NOT_READ = (
    "That pinged my role, man, and Discord won't show me what you wrote. "
    "Pick me from the list instead: the one with the APP tag."
)
NOT_READ = (
    "If that was for me, man, @mention me: my Message Content intent is off, so Discord "
    "won't show me anything else. Whoever hosts me can switch it on."
)
CLOCK_SLACK = timedelta(seconds=2)


class Listener:
    def __init__(self, client: discord.Client, intake: Intake, jobs: Jobs) -> None:
        self._client = client
        self._intake = intake
        self._jobs = jobs
        self._channels = Channels(jobs.engine)
        self._notices = Notices()
        self._backlog = Backlog(client, jobs.engine)
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    async def hear(self, message: discord.Message) -> None:
        if not context.is_from_a_person(message):
            return
        # One at a time, after what was missed there, so that a channel's requests keep their order.
        async with self._lock(message.channel.id):
            if isinstance(message.channel, Readable):
                with contextlib.suppress(SQLAlchemyError):
                    await self._read_missed(message.channel, before=message.id)
            await self._deal_with(message)

    async def _deal_with(self, message: discord.Message) -> None:
        """Is it in a place that the bot serves?"""
        guild, mentioned = message.guild, situation.is_mentioned(self._client, message)
        try:
            served = await self._intake.serves(guild, message.channel, message.author) or (
                mentioned and await self._intake.follows_mentions_in(guild)
            )
            if served:
                await self._consider(message)
            # A mention that was ignored stays ignored, even if the place is served later.
            if guild and (served or mentioned):
                await asyncio.to_thread(self._channels.mark_seen, message.channel.id, message.id)
        except SQLAlchemyError as error:
            log.error(f"A message was not dealt with: {first_line(error)}")
        except context.UNREACHABLE as error:
            log.warning(f"Discord would not say who wrote a message: {first_line(error)}")

    async def _consider(self, message: discord.Message) -> None:
        """Is it meant for the bot?"""
        around = await context.Around.of(self._client, message)
        heard = situation.heard_from(self._client, message, around.parent)
        conversation = self._intake.conversation(message.channel, message.author)
        if heard.in_own_thread and not heard.direct:
            earlier = await asyncio.to_thread(latest_in, self._jobs.engine, conversation)
            heard = situation.in_thread(
                heard, message, await around.recent(), earlier, conversation
            )
        if situation.is_hidden(self._client, message):
            await self._say_what_is_off(message, heard)
        elif is_for_the_bot(heard):
            try:
                # So that a burst in several channels cannot slip past the rate limit.
                async with self._lock(message.author.id):
                    await self._take(message, around, conversation)
            except SQLAlchemyError:
                await self._notices.give(message, NOT_ACCEPTED, ("down", message.author.id))
                raise

    async def _take(
        self, message: discord.Message, around: context.Around, conversation: str
    ) -> None:
        """May its author ask? Then it is a job, and the courier does all the answering."""
        author, channel = message.author, message.channel
        # Before the limits, or a replay of an accepted request could be told that it was refused.
        if await asyncio.to_thread(are_requests, self._jobs.engine, [message.id]):
            return
        asker = await self._intake.asker(author, message.guild)
        said = context.without_the_call(context.words_of(message, around.bot_id))
        if await self._steer(message, said, conversation, asker):
            return
        free = bool(FREE.fullmatch(said))
        if refusal := await self._intake.refusal(asker, Level.CHAT, free=free):
            await self._notices.give(message, refusal, ("refusal", author.id))
            return
        try:
            request = await gathering.gather(self._jobs.engine, message, said, around, asker)
        except attachments.Refused as refused:
            text = f"No can do, man, so I haven't started. {refused}"
            await self._notices.give(message, text, ("file", author.id), times=3)
            return
        if situation.is_mentioned(self._client, message):
            await self._intake.activate(channel)
        await asyncio.to_thread(
            self._jobs.submit,
            request.text,
            key=key_of(message.id),
            conversation=conversation,
            recipient=Recipient(channel.id, message.id, author.id),
            work=request.work,
            files=request.files,
        )

    async def _steer(
        self, message: discord.Message, said: str, conversation: str, asker: Asker
    ) -> bool:
        """False unless it is a "stop" or a "try again". The job's card shows what came of that."""
        found = await asyncio.to_thread(steering.steered, self._jobs, said, conversation, asker)
        if found is None:
            return False
        action, job = found
        try:
            if action is Action.STOP:
                await asyncio.to_thread(self._jobs.cancel, job.id)
            elif refusal := await self._intake.retry_refusal(asker, job):
                await self._notices.give(message, refusal, ("refusal", asker.user_id))
            # A message that is replayed after the retry has failed again must not repeat it.
            elif not job.stopped_at or job.stopped_at < message.created_at + CLOCK_SLACK:
                await asyncio.to_thread(self._jobs.retry, job.id)
                # The card may be far up the channel by now.
                await self._notices.give(message, ON_IT_AGAIN, ("retry", asker.user_id), times=3)
        except Conflict as conflict:
            await self._notices.give(message, str(conflict), ("steer", asker.user_id))
        return True

    async def _say_what_is_off(self, message: discord.Message, heard: Heard) -> None:
        if heard.direct:
            text = ROLE_NOT_READ if situation.is_mentioned(self._client, message) else NOT_READ
            await self._notices.give(message, text, (text, message.author.id))
        elif heard.in_own_thread and not (heard.replies_to_another or message.mentions):
            await self._notices.give(
                message, NOT_READ, (message.channel.id, message.author.id), seconds=24 * 3600
            )

    def begin_session(self) -> None:
        self._backlog = Backlog(self._client, self._jobs.engine)

    async def catch_up(self) -> None:
        """Deal with what was said while the bot was away."""
        backlog = self._backlog
        await backlog.marks()
        for guild in await self._intake.served_guilds():
            for channel in (*guild.channels, *guild.threads):
                if isinstance(channel, Readable):
                    async with self._lock(channel.id):
                        await self._read_missed(channel)
        backlog.cleared = True

    async def _read_missed(self, channel: Readable, before: int | None = None) -> None:
        intake, guild = self._intake, channel.guild
        if await intake.follows_mentions_in(guild) or await intake.serves_channel(guild, channel):
            for message in await self._backlog.take(channel, before):
                if context.is_from_a_person(message):
                    await self._deal_with(message)

    def _lock(self, owner_id: int) -> asyncio.Lock:
        return self._locks.setdefault(owner_id, asyncio.Lock())
