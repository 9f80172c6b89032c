from shared.models import offer_menu
from shared.settings import Settings
from tests.support.discord import shown, told


def test_help_lists_every_command(discord, bot):
    helped = told(discord.command(discord.member, "help"))
    assert "build" in discord.commands
    assert [name for name in discord.commands if f"`/{name}`" not in helped] == []


def test_help_says_what_is_off(discord, jobs, bot):
    assert "no model here" in told(discord.command(discord.member, "help"))
    for settings, is_off in (
        ({"llm_base_url": "http://localhost:1/v1", "llm_model": "own"}, True),
        ({"openrouter_api_key": "key"}, False),
    ):
        with jobs.engine.begin() as connection:
            offer_menu(connection, Settings(**settings))
        assert ("`/search` is off" in told(discord.command(discord.member, "help"))) is is_off


def test_an_admin_chooses_among_the_models_on_offer(discord, jobs, bot):
    member = discord.member
    assert "no model" in told(discord.command(discord.owner, "set-model", model="kimi"))
    with jobs.engine.begin() as connection:
        offer_menu(connection, Settings(openrouter_api_key="key", llm_model="qwen"))
    assert "qwen/qwen3-coder" in told(discord.command(member, "usage"))
    assert "only an admin" in told(discord.command(member, "set-model", model="kimi"))
    assert discord.autocomplete(member, "set-model", "model", "").choices == []
    [choice] = discord.autocomplete(discord.owner, "set-model", "model", "KIMI").choices
    assert "The models are" in told(discord.command(discord.owner, "set-model", model="hal"))
    shown(discord.command(discord.owner, "set-model", model=choice["value"]), private=False)
    assert "kimi" in told(discord.command(member, "usage"))
