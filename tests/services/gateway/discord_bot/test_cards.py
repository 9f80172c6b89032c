from services.gateway.discord_bot.cards import ping_card
from shared.jobs.model import Intent, Work
from shared.jobs.parts import Caveat, Draft, StoryTurn
from tests.support.discord import delivered, finish, job_of, online
from tests.support.messages import said
from tests.support.pages import script_a_build
from tests.support.records import ended


def test_a_long_answer_is_attached_whole(discord, jobs, bot):
    request, answer = discord.say(discord.member, "@Sportello hey"), "```\n" + "🌊 wave\n" * 2_500
    finish(jobs, request, answer)
    delivered(jobs)
    [status] = discord.replies_to(request)
    assert (
        status.files == {"reply.txt": answer.strip().encode()} and status.content.count("```") == 2
    )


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
    assert said(card.content, "card.no_link") and "localhost" not in str(card.embeds) + card.text
    assert list(card.files) == ["screenshot.jpg"]


def test_the_link_arrives_without_permission_to_embed_attach_or_reply(
    discord, jobs, workshop, model
):
    for action in ("embed", "attach", "history"):
        discord.deny(discord.channel_id, action)
    with online(discord, jobs):
        card = published(discord, jobs, workshop, model, "https://arcade.example")
    assert card.content.split("\n")[-1].startswith("https://arcade.example/src/wave-counter.html?")


def test_a_ping_repeats_no_line_that_would_mislead_by_itself(jobs):
    def ping(reply, commit=None, **options):
        job = ended(jobs, **options).model_copy(update={"reply": reply, "commit": commit})
        return ping_card(job, 7, None).content

    assert ping("It is live.\nMore.", "abc") == "<@7> It is live."
    partly = Work(draft=Draft(caveats=[Caveat(text="Part may be missing.")]))
    assert ping("It is live.\nPart may be missing.", "abc", work=partly).endswith("be missing.")
    assert "Sure" not in ping("Sure, it's red now.\n(Nothing on the site changed.)")
    assert ping("Hey, man.") == "<@7> Hey, man."
    assert said(
        ping("✓ Accepted and saved.\nThe cast:", work=Work(story=StoryTurn(proposes=True))),
        "card.new_proposal",
    )
    assert "6°C" not in ping("Leeds is 6°C.\n\nTake that as unverified.", intent=Intent.SEARCH)


def test_why_there_is_no_link_is_explained_to_a_person_once(discord, jobs, scene):
    with online(discord, jobs):
        for _ in range(2):
            scene.publish(scene.ask(Intent.EDIT)[1], "http://localhost:3002/src/tides.html")
            scene.delivered()
    assert [said(card.text, "card.no_link") for card in discord.bot_messages()] == [True, False]
