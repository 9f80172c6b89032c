"""What surrounds a request: the talk before it and the message that it replies to, as text."""

import asyncio
import contextlib
import re
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self, cast

import aiohttp
import discord

from services.gateway.discord_bot import addressing
from shared.access import Mentioned
from shared.jobs.pseudonyms import mention, speaker

RECENT_MESSAGES = 10
RECENT = timedelta(hours=2)
# For a page that is made from the talk. Discord gives this many in one call.
EARLIER_MESSAGES = 100
EARLIER = timedelta(days=3)
MESSAGE_LENGTH = 2_000
# Context is worth having, but not worth keeping someone waiting for.
PATIENCE_SECONDS = 3
UNREACHABLE = (discord.HTTPException, aiohttp.ClientError, OSError)
_UNKNOWN = {"@": "someone", "@&": "a role", "#": "a channel"}


@dataclass
class Around:
    client: discord.Client
    message: discord.Message
    # The message that it replies to.
    parent: discord.Message | None

    @classmethod
    async def of(cls, client: discord.Client, message: discord.Message) -> Self:
        return cls(client, message, await _replied_to(message))

    @property
    def bot_id(self) -> int:
        assert self.client.user, "messages come only after the login"
        return self.client.user.id

    @property
    def direct(self) -> bool:
        return addressing.is_direct(self.client, self.message, self.parent)

    @property
    def said(self) -> str:
        """Its author's own words. Those of a forum post's first message begin with the title."""
        message = self.message
        title = post_title(message) if message.id == message.channel.id else ""
        return f"{title}\n{words_of(message, self.bot_id)}".strip()

    async def earlier(self) -> tuple[list[discord.Message], list[discord.Message]]:
        """People's messages before it, oldest first: the older ones, and the recent ones."""
        readable = self.client.intents.message_content or not self.message.guild
        found = await _messages_before(self.message) if readable else []
        now = self.message.created_at
        recent = [m for m in found[-RECENT_MESSAGES:] if m.created_at > now - RECENT]
        older = [m for m in found[: len(found) - len(recent)] if m.created_at > now - EARLIER]
        return list(filter(is_from_a_person, older)), list(filter(is_from_a_person, recent))


def is_from_a_person(message: discord.Message) -> bool:
    return not (message.author.bot or message.webhook_id or message.is_system())


def post_title(message: discord.Message, unless_by: Container[int] = ()) -> str:
    """Of the forum post that the message is in, if any."""
    thread = message.channel
    if isinstance(thread, discord.Thread) and isinstance(thread.parent, discord.ForumChannel):
        return "" if thread.owner_id in unless_by else thread.name
    return ""


def files_of(message: discord.Message) -> list[discord.Attachment]:
    """With those of the message that it forwards."""
    forwarded = [file for each in message.message_snapshots for file in each.attachments]
    return message.attachments + forwarded


def words_of(message: discord.Message, bot_id: int, mark: Callable[[str], str] = str) -> str:
    """Without the mention of the bot, and with names for other ids. `mark` writes a member's."""
    role = message.guild.self_role if message.guild else None
    names = {
        **{f"@{user.id}": mark(user.display_name) for user in message.mentions},
        **{f"@&{role.id}": role.name for role in message.role_mentions},
        **{f"#{channel.id}": f"#{channel.name}" for channel in message.channel_mentions},
        f"@{bot_id}": "",
        f"@&{role.id if role else 0}": "",
    }
    return without_ids(message.content, names).strip().lstrip(",:").strip()


def members_mentioned(message: discord.Message) -> list[Mentioned]:
    """In its words: a reply that pings has its parent's author among its mentions too."""
    people = {m.id: m for m in message.mentions if isinstance(m, discord.Member) and not m.bot}
    typed = (people[id_] for id_ in dict.fromkeys(message.raw_mentions) if id_ in people)
    return [Mentioned(user_id=member.id, name=member.display_name) for member in typed]


def without_ids(text: str, names: Mapping[str, str]) -> str:
    """`names` are by sign and id, such as "@123". An id must not end up on a page."""
    return re.sub(
        r"<(@&|@|#)!?(\d+)>", lambda tag: names.get(tag[1] + tag[2], _UNKNOWN[tag[1]]), text
    )


def typed_in(interaction: discord.Interaction, text: str) -> str:
    """A command's option, with names for the members whom it mentions."""
    resolved = cast(dict[str, Any], interaction.data or {}).get("resolved", {})
    names = {
        f"@{id_}": resolved.get("members", {}).get(id_, {}).get("nick")
        or user.get("global_name")
        or user["username"]
        for id_, user in resolved.get("users", {}).items()
    }
    return without_ids(text, {f"@{interaction.user.id}": interaction.user.display_name} | names)


def typed_in_modal(interaction: discord.Interaction) -> str:
    """What was typed into the modal. Nothing for a plain press."""
    labels = cast(dict[str, Any], interaction.data or {}).get("components", [])
    return "".join(label.get("component", {}).get("value") or "" for label in labels).strip()


def line_of(message: discord.Message, bot_id: int) -> str | None:
    parts = [words_of(message, bot_id, mention)]
    embeds = list(message.embeds)
    for forwarded in message.message_snapshots:
        parts += ["[forwarded]", forwarded.content]
        embeds += forwarded.embeds
    parts += [text for embed in embeds for text in (embed.title, embed.description) if text]
    parts += [f"[attached {file.filename}]" for file in files_of(message)]
    if not (text := without_ids(" ".join(filter(None, parts)), {})):
        return None
    name = speaker(message.author.display_name)
    return f"{name}: {text[:MESSAGE_LENGTH]}{'…' if len(text) > MESSAGE_LENGTH else ''}"


async def _messages_before(message: discord.Message) -> list[discord.Message]:
    """There are none without permission to read the history."""
    found: list[discord.Message] = []
    with contextlib.suppress(*UNREACHABLE):
        async with asyncio.timeout(PATIENCE_SECONDS):
            history = message.channel.history(limit=EARLIER_MESSAGES, before=message)
            found = [earlier async for earlier in history]
    return found[::-1]


async def _replied_to(message: discord.Message) -> discord.Message | None:
    reference = message.reference
    if message.type is not discord.MessageType.reply or not (reference and reference.message_id):
        return None
    if reference.resolved is not None:
        return reference.resolved if isinstance(reference.resolved, discord.Message) else None
    # Discord does not always send it along.
    with contextlib.suppress(*UNREACHABLE):
        async with asyncio.timeout(PATIENCE_SECONDS):
            return await message.channel.fetch_message(reference.message_id)
    return None
