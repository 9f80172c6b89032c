"""From a message to a job: is it for the bot, may its author ask, and what comes with it."""

import asyncio
import contextlib
import re
from dataclasses import replace
from datetime import timedelta
from weakref import WeakValueDictionary

import discord
import structlog
from sqlalchemy.exc import SQLAlchemyError

from services.gateway import steering
from services.gateway.discord_bot import attachments, context
from services.gateway.discord_bot.addressing import Heard, is_a_reaction, is_for_the_bot
from services.gateway.discord_bot.catching_up import Backlog, Readable
from services.gateway.discord_bot.channels import Channels
from services.gateway.discord_bot.intake import Intake
from services.gateway.discord_bot.notices import Notices
from services.gateway.discord_bot.outbox import Outbox
from services.gateway.discord_bot.threads import thread_from
from services.gateway.earlier_requests import are_requests, key_of, latest_in
from services.gateway.words import FREE
from shared.access import Asker, Level
from shared.errors import first_line
from shared.jobs.attachments import Attachment
from shared.jobs.model import MAX_REQUEST_LENGTH, STORIES, State, Work
from shared.jobs.store import Conflict, Jobs, Recipient

log = structlog.get_logger()

NOT_ACCEPTED = "Sorry, man, my database is down and I couldn't take that. Ask me again in a minute."
ROLE_NOT_READ = (
    "That pinged my role, man, and Discord won't show me what you wrote. "
    "Pick me from the list instead: the one with the APP tag."
)
NOT_READ = (
    "If that was for me, man, @mention me: my Message Content intent is off, so Discord "
    "won't show me anything else. Whoever hosts me can switch it on."
)
# Discord turns a paste that is too long for a message into a file of this name.
PASTE = "message.txt"
PARENT_NOT_READ = (
    "Discord hides the message that you replied to from me. Attach the file to your own."
)
JUST_NOW, CLOCK_SLACK = timedelta(minutes=5), timedelta(seconds=2)
_POINTS_AT_A_FILE = re.compile(
    r"\b(?:th(?:is|at|ese|ose|e)|my) (?:pic|photo|image|screenshot|sound|song|file|logo|as\b)",
    re.IGNORECASE,
)


class Listener:
    def __init__(self, client: discord.Client, intake: Intake, jobs: Jobs) -> None:
        self._client = client
        self._intake = intake
        self._jobs = jobs
        self._channels = Channels(jobs.engine)
        self._outbox = Outbox(jobs.engine)
        self._notices = Notices()
        self._backlog = Backlog(client, jobs.engine)
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    def begin_session(self) -> None:
        self._backlog = Backlog(self._client, self._jobs.engine)

    async def hear(self, message: discord.Message) -> None:
        if not context.is_from_a_person(message):
            return
        # One at a time, after what was missed there, so that a channel's requests keep their order.
        async with self._lock(message.channel.id):
            if isinstance(message.channel, Readable):
                with contextlib.suppress(SQLAlchemyError):
                    await self._read_missed(message.channel, before=message.id)
            await self._deal_with(message)

    async def catch_up(self) -> None:
        backlog = self._backlog
        await backlog.marks()
        for guild in await self._intake.served_guilds():
            for channel in (*guild.channels, *guild.threads):
                if isinstance(channel, Readable):
                    async with self._lock(channel.id):
                        await self._read_missed(channel)
        backlog.cleared = True

    @property
    def _bot_id(self) -> int:
        assert self._client.user, "messages come only after the login"
        return self._client.user.id

    def _lock(self, owner_id: int) -> asyncio.Lock:
        return self._locks.setdefault(owner_id, asyncio.Lock())

    async def _read_missed(self, channel: Readable, before: int | None = None) -> None:
        intake, guild = self._intake, channel.guild
        if await intake.follows_mentions_in(guild) or await intake.serves_channel(guild, channel):
            for message in await self._backlog.take(channel, before):
                if context.is_from_a_person(message):
                    await self._deal_with(message)

    async def _deal_with(self, message: discord.Message) -> None:
        guild, mentioned, wanted = message.guild, self._is_mentioned(message), False
        try:
            served = await self._intake.serves(guild, message.channel, message.author) or (
                mentioned and await self._intake.follows_mentions_in(guild)
            )
            if served:
                wanted = mentioned
                parent = await context.replied_to(message)
                heard = self._heard(message, parent)
                recent = None
                if heard.in_own_thread and not heard.direct:
                    recent = await self._messages_before(message)
                    heard = await self._in_thread(heard, message, recent)
                if self._is_hidden(message):
                    await self._say_what_is_off(message, heard)
                elif wanted := is_for_the_bot(heard):
                    # So that a burst in several channels cannot slip past the rate limit.
                    async with self._lock(message.author.id):
                        await self._take(message, parent, recent)
                    wanted = False
            # A mention that was ignored stays ignored, even if the place is served later.
            if guild and (served or mentioned):
                await asyncio.to_thread(self._channels.mark_seen, message.channel.id, message.id)
        except SQLAlchemyError as error:
            log.error(f"A message was not dealt with: {first_line(error)}")
            if wanted:
                await self._notices.give(message, NOT_ACCEPTED, ("down", message.author.id))
        except context.UNREACHABLE as error:
            log.warning(f"Discord would not say who wrote a message: {first_line(error)}")

    def _is_mentioned(self, message: discord.Message) -> bool:
        role = message.guild.self_role if message.guild else None
        return self._client.user in message.mentions or role in message.role_mentions

    def _is_hidden(self, message: discord.Message) -> bool:
        shown = message.content or message.attachments or message.stickers or not message.guild
        return not (
            self._client.intents.message_content or shown or self._client.user in message.mentions
        )

    def _heard(self, message: discord.Message, parent: discord.Message | None) -> Heard:
        channel, answered = message.channel, parent.author.id if parent else None
        return Heard(
            message.content,
            direct=self._is_mentioned(message) or answered == self._bot_id or not message.guild,
            to_everyone=message.mention_everyone,
            replies_to_another=answered not in (None, self._bot_id, message.author.id),
            has_files=bool(message.attachments),
            in_own_thread=isinstance(channel, discord.Thread) and channel.owner_id == self._bot_id,
        )

    async def _in_thread(
        self, heard: Heard, message: discord.Message, recent: list[discord.Message]
    ) -> Heard:
        conversation = self._intake.conversation(message.channel, message.author)
        earlier = await asyncio.to_thread(latest_in, self._jobs.engine, conversation)
        last = next(iter(earlier.jobs), None)
        others = {each.author for each in recent} - {message.author}
        heard = replace(heard, other_names=tuple(person.display_name for person in others))
        # A "nice" from someone who looked in is no conversation.
        alone = all(m.author == message.author or is_a_reaction(m.content) for m in recent)
        if last is None:
            return replace(heard, alone=alone)
        if turn := earlier.mode_job(conversation):
            learner = turn.work.asker and turn.work.asker.user_id
            if turn.intent in STORIES or learner == message.author.id:
                # A "yeah" may be for someone who has put a question to this person since.
                since = (
                    each
                    for each in recent
                    if each.created_at > (last.stopped_at or message.created_at)
                )
                latest = max(since, key=lambda each: each.id, default=None)
                aside = latest is not None and message.author in latest.mentions
                return replace(
                    heard, takes_part=True, replies_to_another=heard.replies_to_another or aside
                )
        if last.work.asker and last.work.asker.user_id != message.author.id:
            return replace(heard, bystander=True)
        awaited = last.work.question or last.state is State.WAITING or "?" in (last.reply or "")
        return replace(heard, alone=alone, asked_last=True, awaited=bool(awaited))

    async def _messages_before(self, message: discord.Message) -> list[discord.Message]:
        readable = self._client.intents.message_content or not message.guild
        return await context.messages_before(message) if readable else []

    async def _say_what_is_off(self, message: discord.Message, heard: Heard) -> None:
        if heard.direct:
            text = ROLE_NOT_READ if self._is_mentioned(message) else NOT_READ
            await self._notices.give(message, text, (text, message.author.id))
        elif heard.in_own_thread and not (heard.replies_to_another or message.mentions):
            await self._notices.give(
                message, NOT_READ, (message.channel.id, message.author.id), seconds=24 * 3600
            )

    async def _take(
        self,
        message: discord.Message,
        parent: discord.Message | None,
        recent: list[discord.Message] | None,
    ) -> None:
        author, channel = message.author, message.channel
        # Before the limits, or a replay of an accepted request could be told that it was refused.
        if await asyncio.to_thread(are_requests, self._jobs.engine, [message.id]):
            return
        asker = await self._intake.asker(author, message.guild)
        words = context.words_of(message, self._bot_id)
        said = context.without_the_call(words)
        if await self._steer(message, said, asker):
            return
        free = bool(FREE.fullmatch(said))
        if refusal := await self._intake.refusal(asker, Level.CHAT, free=free):
            await self._notices.give(message, refusal, ("refusal", author.id))
            return
        if recent is None:
            recent = await self._messages_before(message)
        try:
            files = await self._files(message, parent, recent)
        except attachments.Refused as refused:
            text = f"No can do, man, so I haven't started. {refused}"
            await self._notices.give(message, text, ("file", author.id), times=3)
            return
        if self._is_mentioned(message):
            await self._intake.activate(channel)
        text, files = _request(message, words, files)
        await asyncio.to_thread(
            self._jobs.submit,
            text,
            key=key_of(message.id),
            conversation=self._intake.conversation(channel, author),
            recipient=Recipient(channel.id, message.id, author.id),
            work=await asyncio.to_thread(self._work, message, asker, parent, recent),
            files=files,
        )

    async def _steer(self, message: discord.Message, said: str, asker: Asker) -> bool:
        """False if the message is an ordinary request. The job's card shows what came of it."""
        conversation = self._intake.conversation(message.channel, message.author)
        found = await asyncio.to_thread(steering.steered, self._jobs, said, conversation, asker)
        if found is None:
            return False
        action, job = found
        try:
            if action == "stop":
                await asyncio.to_thread(self._jobs.cancel, job.id)
            elif refusal := await self._intake.retry_refusal(asker, job):
                await self._notices.give(message, refusal, ("refusal", asker.user_id))
            # A message that is replayed after the retry has failed again must not repeat it.
            elif not job.stopped_at or job.stopped_at < message.created_at + CLOCK_SLACK:
                await asyncio.to_thread(self._jobs.retry, job.id)
        except Conflict as conflict:
            await self._notices.give(message, str(conflict), ("steer", asker.user_id))
        return True

    async def _files(
        self,
        message: discord.Message,
        parent: discord.Message | None,
        recent: list[discord.Message],
    ) -> list[Attachment]:
        if message.attachments:
            return await attachments.receive(message.attachments)
        if parent and self._is_hidden(parent) and _POINTS_AT_A_FILE.search(message.content):
            raise attachments.Refused(PARENT_NOT_READ)
        # People on phones often send the picture first, and then say what it is for.
        just_sent = [
            earlier
            for earlier in recent
            if earlier.author == message.author
            and earlier.attachments
            and message.created_at - earlier.created_at < JUST_NOW
            and _POINTS_AT_A_FILE.search(message.content)
        ]
        source = parent if parent and context.is_from_a_person(parent) else None
        if source := source or max(just_sent, key=lambda earlier: earlier.id, default=None):
            # "Use this" may point at them, or the request may have nothing to do with them.
            with contextlib.suppress(attachments.Refused):
                return await attachments.receive(source.attachments)
        return []

    def _work(
        self,
        message: discord.Message,
        asker: Asker,
        parent: discord.Message | None,
        recent: list[discord.Message],
    ) -> Work:
        # The conversation's own requests are in its memory already.
        in_thread = isinstance(message.channel, discord.Thread)
        own = (earlier.id for earlier in recent if in_thread or earlier.author == message.author)
        known = are_requests(self._jobs.engine, own)
        lines = (
            context.line_of(earlier, self._bot_id)
            for earlier in recent
            if earlier.id not in known and earlier != parent
        )
        reference = message.reference.message_id if message.reference else None
        quoted = context.line_of(parent, self._bot_id, context.REPLY_LENGTH) if parent else None
        return Work(
            asker=asker,
            admin=asker.level is Level.ADMIN,
            about=self._outbox.job_of(reference) if reference else None,
            context=[line for line in lines if line],
            replied_to=quoted,
            thread=thread_from(message.channel, message.id),
        )


def _request(
    message: discord.Message, words: str, files: list[Attachment]
) -> tuple[str, list[Attachment]]:
    if words:
        return context.without_the_call(words), files
    # Their own paste only: someone else's must not run with this person's level.
    for file in files if message.attachments else ():
        if (file.name, file.kind) == (PASTE, "text") and len(file.content) <= MAX_REQUEST_LENGTH:
            rest = [other for other in files if other is not file]
            return file.content.decode().strip() or "hey", rest
    return "what do you make of this?" if files else "hey", files
