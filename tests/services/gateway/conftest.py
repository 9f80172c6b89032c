import discord as library
import pytest

from tests.fakes.discord import FakeDiscord


@pytest.fixture
def discord(monkeypatch):
    for owner, name in (
        (library.http.Route, "BASE"),
        (library.gateway.DiscordWebSocket, "DEFAULT_GATEWAY"),
    ):
        monkeypatch.setattr(owner, name, getattr(owner, name))
    with FakeDiscord(privileged_intents=False) as fake:
        fake.member = fake.user("member")
        yield fake
    assert fake.violations == []
