import pytest
from structlog.testing import capture_logs

from tests.fakes.discord.errors import Refusal
from tests.fakes.discord.interactions import Interactions
from tests.support.discord import (
    job_for,
    online,
)


@pytest.fixture
def refusing_sync(monkeypatch):
    async def sync(*_):
        raise Refusal(403, 50001, "Missing Access")

    monkeypatch.setattr(Interactions, "sync", sync)


def test_a_failed_sync_is_logged_and_messages_still_work(refusing_sync, discord, jobs):
    with capture_logs() as logs, online(discord, jobs):
        assert job_for(jobs, discord.say(discord.member, "@Sportello hello")).text == "hello"
    assert any("could not be synced" in line["event"] for line in logs)
