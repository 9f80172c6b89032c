"""From a message to a job, read from the top: `hear` leads to `Jobs.submit` in `_take`."""

import asyncio
import contextlib
from datetime import timedelta
from weakref import WeakValueDictionary

import discord
import structlog
from sqlalchemy.exc import SQLAlchemyError

from services.gateway.admission import may_overhear
from services.gateway.discord_bot import addressing, context, gathering
from services.gateway.discord_bot.catching_up import Backlog, Readable
from services.gateway.discord_bot.channels import EDITS_HEARD_FOR, Channels
from services.gateway.discord_bot.intake import Intake
from services.gateway.discord_bot.throttled_replies import ThrottledReplies
from services.gateway.uploads.accepting import Refused
from shared.access import Asker, Level
from shared.commands import GIT_COMMANDS, STOPS, command_in
from shared.errors import first_line
from shared.jobs.controls import job_to_control
from shared.jobs.languages import look_up_language
from shared.jobs.lookups import job_with_key, key_of
from shared.jobs.store import Conflict, Jobs, Recipient
from shared.messages import say, speaking, switch_language
from shared.moderation.blocks import is_blocked, mark_told

log = structlog.get_logger()

CLOCK_SLACK = timedelta(seconds=2)


class Listener:
    def __init__(self, client: discord.Client, intake: Intake, jobs: Jobs) -> None:
        self._client = client
        self._intake = intake
        self._jobs = jobs
        self._channels = Channels(jobs.engine)
        self._replies = ThrottledReplies()
        self._backlog = Backlog(client, jobs.engine)
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    async def hear(self, message: discord.Message) -> None:
        if not context.is_from_a_person(message):
            return
        # One at a time, after what was missed there, so that a channel's requests keep their order.
        async with self._lock(message.channel.id):
            if isinstance(message.channel, Readable):
                before = None if message.edited_at else message.id
                with contextlib.suppress(SQLAlchemyError):
                    await self._read_missed(message.channel, before)
            await self._deal_with(message)

    async def hear_edit(self, message: discord.Message) -> None:
        """It may add a mention. Discord also sends one, with no time, when a link unfurls."""
        recent = discord.utils.utcnow() - message.created_at < EDITS_HEARD_FOR
        if message.edited_at and recent and self._is_readable_mention(message):
            await self.hear(message)

    async def _deal_with(self, message: discord.Message) -> None:
        """Is it in a place that the bot serves?"""
        guild, mentioned = message.guild, addressing.is_mentioned(self._client, message)
        try:
            served = await self._intake.serves(guild, message.channel, message.author) or (
                mentioned and await self._intake.follows_mentions_in(guild)
            )
            if served:
                with speaking(guild.preferred_locale.value if guild else None):
                    await self._consider(message)
            # A mention that was ignored stays ignored, even if the place is served later.
            if guild and (served or mentioned):
                await asyncio.to_thread(self._channels.mark_seen, message.channel.id, message.id)
            if self._is_readable_mention(message):
                await asyncio.to_thread(self._channels.mark_answered, message.id)
        except SQLAlchemyError as error:
            log.error(f"A message was not dealt with: {first_line(error)}")
        except context.UNREACHABLE as error:
            log.warning(f"Discord would not say who wrote a message: {first_line(error)}")

    async def _consider(self, message: discord.Message) -> None:
        """Is it said to the bot, or overheard?"""
        around = await context.Around.of(self._client, message)
        if addressing.is_hidden(self._client, message):
            await self._say_what_is_off(around)
        elif around.direct or addressing.is_overheard(message, around.said):
            try:
                # So that a burst in several channels cannot slip past the rate limit.
                async with self._lock(message.author.id):
                    await self._take(around)
            except SQLAlchemyError:
                await self._refuse(around, say("notice.database_down"), "down")
                raise

    async def _take(self, around: context.Around) -> None:
        """May its author ask? Then it is a job, and the reply sender does all the answering."""
        message = around.message
        if await asyncio.to_thread(self._channels.was_answered, message.id):
            return
        if last := await asyncio.to_thread(look_up_language, self._jobs.engine, message.author.id):
            switch_language(last)
        # Before the limits, or a replay of an accepted request could be told that it was refused.
        earlier = await asyncio.to_thread(job_with_key, self._jobs, key_of(message.id))
        if earlier and not (earlier.overheard and around.direct):
            return
        asker = await self._intake.asker(message.author, message.guild)
        if asker.blocked:
            await self._say_blocked(around)
            return
        conversation = self._intake.conversation(message.channel, message.author)
        if await self._steer(around, around.said, conversation, asker):
            return
        if not around.direct and not await asyncio.to_thread(
            may_overhear, self._jobs.engine, asker, message.channel.id
        ):
            log.info(f"Only direct messages are heard in channel {message.channel.id} for now")
            return
        free = command_in(around.said) in GIT_COMMANDS
        if refusal := await self._intake.refusal(asker, Level.CHAT, free=free):
            await self._refuse(around, refusal, "refusal")
            return
        try:
            request = await gathering.gather(self._jobs.engine, around, around.said, asker)
        except Refused as refused:
            text = say("notice.not_started", reason=refused)
            await self._refuse(around, text, "file", times=3)
            return
        if addressing.is_mentioned(self._client, message):
            await self._intake.activate(message.channel)
        if earlier:
            await asyncio.to_thread(self._jobs.free_key, key_of(message.id))
        await asyncio.to_thread(
            self._jobs.submit,
            request.text,
            key=key_of(message.id),
            conversation=conversation,
            recipient=Recipient(message.channel.id, message.id, message.author.id),
            work=request.work,
            files=request.files,
            overheard=not around.direct,
        )

    async def _steer(
        self, around: context.Around, said: str, conversation: str, asker: Asker
    ) -> bool:
        """False unless it is a "stop" or a "try again". The job's card shows what came of that."""
        message = around.message
        if not around.direct and addressing.is_to_someone_else(message, around.parent):
            return False
        command = command_in(said)
        job = await asyncio.to_thread(job_to_control, self._jobs, command, conversation, asker)
        if job is None:
            return False
        said_at = message.edited_at or message.created_at
        try:
            if command in STOPS:
                await asyncio.to_thread(self._jobs.cancel, job.id)
            elif refusal := await self._intake.retry_refusal(asker, job):
                await self._refuse(around, refusal, "refusal")
            # A message that is replayed after the retry has failed again must not repeat it.
            elif not job.stopped_at or job.stopped_at < said_at + CLOCK_SLACK:
                await asyncio.to_thread(self._jobs.retry, job.id)
                # The card may be far up the channel by now.
                text = say("notice.retrying")
                await self._replies.give(message, text, ("retry", asker.user_id), times=3)
        except Conflict as conflict:
            await self._replies.give(message, str(conflict), ("steer", asker.user_id))
        return True

    async def _refuse(self, around: context.Around, text: str, topic: str, times: int = 1) -> None:
        """An overheard message may not have been for the bot, so it is dropped in silence."""
        if around.direct:
            subject = (topic, around.message.author.id)
            await self._replies.give(around.message, text, subject, times=times)

    async def _say_blocked(self, around: context.Around) -> None:
        user_id = around.message.author.id
        if around.direct and await asyncio.to_thread(mark_told, self._jobs.engine, user_id):
            await self._replies.give(
                around.message, say("block.you_are_blocked"), around.message.id
            )

    async def _say_what_is_off(self, around: context.Around) -> None:
        message = around.message
        if not (around.direct or addressing.in_own_thread(message)):
            return
        if await asyncio.to_thread(is_blocked, self._jobs.engine, message.author.id):
            await self._say_blocked(around)
        elif around.direct:
            by_role = addressing.is_mentioned(self._client, message)
            text = say("notice.role_mentioned" if by_role else "notice.mention_me")
            await self._refuse(around, text, text)
        elif not addressing.is_to_someone_else(message, around.parent):
            subject = (message.channel.id, message.author.id)
            await self._replies.give(message, say("notice.mention_me"), subject, seconds=24 * 3600)

    def _is_readable_mention(self, message: discord.Message) -> bool:
        client = self._client
        return addressing.is_mentioned(client, message) and not addressing.is_hidden(
            client, message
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
