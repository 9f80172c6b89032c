"""Log in to Discord and stay there. Its troubles never take the API down."""

import asyncio

import discord
import structlog
import yarl
from discord.gateway import DiscordWebSocket
from discord.http import Route

from services.gateway.discord_bot.bot import Bot
from services.gateway.news import News
from shared.errors import first_line
from shared.jobs.store import Jobs
from shared.settings import Settings

log = structlog.get_logger()

# A thousand logins in a day make Discord reset the token.
LONGEST_PAUSE_SECONDS = 300
AUTHENTICATION_FAILED = 4004


async def stay_on_discord(settings: Settings, jobs: Jobs, news: News) -> None:
    assert settings.discord_token
    if settings.discord_api_url:
        Route.BASE = settings.discord_api_url
    if settings.discord_gateway_url:
        DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(settings.discord_gateway_url)
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False

    pause, ask_for_content = 2, True
    while True:
        try:
            async with Bot(settings, jobs, news, ask_for_content=ask_for_content) as bot:
                await bot.start(settings.discord_token.get_secret_value())
        except discord.PrivilegedIntentsRequired:
            ask_for_content = False
        except Exception as error:
            closed_with = error.code if isinstance(error, discord.ConnectionClosed) else None
            if isinstance(error, discord.LoginFailure) or closed_with == AUTHENTICATION_FAILED:
                log.error("Discord refused DISCORD_TOKEN, so Discord is off. The rest works.")
                return
            log.warning(
                f"Cannot reach Discord ({first_line(error)}); trying again in {pause} s",
                exc_info=settings.log_level == "debug",
            )
        await asyncio.sleep(pause)
        pause = min(pause * 2, LONGEST_PAUSE_SECONDS)
