"""Slash commands. They obey the same servers, channels and roles as messages.

A command is one function in the `add_commands` of a module in `GROUPS`. It is synced at the next
start, and /help lists it with its description.
"""

import asyncio

import discord
import structlog
from discord import app_commands

from services.gateway.discord_bot.commands import (
    about,
    blocking,
    commit,
    logs,
    page,
    page_data,
    playing,
    poll,
    privacy,
    reporting,
    requests,
    site,
)
from services.gateway.discord_bot.commands.command_handler import CommandHandler
from services.gateway.discord_bot.commands.sync import sync_commands
from services.gateway.discord_bot.intake import Intake
from shared.errors import first_line
from shared.jobs.store import Jobs
from shared.messages import say, speaking
from shared.settings import Settings

log = structlog.get_logger()

# In the order of /help.
GROUPS = (
    requests,
    commit,
    site,
    page,
    playing,
    page_data,
    poll,
    reporting,
    blocking,
    logs,
    privacy,
    about,
)
# Logging in waits for the sync, and a rate limit on it can last for hours.
SYNC_SECONDS = 10


async def register(client: discord.Client, intake: Intake, jobs: Jobs, settings: Settings) -> None:
    contexts = app_commands.AppCommandContext(guild=True, dm_channel=settings.direct_messages)
    tree = app_commands.CommandTree(client, allowed_contexts=contexts)
    tree.error(_not_run)
    handler = CommandHandler(intake, jobs, settings)
    for group in GROUPS:
        group.add_commands(tree, handler)
    try:
        await asyncio.wait_for(sync_commands(tree), SYNC_SECONDS)
    except Exception as error:
        # Discord keeps the commands from the last start, and messages need none.
        log.warning(f"The slash commands could not be synced: {first_line(error)}")


async def _not_run(interaction: discord.Interaction, error: app_commands.AppCommandError) -> None:
    """Answer a command that Discord still lists from an earlier sync."""
    log.warning(f"A slash command did not run: {first_line(error)}")
    if interaction.type is discord.InteractionType.application_command:
        with speaking(interaction.locale.value):
            text = say("command.unknown")
        if not interaction.response.is_done():
            await interaction.response.send_message(text, ephemeral=True)
