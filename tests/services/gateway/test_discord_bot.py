"""The Discord side of the gateway alone, on a loop of its own. The tests play the workers."""

import pytest
import structlog
from sqlalchemy import literal_column, text

from services.gateway.discord_bot.connection import stay_on_discord
from services.gateway.news import News
from shared.jobs.flow import Result
from tests.support.discord import online, settings_for
from tests.support.pages import script_a_build
from tests.support.waiting import eventually


@pytest.fixture
def bot(discord, jobs):
    with online(discord, jobs):
        yield


def column(jobs, query):
    with jobs.engine.connect() as connection:
        return connection.scalars(text(query)).all()


def job_of(jobs, message):
    query = f"SELECT id FROM jobs WHERE key = 'discord:{message.id}'"
    return jobs.get(eventually(lambda: column(jobs, query))[0])


def finish(jobs, message, reply, took="1 second"):
    with jobs.changing(job_of(jobs, message).id) as change:
        change.set(stage="agent", created_at=literal_column(f"now() - interval '{took}'"))
        change.move(Result.ANSWERED, reply)


def delivered(jobs):
    eventually(lambda: not column(jobs, "SELECT job_id FROM outbox WHERE due"))


def test_a_mention_is_acknowledged_before_any_worker_has_seen_it(discord, jobs, bot):
    friend = discord.user("Pat")
    request = discord.say(discord.member, f"@Sportello, make a page for <@{friend.id}>")
    [status] = eventually(lambda: discord.replies_to(request))
    assert status.content == "On it, man…" and status.pinged == set()
    assert job_of(jobs, request).text == "make a page for Pat"


@pytest.mark.parametrize(("took", "pings"), [("5 seconds", 0), ("21 seconds", 1)])
def test_only_a_long_job_pings_and_only_its_requester(discord, jobs, bot, took, pings):
    bystander = discord.user("bystander")
    request = discord.say(discord.member, "@Sportello hey")
    eventually(lambda: discord.replies_to(request))
    reply = f"@everyone <@{bystander.id}> <@&{discord.bot_role_id}> hi"
    finish(jobs, request, reply, took)
    delivered(jobs)
    status, *rest = discord.replies_to(request)
    assert (status.content, status.pinged) == (reply, set())
    assert [message.pinged for message in rest] == [{discord.member.id}] * pings


def test_only_people_in_served_places_make_requests(discord, jobs):
    thread = discord.add_thread(discord.channel_id, "a thread")
    other_channel = discord.add_channel("off-topic")
    with online(discord, jobs, channel_id=str(discord.channel_id)):
        discord.say(discord.user("another bot", bot=True), "@Sportello hey")
        discord.say(discord.member, "@Sportello hey", webhook=True)
        discord.say(discord.member, "@everyone make a game")
        discord.say(discord.member, "@Sportello hey", other_channel)
        discord.dm(discord.member, "@Sportello hey")
        request = discord.say(discord.member, "@Sportello in the thread", thread)
        eventually(lambda: discord.replies_to(request))
    assert column(jobs, "SELECT text FROM jobs") == ["in the thread"]


def test_a_server_that_adds_the_bot_later_is_not_served_even_after_a_restart(discord, jobs):
    with online(discord, jobs):
        job_of(jobs, discord.say(discord.member, "@Sportello first"))
        _, strangers = discord.add_guild()
    with online(discord, jobs):
        discord.say(discord.member, "@Sportello stranger", strangers)
        request = discord.say(discord.member, "@Sportello second")
        eventually(lambda: discord.replies_to(request))
    assert sorted(column(jobs, "SELECT text FROM jobs")) == ["first", "second"]


def test_a_reply_says_which_job_it_is_about_and_members_are_not_admins(discord, jobs, bot):
    first = discord.say(discord.member, "@Sportello make a page")
    [status] = eventually(lambda: discord.replies_to(first))
    eventually(lambda: column(jobs, "SELECT 1 FROM outbox WHERE status_id IS NOT NULL"))
    reply = discord.say(discord.user("another"), "@Sportello make it green", reply_to=status)
    assert job_of(jobs, reply).work.about == job_of(jobs, first).id
    assert not job_of(jobs, reply).work.admin


def test_a_mention_of_its_role_gets_an_answer(discord, bot):
    request = discord.say(discord.member, f"<@&{discord.bot_role_id}> make a game")
    assert "pinged my role" in eventually(lambda: discord.replies_to(request))[0].content


def test_a_long_answer_is_attached_whole(discord, jobs, bot):
    request, answer = discord.say(discord.member, "@Sportello hey"), "```\n" + "🌊 wave\n" * 2_500
    finish(jobs, request, answer)
    delivered(jobs)
    [status] = discord.replies_to(request)
    assert (
        status.files == {"reply.txt": answer.strip().encode()} and status.content.count("```") == 2
    )


def test_a_result_is_delivered_through_errors_and_deleted_messages(discord, jobs, bot):
    discord.fail_next("POST", 503)
    request = discord.say(discord.member, "@Sportello hey")
    [status] = eventually(lambda: discord.replies_to(request))
    discord.delete_message(status.id)
    discord.delete_message(request.id)
    finish(jobs, request, "Still here.")
    delivered(jobs)
    assert [message.content for message in discord.bot_messages()] == ["Still here."]


def test_a_deleted_channel_ends_the_attempt(discord, jobs, bot):
    channel = discord.add_channel("short-lived")
    request = discord.say(discord.member, "@Sportello hey", channel)
    eventually(lambda: discord.replies_to(request))
    discord.delete_channel(channel)
    finish(jobs, request, "Anyone there?")
    delivered(jobs)
    assert column(jobs, "SELECT due FROM outbox") == [False]


def published(discord, jobs, workshop, model, url):
    script_a_build(model)
    job = workshop.run(
        job_of(jobs, discord.say(discord.member, "@Sportello make a page")), "scribe"
    )
    workshop.publisher.site_url = url
    workshop.run(job)
    delivered(jobs)
    return discord.bot_messages()[0]


def test_with_no_public_address_the_card_says_why_it_has_no_link(
    discord, jobs, bot, workshop, model
):
    card = published(discord, jobs, workshop, model, "http://localhost:3002")
    assert "no public address" in card.content and "localhost" not in str(card.embeds) + card.text
    assert list(card.files) == ["screenshot.jpg"]


def test_the_link_arrives_without_permission_to_embed_attach_or_reply(
    discord, jobs, workshop, model
):
    for action in ("embed", "attach", "history"):
        discord.deny(discord.channel_id, action)
    with online(discord, jobs):
        card = published(discord, jobs, workshop, model, "https://arcade.example")
    assert card.content.endswith("\nhttps://arcade.example/src/wave-counter.html")


async def test_a_bad_token_is_tried_once_and_switches_discord_off(discord, jobs):
    with structlog.testing.capture_logs() as logs:
        await stay_on_discord(settings_for(discord, discord_token="wrong"), jobs, News(""))
    [line] = logs
    assert "refused DISCORD_TOKEN" in line["event"]
