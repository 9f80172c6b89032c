"""The real discord.py, in the real gateway, against a fake Discord."""

import re

import pytest

from shared.messages import catalogue
from tests.fakes.discord import FakeDiscord
from tests.fakes.model import Held
from tests.support.editing import replace
from tests.support.messages import said
from tests.support.pages import BROKEN_COUNTER, COUNTER, script_a_build
from tests.support.stack import Stack
from tests.support.waiting import eventually

SITE = "https://arcade.example"


@pytest.fixture(scope="module")
def server():
    with FakeDiscord(privileged_intents=False) as fake:
        yield fake


@pytest.fixture(scope="module")
def stack(tmp_path_factory, new_home, model_server, server):
    folder = tmp_path_factory.mktemp("stack")
    new_home(folder / "home")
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


def in_thread(discord, request, count):
    return eventually(lambda: len(found := discord.bot_messages(request.id)) >= count and found)


def test_a_mention_becomes_a_thread_with_one_card_and_one_ping(discord, model):
    held = Held(COUNTER)
    script_a_build(model, held, title="Wave *Counter* @everyone")
    user, request = say(discord, "@Sportello make a page that counts waves")
    discord.redeliver(request)

    eventually(lambda: said(in_thread(discord, request, 1)[0].content, "stage.builder"))
    held.release()
    card, ping = in_thread(discord, request, 2)

    [embed] = card.embeds
    assert embed["title"] == "🌊 Wave \\*Counter\\* @everyone"
    assert embed["url"].startswith(f"{SITE}/src/wave-counter") and embed["url"] in card.content
    assert card.files[embed["image"]["url"].removeprefix("attachment://")].startswith(b"\xff\xd8")
    names = [catalogue()[f"card.{name}"] for name in ("test_score", "time", "cost")]
    assert [field["name"] for field in embed["fields"]] == names
    assert list(card.buttons) == ["Open", "Diff", "Undo", "Remix", "Report"] and said(
        card.content, "card.site_is_public"
    )
    assert discord.bot_messages(request.channel_id) == []
    assert (card.pinged, ping.pinged) == (set(), {user.id})
    assert embed["url"] in ping.content
    assert "<request>\nmake a page that counts waves\n" in model.asked("builder")[0].text
    assert len(model.asked("architect")) == 1


def test_a_change_ends_as_a_card_with_its_facts_and_can_be_undone(discord, model):
    script_a_build(model, slug="tides")
    user, request = say(discord, "@Sportello make a page that counts waves")
    in_thread(discord, request, 2)

    model.will("edit", replace("<h1>Waves", "<h1>Tides", "src/tides.html"), "Renamed, man.")
    change = discord.say(user, "@Sportello change the heading to Tides", request.id)
    card, _ = replies(discord, change, 2)
    assert said(card.content, "summary_published.edited")
    assert "Renamed, man." in card.content
    assert card.embeds[0]["url"].startswith(f"{SITE}/src/tides.html?v=") and card.files

    diff = discord.press(user, card, "Diff")
    assert re.search(r"^-.*<h1>Waves.*\n\+.*<h1>Tides", eventually(lambda: diff.text), re.MULTILINE)

    undo = discord.press(user, card, "Undo")
    card, _ = replies(discord, eventually(lambda: undo.messages)[0], 2)
    assert said(card.content, "published.local", what=catalogue()["publish.the_undo"])


def test_stop_ends_a_build_and_nothing_comes_of_it_later(discord, model):
    held = Held(COUNTER)
    script_a_build(model, held, slug="stopped")
    user, request = say(discord, "@Sportello make a page that counts waves")
    eventually(held.reached.is_set)
    discord.press(user, in_thread(discord, request, 1)[0], "Stop")
    eventually(held.hung_up.is_set)
    held.release()
    eventually(lambda: said(in_thread(discord, request, 1)[0].content, "cancelled.called_off"))
    [card] = discord.bot_messages(request.id)
    assert card.buttons == {} and not model.asked("scribe")


def test_a_failure_says_what_failed_and_has_no_link(discord, model):
    script_a_build(model, BROKEN_COUNTER)
    model.always("repair", "No idea.")
    card, ping = in_thread(discord, say(discord, "@Sportello make a wave page")[1], 2)
    assert said(card.content, "test_failed.page") and "wavez" not in card.content
    symptom = {"what": catalogue()["symptom.error"], "label": "One more"}
    assert said(card.content, "finding.after_using", **symptom)
    assert ping.content.endswith(card.content.partition("\n")[0])
    assert SITE not in card.text and card.embeds == [] and list(card.buttons) == ["Retry"]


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


def test_a_take_down_outlives_the_gateway_that_was_told_to_do_it(discord, stack, model):
    script_a_build(model, slug="rude")
    _, request = say(discord, "@Sportello make a page that counts waves")
    in_thread(discord, request, 2)
    discord.command(discord.user("reporter"), "report", page="rude.html", reason="It is rude")
    inbox = discord.dm_channel_id(discord.owner)
    [report] = eventually(lambda: discord.bot_messages(inbox))

    pressed = discord.press(discord.owner, report, "Take down")
    eventually(lambda: pressed.text)
    stack.child("gateway").kill()
    eventually(lambda: said(discord.message(report.id).content, "page_act.take_down_done"))
    assert said(in_thread(discord, request, 3)[-1].content, "to_owner.take_down")
