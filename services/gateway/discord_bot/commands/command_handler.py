"""What every command shares: checking the place and the person, and always answering."""

import asyncio
import contextlib
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Self, TypeVar
from uuid import UUID

import discord
import structlog
from discord import app_commands
from sqlalchemy.exc import SQLAlchemyError

from services.gateway.discord_bot.commands.reply import Reply
from services.gateway.discord_bot.intake import Intake
from services.gateway.discord_bot.text import fit
from shared.access import Asker, Level, refusal
from shared.errors import first_line
from shared.jobs.store import Conflict, Jobs, Recipient
from shared.messages import say, switch_language
from shared.settings import Settings
from shared.site.mirror import Mirror

log = structlog.get_logger()
T = TypeVar("T")

MAX_CHOICES = 25
MAX_CHOICE_LENGTH = 100
# Suggestions cannot be deferred.
SUGGEST_SECONDS = 2


class Refused(Exception):
    """The message is shown to the person who asked, and to nobody else."""


@dataclass(frozen=True)
class Call:
    """A command or a press, from someone who may use it where they did."""

    interaction: discord.Interaction
    reply: Reply
    asker: Asker
    conversation: str

    def recipient(self, message_id: int) -> Recipient:
        assert self.interaction.channel_id
        return Recipient(self.interaction.channel_id, message_id, self.asker.user_id)


class CommandHandler:
    def __init__(self, intake: Intake, jobs: Jobs, settings: Settings) -> None:
        self.intake = intake
        self.jobs = jobs
        self.settings = settings
        self.mirror = Mirror(jobs.engine)

    async def serve(
        self,
        interaction: discord.Interaction,
        needs: Level,
        act: Callable[[Call], Awaitable[object]],
    ) -> None:
        # Each interaction has a task of its own.
        switch_language(interaction.locale.value)
        reply = Reply(interaction)
        try:
            await act(await self._admit(interaction, reply, needs))
        except Exception as error:
            with contextlib.suppress(discord.HTTPException):
                await reply.privately(_error_message(error))
        finally:
            reply.close()

    async def tell(
        self, interaction: discord.Interaction, needs: Level, write: Callable[[Asker], str]
    ) -> None:
        """Answer privately with what `write`, which may block, returns."""

        async def act(call: Call) -> None:
            await call.reply.privately(await asyncio.to_thread(write, call.asker))

        await self.serve(interaction, needs, act)

    def on_press(
        self,
        tree: app_commands.CommandTree,
        prefix: str,
        presses: Iterable[str],
        needs: Level,
        act: Callable[[Call, str, UUID], Awaitable[object]],
    ) -> None:
        """Serve every button whose custom id is "prefix:press:UUID", also after a restart."""
        serve = self.serve

        class Pressed(
            discord.ui.DynamicItem[discord.ui.Button[discord.ui.View]],
            template=rf"{prefix}:(?:{'|'.join(presses)}):[0-9a-f]{{32}}",
        ):
            @classmethod
            async def from_custom_id(
                cls, interaction: discord.Interaction, item: Any, match: re.Match[str]
            ) -> Self:
                return cls(discord.ui.Button(custom_id=match[0]))

            async def callback(self, interaction: discord.Interaction) -> None:
                _, press, subject = self.custom_id.split(":")
                await serve(interaction, needs, lambda call: act(call, press, UUID(subject)))

        tree.client.add_dynamic_items(Pressed)

    async def check_limits(self, call: Call, needs: Level, *, free: bool = False) -> None:
        """Only commands that start a job call this: read-only ones are not rate-limited."""
        if why := await self.intake.refusal(call.asker, needs, free=free):
            raise Refused(why)

    async def suggest(
        self,
        interaction: discord.Interaction,
        needs: Level,
        typed: str,
        options: Callable[[Asker], Iterable[tuple[str, str]]],
    ) -> list[app_commands.Choice[str]]:
        """Of the labels and values that `options` returns, those that match the typed text."""

        def find(asker: Asker) -> Awaitable[list[tuple[str, str]]]:
            return asyncio.to_thread(lambda: list(options(asker)))

        return await self.suggest_awaited(interaction, needs, typed, find)

    async def suggest_awaited(
        self,
        interaction: discord.Interaction,
        needs: Level,
        typed: str,
        options: Callable[[Asker], Awaitable[list[tuple[str, str]]]],
    ) -> list[app_commands.Choice[str]]:
        switch_language(interaction.locale.value)
        try:
            async with asyncio.timeout(SUGGEST_SECONDS):
                found = await options(await self._asker(interaction, needs))
                found = await asyncio.to_thread(matching, typed, found, lambda option: option[0])
        except (Refused, SQLAlchemyError, TimeoutError):
            return []
        return [
            app_commands.Choice(name=fit(label, MAX_CHOICE_LENGTH), value=value)
            for label, value in found
            if len(value) <= MAX_CHOICE_LENGTH
        ][:MAX_CHOICES]

    async def _admit(self, interaction: discord.Interaction, reply: Reply, needs: Level) -> Call:
        asker = await self._asker(interaction, needs)
        assert interaction.channel
        conversation = self.intake.conversation(interaction.channel, interaction.user)
        return Call(interaction, reply, asker, conversation)

    async def _asker(self, interaction: discord.Interaction, needs: Level) -> Asker:
        if interaction.channel is None or not await self.intake.serves_interaction(interaction):
            raise Refused(say("command.not_here"))
        asker = await self.intake.asker(interaction.user, interaction.guild)
        if why := refusal(asker, needs):
            raise Refused(why)
        return asker


def matching(wish: str, among: Sequence[T], label_of: Callable[[T], str]) -> list[T]:
    """Those with the wish in their label, or else with each of its words, nearly spelled."""
    wish = wish.strip().casefold()
    labelled = [(each, label_of(each).casefold()) for each in among]
    words = re.findall(r"\w+", wish[:MAX_CHOICE_LENGTH])

    def is_near(label: str) -> bool:
        own = re.findall(r"\w+", label)
        return all(word in label or get_close_matches(word, own, cutoff=0.8) for word in words)

    exact = [each for each, label in labelled if wish in label]
    return exact or [each for each, label in labelled if words and is_near(label)]


def _error_message(error: Exception) -> str:
    if isinstance(error, Refused | Conflict):
        return str(error)
    if isinstance(error, SQLAlchemyError):
        log.error(f"A command was not carried out: {first_line(error)}")
        return say("notice.database_down")
    if isinstance(error, discord.HTTPException):
        log.warning(f"Discord refused the answer to a command: {first_line(error)}")
        return say("command.discord_refused", reason=first_line(error.text))
    log.error("A command crashed", exc_info=error)
    return say("command.crashed")
