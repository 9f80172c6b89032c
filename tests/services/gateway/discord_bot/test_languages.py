"""Members who write, or have set Discord to, different languages."""

import pytest

from services.gateway.discord_bot import notice_sender
from shared.jobs.model import Stage
from shared.messages import catalogue
from tests.support.discord import job_of, online, told
from tests.support.editing import call
from tests.support.messages import said
from tests.support.owning import HIGHER, TIDES, TIDES_PAGE
from tests.support.server import Server
from tests.support.waiting import eventually

SPANISH, GERMAN = catalogue("es"), catalogue("de")


@pytest.fixture
def server(discord, workshop, model, arcade, monkeypatch):
    monkeypatch.setattr(notice_sender, "LOOK_SECONDS", 0.02)
    return Server(discord, workshop, model)


def writes(server, member, text, language, step):
    server.model.reset()
    server.model.will("router", {"intent": "edit", "language": language, "no_look": True})
    server.model.will("edit", step, "Ok.")
    return job_of(server.jobs, server.discord.say(member, f"@Sportello {text}"))


def test_cards_follow_the_message_and_a_notice_its_reader(server, discord, jobs, workshop):
    greta, pablo = discord.user("greta"), discord.user("pablo")
    with online(discord, jobs, requests_per_minute=1000):
        new_page = call("write_file", path=TIDES, content=TIDES_PAGE)
        made = writes(server, greta, "leg eine Datei an", "de", new_page)
        server.settle()
        assert said(server.card(made).content, "published.local", "de")
        assert GERMAN["button.undo"] in server.card(made).buttons

        job = writes(server, pablo, "cambia tides.html", "es-MX", HIGHER)
        workshop.run(job, until=Stage.AGENT)

        def shows_progress():
            cards = (
                each for each in discord.bot_messages() if SPANISH["button.stop"] in each.buttons
            )
            return any(said(card.content, "stage.agent", "es") for card in cards)

        eventually(shows_progress)
        server.settle()
        card, [notice] = server.card(job), server.notices(job)
        assert said(card.content, "suggestion.waiting", "es")
        assert SPANISH["button.withdraw"] in card.buttons
        assert said(notice.content, "owner_notice.suggests", "de")

        # The owner's press changes nothing about the language of the suggester's card.
        server.presses(greta, notice, GERMAN["button.decline"])
        assert said(server.card(job).content, "cancelled.declined", "es")

        # A command word needs no model, so it takes the language that she last wrote in.
        undo = job_of(jobs, discord.say(greta, "@Sportello undo"))
        server.settle()
        assert jobs.get(undo.id).work.language == "de"


def test_commands_are_localised_and_answer_in_the_members_locale(discord, bot):
    build = discord.commands["build"]
    assert build["name_localizations"]["es-419"] == SPANISH["slash_name.build"]
    assert build["description_localizations"]["de"] == GERMAN["slash.build"]
    option = build["options"][0]
    assert option["name_localizations"]["de"] == GERMAN["slash_name.description"]
    assert "ja" not in build["name_localizations"]
    for locale in ("es-ES", "pt-BR", "fr", "de", "ja"):
        language = "en" if locale == "ja" else locale[:2]
        text = told(discord.command(discord.user(locale, locale=locale), "help"))
        words = catalogue(language)
        assert f"`/{words['slash_name.build']}` {words['slash.build']}" in text
        # Its last line, which is lost if the list is too long for one message.
        assert said(text, "help.level_build", language)
