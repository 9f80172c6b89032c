"""The commands that start a job from a person's words: /build, /search and /deep-research."""

import asyncio
from typing import Literal

import discord
from discord import app_commands
from discord.app_commands import Range

from services.gateway.discord_bot.commands.desk import Call, Desk, Refused
from services.gateway.discord_bot.commands.text import plain
from shared.access import Level
from shared.jobs.model import Intent, Work

MAX_ECHO = 800


def add_commands(tree: app_commands.CommandTree, desk: Desk) -> None:
    async def start(
        interaction: discord.Interaction, intent: Intent, wants: str, text: str, **options: str
    ) -> None:
        # A research report is published, as a page is.
        needs = Level.CHAT if intent is Intent.SEARCH else Level.BUILD

        async def act(call: Call) -> None:
            if not text.strip():
                raise Refused("That's blank, man. Tell me what you're after.")
            await desk.check_limits(call, needs)
            # The job answers this message, because an interaction lasts only fifteen minutes.
            message_id = await call.reply.publicly(
                f"{interaction.user.mention} wants {wants}: {plain(text, MAX_ECHO)}"
            )
            await asyncio.to_thread(
                desk.jobs.submit,
                text.strip(),
                key=f"discord:{message_id}",
                conversation=call.conversation,
                intent=intent,
                recipient=call.recipient(message_id),
                work=Work(asker=call.asker, admin=call.asker.level is Level.ADMIN, options=options),
            )

        await desk.serve(interaction, needs, act)

    @tree.command(description="Build a page or a game, test it and publish it")
    @app_commands.describe(description="What to build")
    async def build(interaction: discord.Interaction, description: Range[str, 1, 4000]) -> None:
        await start(interaction, Intent.CREATE, "a page", description)

    @tree.command(description="Search the web, and answer with sources")
    @app_commands.describe(query="What to find out")
    async def search(interaction: discord.Interaction, query: Range[str, 1, 2000]) -> None:
        await start(interaction, Intent.SEARCH, "a search", query)

    @tree.command(name="deep-research", description="Research a question and publish the report")
    @app_commands.describe(
        query="What to research; it can take minutes",
        format="The kind of report",
        depth="How far to dig",
        citations="How sources are cited",
    )
    async def deep_research(
        interaction: discord.Interaction,
        query: Range[str, 1, 4000],
        format: Literal["review", "taxonomy", "literature-review"] | None = None,
        depth: Literal["quick", "standard", "deep"] | None = None,
        citations: Literal["numbered", "apa", "mla", "chicago"] | None = None,
    ) -> None:
        options = {"format": format, "depth": depth, "citations": citations}
        given = {name: value for name, value in options.items() if value}
        await start(interaction, Intent.RESEARCH, "a report", query, **given)
