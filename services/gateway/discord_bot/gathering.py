"""Put a message's request together: its words, its files, and what was said around it."""

import asyncio
import contextlib
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

import discord
from sqlalchemy import Engine

from services.gateway.discord_bot import addressing, attachments, context
from services.gateway.discord_bot.context import Around
from services.gateway.discord_bot.threads import thread_from
from services.gateway.uploads.accepting import UNSAID, Refused
from shared.access import Asker, Level
from shared.jobs.attachments import UNKNOWN_SENDER, Attachment
from shared.jobs.lookups import are_requests
from shared.jobs.model import MAX_REQUEST_LENGTH, Work
from shared.jobs.outbox import Outbox
from shared.jobs.parts import Request
from shared.jobs.pseudonyms import FORUM_TITLE, speaker
from shared.messages import say
from shared.moderation.blocks import blocked_ids
from shared.notices import job_shown_in

# Discord turns a paste that is too long for a message into a file of this name.
PASTE = "message.txt"
PARENT_NOT_READ = "[Discord hides this message and its files from the bot. Ask for a copy.]"
JUST_NOW = timedelta(minutes=5)


class Gathered(NamedTuple):
    text: str
    files: list[Attachment]
    work: Work


async def gather(engine: Engine, around: Around, said: str, asker: Asker) -> Gathered:
    """`said` is the message's words. Raises `Refused` past a limit."""
    if len(said) > MAX_REQUEST_LENGTH:
        raise Refused(say("notice.too_long", length=len(said), most=MAX_REQUEST_LENGTH))
    message, blocked = around.message, await asyncio.to_thread(blocked_ids, engine)
    older, recent = (
        [earlier for earlier in messages if earlier.author.id not in blocked]
        for messages in await around.earlier()
    )
    parent = around.parent if around.parent and around.parent.author.id not in blocked else None
    requests = await asyncio.to_thread(are_requests, engine, [each.id for each in older + recent])
    # People on phones send a picture or a forward first, and then say what it is for.
    before = _sent_just_before(message, recent)
    forward = next((each for each in (message, before) if each and each.message_snapshots), None)
    quoted = parent or forward

    files = await _files_in(message, asker)
    # Their own paste only: someone else's must not run with this person's level.
    if message.attachments and not said:
        said, files = _pasted(files)
    source = quoted if quoted and context.is_from_a_person(quoted) else None
    if not source and before and before.id not in requests:
        source = before
    if source and not context.files_of(message):
        # The request may have nothing to do with them, so one that cannot be used is no refusal.
        with contextlib.suppress(Refused):
            files = await _files_in(source, asker)

    # The conversation's own requests are in its memory already.
    in_thread = isinstance(message.channel, discord.Thread)
    talk = [
        earlier
        for earlier in older + recent
        if earlier != quoted
        and not (earlier.id in requests and (in_thread or earlier.author == message.author))
    ]
    request = await asyncio.to_thread(_request, engine, around, asker, talk, quoted, blocked)
    request.older_lines = sum(
        each in older and bool(context.line_of(each, around.bot_id)) for each in talk
    )
    return Gathered(said or _in_place_of_words(around, files), files, Work(request=request))


async def _files_in(message: discord.Message, asker: Asker) -> list[Attachment]:
    files = await attachments.receive(context.files_of(message))
    sender = None if message.author.id == asker.user_id else message.author.id
    return [
        replace(file, sender_id=sender if number < len(message.attachments) else UNKNOWN_SENDER)
        for number, file in enumerate(files)
    ]


def _sent_just_before(
    message: discord.Message, recent: list[discord.Message]
) -> discord.Message | None:
    last = next((each for each in reversed(recent) if each.author == message.author), None)
    return last if last and message.created_at - last.created_at < JUST_NOW else None


def _in_place_of_words(around: Around, files: list[Attachment]) -> str:
    forwards = around.message.message_snapshots
    if around.direct:
        return UNSAID if files or forwards else "hey"
    # A question in their name would make the router think that the bot was asked.
    return "[forwarded a message]" if forwards else f"[attached {', '.join(f.name for f in files)}]"


def _pasted(files: list[Attachment]) -> tuple[str, list[Attachment]]:
    """The paste's words, and the other files. One that is too long for a request stays a file."""
    for file in files:
        is_paste = (file.name, file.kind) == (PASTE, "text")
        if is_paste and len(text := file.content.decode().strip()) <= MAX_REQUEST_LENGTH:
            return text, [other for other in files if other is not file]
    return "", files


def _request(
    engine: Engine,
    around: Around,
    asker: Asker,
    talk: list[discord.Message],
    quoted: discord.Message | None,
    blocked: set[int],
) -> Request:
    message, bot_id = around.message, around.bot_id
    lines = [line for earlier in talk if (line := context.line_of(earlier, bot_id))]
    title = context.post_title(message, unless_by=blocked)
    if title and message.id != message.channel.id:
        # Last, because a prompt that is short of room keeps the newest lines.
        lines.append(f"{FORUM_TITLE}: {title}")
    replied_to = context.line_of(quoted, bot_id) if quoted else None
    if quoted and addressing.is_hidden(around.client, quoted):
        replied_to = f"{speaker(quoted.author.display_name)}: {PARENT_NOT_READ}"
    # A forward has a reference too, which may lead to another server.
    is_reply = message.type is discord.MessageType.reply
    reference = message.reference.message_id if is_reply and message.reference else None
    return Request(
        asker=asker,
        admin=asker.level is Level.ADMIN,
        about=_job_behind(engine, reference) if reference else None,
        mentions=context.members_mentioned(message),
        context=lines,
        replied_to=replied_to,
        thread=thread_from(message.channel, message.id),
    )


def _job_behind(engine: Engine, message_id: int) -> UUID | None:
    return Outbox(engine).job_of(message_id) or job_shown_in(engine, message_id)
