import structlog

from services.gateway.discord_bot.connection import stay_on_discord
from services.gateway.news import News
from tests.support.discord import settings_for


async def test_a_bad_token_is_tried_once_and_switches_discord_off(discord, jobs):
    with structlog.testing.capture_logs() as logs:
        await stay_on_discord(settings_for(discord, discord_token="wrong"), jobs, News(""))
    [line] = logs
    assert "refused DISCORD_TOKEN" in line["event"]
