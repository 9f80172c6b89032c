"""The Discord side of the gateway alone, on a loop of its own, against the fake."""

import asyncio
import contextlib

from services.gateway.discord_bot.connection import stay_on_discord
from services.gateway.news import News
from shared.background import BackgroundLoop
from shared.settings import Settings
from tests.support.waiting import eventually


def settings_for(discord, **values):
    return Settings(**{name.lower(): value for name, value in discord.env.items()} | values)


@contextlib.contextmanager
def online(discord, jobs, **values):
    news = News(jobs.bus.url)

    async def start():
        bot = stay_on_discord(settings_for(discord, **values), jobs, news)
        return [asyncio.create_task(news.run()), asyncio.create_task(bot)]

    async def stop():
        news.closed = True
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    loop, identified = BackgroundLoop("bot"), discord.identifies
    tasks = loop.run(start())
    try:
        eventually(lambda: discord.identifies > identified)
        discord.wait_until_connected()
        yield
    finally:
        loop.run(stop())
        loop.close()
