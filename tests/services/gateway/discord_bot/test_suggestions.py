"""Three members, their pages, and what each of them sees."""

import random

import pytest

from services.gateway.discord_bot import notice_sender
from shared import notices
from shared.messages import say
from shared.moderation.log import Act
from shared.moderation.take_downs import order
from tests.support.discord import online
from tests.support.editing import call, replace
from tests.support.messages import said
from tests.support.moderating import see_through
from tests.support.owning import HIGHER, TIDES, TIDES_PAGE, row
from tests.support.pages import page
from tests.support.server import Server
from tests.support.waiting import eventually

ACCEPT, DECLINE, WITHDRAW, UNDO, PUBLISH = (
    say(f"button.{name}") for name in ("approve", "decline", "withdraw", "undo", "publish")
)
SETTINGS = {"requests_per_minute": 1000, "preview_url": "https://play.example"}


@pytest.fixture
def server(discord, workshop, model, arcade, monkeypatch):
    monkeypatch.setattr(notice_sender, "LOOK_SECONDS", 0.02)
    return Server(discord, workshop, model)


@pytest.fixture
def members(discord):
    return [discord.user(name) for name in ("shasta", "denis", "sauncho")]


def add_tides(server, member):
    assert server.asks(
        member, "add a file", call("write_file", path=TIDES, content=TIDES_PAGE)
    ).commit


def test_the_owner_is_pinged_once_and_accepts_after_a_restart(
    server, discord, jobs, arcade, members
):
    shasta, denis, sauncho = members
    with online(discord, jobs, **SETTINGS):
        add_tides(server, shasta)
        job = server.asks(denis, "change tides.html, my secret wish", HIGHER)
    [notice], card = server.notices(job), server.card(job)
    assert said(notice.content, "owner_notice.suggests", who=f"<@{denis.id}>")
    assert notice.pinged == {shasta.id} and "secret" not in notice.text and notice.files
    assert f"/.preview/{job.id}/" in notice.buttons[say("button.open")]["url"]
    assert WITHDRAW in card.buttons and PUBLISH not in card.buttons

    with online(discord, jobs, **SETTINGS):
        for member, label in ((denis, ACCEPT), (sauncho, ACCEPT), (sauncho, DECLINE)):
            assert said(server.presses(member, notice, label), "suggestion.owner_only")
        assert said(server.presses(sauncho, card, WITHDRAW), "permission.not_yours")
        assert not server.presses(shasta, notice, ACCEPT) and b"Way in." in arcade.read(TIDES)
        assert said(server.presses(shasta, notice, ACCEPT), "suggestion.settled")

        [notice] = server.notices(job)
        assert said(notice.content, "owner_notice.changed") and ACCEPT not in notice.buttons
        pinged = [user for message in discord.bot_messages() for user in message.pinged]
        assert pinged == [shasta.id, denis.id]
        [ping] = (message for message in discord.bot_messages() if denis.id in message.pinged)
        assert job.work.draft.title in ping.content and f"> <@{denis.id}>" not in notice.content
        server.presses(shasta, notice, UNDO)
    assert b"Way in." not in arcade.read(TIDES)


def test_declining_withdrawing_and_accepting_in_words(server, discord, jobs, arcade, members):
    shasta, denis, _ = members
    with online(discord, jobs, **SETTINGS):
        add_tides(server, shasta)
        declined = server.asks(denis, "change tides.html", HIGHER)
        server.presses(shasta, server.notices(declined)[0], DECLINE)
        withdrawn = server.asks(denis, "change tides.html", HIGHER)
        server.presses(denis, server.card(withdrawn), WITHDRAW)
        assert said(server.card(declined).content, "cancelled.declined")
        assert said(server.card(declined).content, "suggestion.remix_is_open")
        for job, key in ((declined, "declined"), (withdrawn, "dropped")):
            [notice] = server.notices(job)
            assert said(notice.content, f"owner_notice.{key}") and not notice.buttons
        assert b"Way in." not in arcade.read(TIDES)

        third = server.asks(denis, "change tides.html", HIGHER)
        server.asks(shasta, "publish it", reply_to=server.notices(third)[0])
    assert b"Way in." in arcade.read(TIDES)


def test_a_suggested_removal_does_not_read_as_done(server, discord, jobs, members):
    shasta, denis, _ = members
    with online(discord, jobs, **SETTINGS):
        add_tides(server, shasta)
        job = server.asks(denis, "delete tides.html", call("delete_file", path=TIDES))
        [notice] = server.notices(job)
        for message in (notice, server.card(job)):
            assert said(message.content, "summary_drafted.deleted")
            assert not said(message.content, "summary_published.deleted")
        server.presses(shasta, notice, DECLINE)
    assert said(server.card(job).content, "cancelled.declined")
    assert not said(server.card(job).content, "suggestion.remix_is_open")


def test_the_diff_button_does_not_show_a_page_that_is_taken_down(server, discord, jobs, members):
    shasta, denis, _ = members
    with online(discord, jobs, **SETTINGS):
        made = server.asks(shasta, "add a file", call("write_file", path=TIDES, content=TIDES_PAGE))
        assert "Twice a day" in server.presses(denis, server.card(made), say("button.diff"))
    order(jobs, Act.TAKE_DOWN, row(server.workshop).id, None)
    see_through(server.workshop)
    with online(discord, jobs, **SETTINGS):
        answer = server.presses(denis, server.card(made), say("button.diff"))
    assert said(answer, "suggestion.taken_down")


def test_nobody_can_flood_an_owner_with_pings(server, discord, jobs, members, monkeypatch):
    monkeypatch.setattr(notices, "PINGS_A_DAY", 2)
    shasta, denis, sauncho = members
    with online(discord, jobs, **SETTINGS):
        add_tides(server, shasta)
        pinged = []
        for member in (denis, denis, sauncho, discord.user("bigfoot")):
            job = server.asks(member, "change tides.html", HIGHER)
            server.presses(member, server.card(job), WITHDRAW)
            pinged += [notice.pinged for notice in server.notices(job)]
    assert pinged == [{shasta.id}, set(), {shasta.id}, set()]


def test_a_notice_goes_where_the_owner_can_read_it(server, discord, jobs, arcade, members):
    shasta, denis, _ = members
    home = discord.add_channel("home")
    with online(discord, jobs, **SETTINGS, direct_messages=True):
        writing = call("write_file", path=TIDES, content=TIDES_PAGE)
        server.asks(shasta, "add a file", writing, channel_id=home)
        places = []
        for _ in range(2):
            job = server.asks(
                denis, "change tides.html", HIGHER, channel_id=discord.dm_channel_id(denis)
            )
            places += [notice.channel_id for notice in server.notices(job)]
            if len(places) == 1:
                server.presses(denis, server.card(job), WITHDRAW)
                discord.delete_channel(home)
    assert places == [home, discord.dm_channel_id(shasta)]
    # Its buttons work there although the bot takes no requests by direct message.
    with online(discord, jobs, **SETTINGS):
        assert not server.presses(shasta, server.notices(job)[0], ACCEPT)
    assert b"Way in." in arcade.read(TIDES)


def test_a_notice_that_was_never_confirmed_is_not_sent_again(discord, jobs):
    notice = notices.Notice(
        key="one", user_id=discord.member.id, guild_id=None, sender_id=None, text="Hi"
    )
    with online(discord, jobs):
        discord.lose_next_response()
        with jobs.engine.begin() as connection:
            notices.post(connection, notice)
        eventually(discord.bot_messages)
    discord.release()
    discord.forget_nonces()
    with online(discord, jobs):
        eventually(lambda: not notices.due(jobs.engine))
    assert len(discord.bot_messages()) == 1


@pytest.mark.parametrize("seed", [1, 2])
def test_no_sequence_of_actions_changes_a_page_unasked(
    server, discord, jobs, arcade, members, seed
):
    """Each member's files have their name in them. Only what they do may change those."""
    chance, thread = random.Random(seed), discord.add_thread(discord.channel_id, "together")

    def state_of(member):
        files = {path: arcade.read(path) for path in arcade.files() if member.name in path}
        entries = {slug: entry for slug, entry in arcade.projects().items() if member.name in slug}
        return files, entries

    def request(member, word):
        name = chance.choice(members).name
        path = f"src/{name}.html"
        step = chance.choice(
            [
                replace("</h1>", f"</h1>\n<p>{word}</p>", path),
                replace("notes", f"{word} notes", f"src/{name}/notes.txt"),
                call("update_page", path=path, description=word),
                call(
                    "move_file", old_path=f"src/{name}/notes.txt", new_path=f"src/{name}/{word}.txt"
                ),
                call("delete_file", path=path),
            ]
        )
        text = chance.choice([f"change {name}.html", "add a file", "edit it but don't publish yet"])
        server.asks(member, text, step, channel_id=chance.choice([None, thread]))

    def command(member, _):
        words = chance.choice(["publish it", "undo", f"undo {chance.choice(members).name}.html"])
        message = chance.choice([None, *discord.bot_messages()[-4:]])
        where = message.channel_id if message else thread
        server.model.reset()
        server.asks(member, words, reply_to=message, channel_id=where)

    def press(member, _):
        wanted = (ACCEPT, PUBLISH, UNDO)
        shown = [
            (m, label) for m in discord.bot_messages() for label in m.buttons if label in wanted
        ]
        server.presses(member, *chance.choice(shown[-6:]))

    with online(discord, jobs, **SETTINGS):
        for member in members:
            files = {
                f"{member.name}.html": page("<h1>Mine</h1>"),
                f"src/{member.name}/notes.txt": "notes",
            }
            writes = (call("write_file", path=path, content=text) for path, text in files.items())
            assert server.asks(member, "add a file", *writes).commit
        states, commits = {member: state_of(member) for member in members}, len(arcade.commits())
        for turn in range(30):
            actor, act = (
                chance.choice(members),
                chance.choice([request, request, command, press, press]),
            )
            act(actor, f"word{turn}")
            before, states = states, {member: state_of(member) for member in members}
            assert [m.name for m in members if states[m] != before[m] and m != actor] == []
        suggested = [
            m for m in discord.bot_messages() if said(m.history[0].text, "owner_notice.suggests")
        ]
    assert len(suggested) >= 3 and len(arcade.commits()) > commits + 2
