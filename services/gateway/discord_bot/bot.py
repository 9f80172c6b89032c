"""The Discord client: which messages are requests, and recording them as jobs."""

import asyncio
import contextlib
import re

import discord
import structlog
from sqlalchemy.exc import SQLAlchemyError

from services.gateway.discord_bot.courier import Courier
from services.gateway.discord_bot.outbox import Outbox
from services.gateway.news import News
from shared.db.facts import recall, remember
from shared.errors import first_line
from shared.jobs.model import Work
from shared.jobs.store import Jobs, Recipient
from shared.settings import Settings

log = structlog.get_logger()

# View, send, embed, attach, history, react, create public threads, send in threads.
PERMISSIONS = discord.Permissions(309237763136)
GUILDS_FACT = "discord_guilds"
NOT_ACCEPTED = "Sorry, man, my database is down and I couldn't take that. Ask me again in a minute."
ROLE_NOT_READ = (
    "That pinged my role, man, and Discord won't show me what you wrote. "
    "Pick me from the list instead: the one with the APP tag."
)


class Bot(discord.Client):
    def __init__(self, settings: Settings, jobs: Jobs, news: News) -> None:
        # Mentions come with their text, so the privileged Message Content intent is not needed.
        super().__init__(
            intents=discord.Intents(guilds=True, guild_messages=True),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            guild_ready_timeout=0.5,
        )
        self._settings = settings
        self._jobs = jobs
        self._outbox = Outbox(jobs.engine)
        self._courier = Courier(self, settings, jobs, news)
        self._delivering: asyncio.Task[None] | None = None
        self._served = settings.guild_ids

    async def setup_hook(self) -> None:
        self._delivering = asyncio.create_task(self._courier.run())

    async def close(self) -> None:
        if self._delivering:
            self._delivering.cancel()
        await super().close()

    async def on_ready(self) -> None:
        served = await self._served_guilds()
        names = [guild.name for guild in self.guilds if guild.id in served]
        if names:
            log.info(f"On Discord as {self.user}, serving {', '.join(names)}")
        elif client_id := self._settings.discord_client_id or self.application_id:
            invite = discord.utils.oauth_url(client_id, permissions=PERMISSIONS)
            log.warning(f"On Discord as {self.user}, in no server that it serves. Invite: {invite}")

    async def on_guild_join(self, guild: discord.Guild) -> None:
        if guild.id not in await self._served_guilds():
            log.warning(f"Added to {guild.name}. To serve it, list {guild.id} in GUILD_IDS.")

    async def on_message(self, message: discord.Message) -> None:
        guild = message.guild
        if guild is None or message.author.bot or message.webhook_id or message.is_system():
            return
        by_name = self.user in message.mentions
        if not (by_name or guild.self_role in message.role_mentions):
            return
        try:
            if not await self._serves(message):
                return
            if not message.content and not by_name:
                await self._say(message, ROLE_NOT_READ)
                return
            in_thread = isinstance(message.channel, discord.Thread)
            speaker = "" if in_thread else f":{message.author.id}"
            replied_to = message.reference.message_id if message.reference else None
            about = await asyncio.to_thread(self._outbox.job_of, replied_to) if replied_to else None
            admin = (
                isinstance(message.author, discord.Member)
                and message.author.guild_permissions.manage_guild
            )
            await asyncio.to_thread(
                self._jobs.submit,
                self._request_in(message, guild) or "hey",
                key=f"discord:{message.id}",
                conversation=f"discord:{message.channel.id}{speaker}",
                recipient=Recipient(message.channel.id, message.id, message.author.id),
                work=Work(admin=admin, about=about),
            )
        except SQLAlchemyError as error:
            log.error(f"A request was not accepted: {first_line(error)}")
            await self._say(message, NOT_ACCEPTED)

    async def _serves(self, message: discord.Message) -> bool:
        channels = self._settings.channel_id
        here = {message.channel.id, getattr(message.channel, "parent_id", None)}
        if channels and not channels & here:
            return False
        return message.guild is not None and message.guild.id in await self._served_guilds()

    async def _served_guilds(self) -> frozenset[int]:
        """Without GUILD_IDS, the first servers it was in. A stranger's invitation adds none."""

        def first_guilds(present: list[int]) -> frozenset[int]:
            # Per bot, because a new token may belong to another one, in other servers.
            name = f"{GUILDS_FACT}:{self.application_id}"
            with self._jobs.engine.begin() as connection:
                if not (known := recall(connection, name)):
                    remember(connection, name, present)
            return frozenset(known or present)

        if not self._served:
            self._served = await asyncio.to_thread(first_guilds, [g.id for g in self.guilds])
        return self._served

    def _request_in(self, message: discord.Message, guild: discord.Guild) -> str:
        """The person's words: without the mention of the bot, and with names for other ids."""
        names = {
            **{f"@{user.id}": user.display_name for user in message.mentions},
            **{f"@&{role.id}": role.name for role in message.role_mentions},
            **{f"#{channel.id}": f"#{channel.name}" for channel in message.channel_mentions},
            f"@{self.user.id if self.user else 0}": "",
            f"@&{guild.self_role.id if guild.self_role else 0}": "",
        }
        text = re.sub(
            r"<(@&|@|#)!?(\d+)>", lambda tag: names.get(tag[1] + tag[2], tag[0]), message.content
        )
        return text.strip().lstrip(",:").strip()

    async def _say(self, message: discord.Message, text: str) -> None:
        with contextlib.suppress(discord.HTTPException):
            await message.channel.send(
                text, reference=message.to_reference(fail_if_not_exists=False)
            )
