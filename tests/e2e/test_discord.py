"""The real discord.py, in the real gateway, against a fake Discord."""

import pytest

from tests.fakes.discord import FakeDiscord
from tests.fakes.model import Held
from tests.support.editing import replace
from tests.support.pages import BROKEN_COUNTER, COUNTER, script_a_build
from tests.support.stack import Stack
from tests.support.waiting import eventually

SITE = "https://arcade.example"


@pytest.fixture(scope="module")
def server():
    with FakeDiscord(privileged_intents=False) as fake:
        yield fake


@pytest.fixture(scope="module")
def stack(tmp_path_factory, model_server, server):
    folder = tmp_path_factory.mktemp("stack")
    # With no wait at all, every job ends in a ping; tests/services/gateway covers the threshold.
    with Stack(folder, model_server, SITE_URL=SITE, DISCORD_PING_AFTER=0, **server.env) as running:
        server.wait_until_connected()
        yield running


@pytest.fixture
def discord(server, stack):
    yield server
    assert server.violations == []


def say(discord, text):
    """In a channel of its own, so that no test spends another's rate limit."""
    user = discord.user("member")
    return user, discord.say(user, text, discord.add_channel("arcade"))


def replies(discord, message, count):
    return eventually(lambda: len(found := discord.replies_to(message)) >= count and found)


def test_a_mention_becomes_one_message_that_ends_as_a_card_and_one_ping(discord, model):
    held = Held(COUNTER)
    script_a_build(model, held, title="Wave *Counter* @everyone")
    user, request = say(discord, "@Sportello make a page that counts waves")
    discord.redeliver(request)

    eventually(lambda: "▸ Building it" in replies(discord, request, 1)[0].content)
    held.release()
    card, ping = replies(discord, request, 2)

    [embed] = card.embeds
    assert embed["title"] == "🌊 Wave \\*Counter\\* @everyone"
    assert embed["url"].startswith(f"{SITE}/src/wave-counter") and embed["url"] in card.content
    assert card.files[embed["image"]["url"].removeprefix("attachment://")].startswith(b"\xff\xd8")
    assert (card.pinged, ping.pinged) == (set(), {user.id})
    assert embed["url"] in ping.content
    assert "<request>\nmake a page that counts waves\n" in model.asked("builder")[0].text
    assert len(model.asked("architect")) == 1


def test_a_change_ends_as_a_card_with_its_facts_and_can_be_undone(discord, model):
    script_a_build(model, slug="tides")
    user, request = say(discord, "@Sportello make a page that counts waves")
    replies(discord, request, 2)

    model.will("edit", replace("<h1>Waves", "<h1>Tides", "src/tides.html"), "Renamed, man.")
    change = discord.say(user, "@Sportello change the heading to Tides", request.channel_id)
    card, _ = replies(discord, change, 2)
    assert "src/tides.html: +1 −1 lines" in card.content and "Renamed, man." in card.content
    assert card.embeds[0]["url"] == f"{SITE}/src/tides.html" and card.files

    card, _ = replies(discord, discord.say(user, "@Sportello undo", request.channel_id), 2)
    assert "The undo is published" in card.content


def test_a_failure_says_what_failed_and_has_no_link(discord, model):
    script_a_build(model, BROKEN_COUNTER)
    model.always("repair", "No idea.")
    card, ping = replies(discord, say(discord, "@Sportello make a wave page")[1], 2)
    assert "wavez is not defined" in card.content and "nothing was published" in ping.content
    assert SITE not in card.text and card.embeds == []


def test_a_reply_is_delivered_once_by_a_gateway_that_died_sending_it(discord, stack, model):
    held = Held("Sorry, man, I dozed off.")
    model.will("chat", held)
    discord.lose_next_response()
    _, request = say(discord, "@Sportello hey")
    replies(discord, request, 1)

    stack.child("gateway").kill()
    discord.release()
    discord.forget_nonces()
    held.release()

    status, ping = replies(discord, request, 2)
    assert status.content == "Sorry, man, I dozed off." and ping.pinged
