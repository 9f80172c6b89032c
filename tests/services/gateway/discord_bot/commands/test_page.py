"""Three members manage a page, with /page and in words."""

import pytest

from services.gateway.discord_bot import notice_sender
from services.gateway.discord_bot.commands import page_views
from shared.jobs.bystanders import drop_old_context
from shared.messages import say
from tests.support.discord import job_for, job_of, online, shown
from tests.support.editing import call, results
from tests.support.messages import said
from tests.support.owning import HIGHER, TIDES, TIDES_PAGE, bury, row
from tests.support.server import Server
from tests.support.waiting import eventually

ACCEPT, GIVE, DELETE = say("button.approve"), say("button.give"), say("page_button.delete")


class Owners(Server):
    def page(self, user, page="tides", **options):
        """The first answer."""
        record = self.discord.command(user, "page", page=page, **options)
        return eventually(lambda: record.messages)[0]

    def finishes(self, announcement):
        job = job_for(self.jobs, announcement)
        self.settle()
        return self.jobs.get(job.id)

    def tells(self, member, text, *steps, **options):
        self.model.reset()
        self.model.will("router", {"intent": "git", "page": TIDES})
        self.model.will("git", *steps, "Hm.")
        job = job_of(self.jobs, self.discord.say(member, f"@Sportello {text}", **options))
        self.settle()
        return self.jobs.get(job.id)


@pytest.fixture
def members(discord):
    return [discord.user(name) for name in ("shasta", "denis", "sauncho")]


@pytest.fixture
def server(discord, workshop, model, arcade, monkeypatch):
    monkeypatch.setattr(notice_sender, "LOOK_SECONDS", 0.02)
    return Owners(discord, workshop, model)


@pytest.fixture
def up(discord, jobs):
    return lambda: online(discord, jobs, requests_per_minute=1000)


def add_tides(server, member):
    server.asks(member, "add a file", call("write_file", path=TIDES, content=TIDES_PAGE))


def test_only_the_owner_chooses_who_may_edit(server, up, discord, workshop, members):
    shasta, denis, sauncho = members
    with up():
        add_tides(server, shasta)
        before = row(workshop)
        for action in ("open", "close", "lock", "unlock", "unlist", "list", "give", "delete"):
            answer = server.page(denis, action=action).content
            assert said(answer, "manage.owner_only", owner=f"<@{shasta.id}>")
        assert said(server.page(denis, "snake", action="open").content, "manage.admins_only")
        robot = discord.user("robot", bot=True)
        answer = server.page(shasta, action="open", member=robot).content
        assert said(answer, "page_command.not_a_member")
        answer = server.page(shasta, action="lock", member=denis).content
        assert said(answer, "page_command.member_unused")
        assert said(server.page(shasta, "owl").content, "page_info.which")
        assert said(server.page(shasta, "dash.html").content, "pages.no_match")
        assert "Owl Dash" in server.page(shasta, "Owl-dash.html").content
        assert row(workshop) == before

        server.page(shasta, action="open", member=denis)
        server.page(shasta, action="lock")
        assert said(server.asks(sauncho, "change tides.html", HIGHER).reply, "suggestion.locked")
        assert server.asks(denis, "change tides.html", HIGHER).commit
        seen = server.page(sauncho).content
        assert said(seen, "page_info.owner", owner="shasta") and f"<@{denis.id}>" in seen
        for action, editing in (("close", "locked"), ("open", "open"), ("close", "suggest")):
            server.page(shasta, action=action)
            assert (row(workshop).editing, row(workshop).editors) == (editing, ())

        assert server.finishes(server.page(shasta, action="unlist")).commit
        assert "tides" not in discord.command(denis, "pages").text
        offered = [discord.autocomplete(m, "page", "page", "tide").choices for m in (denis, shasta)]
        assert list(map(len, offered)) == [0, 1]
        assert said(server.page(shasta, offered[1][0]["value"]).content, "page_info.unlisted")


def test_a_new_owner_is_told_and_settles_what_was_waiting(server, up, discord, arcade, members):
    shasta, denis, sauncho = members

    def suggestion_for(member):
        record = discord.command(member, "page", page="tides")
        return eventually(lambda: record.messages[1:])[0]

    with up():
        add_tides(server, shasta)
        server.asks(sauncho, "change tides.html, my secret wish", HIGHER)
        old = suggestion_for(shasta)
        question = server.page(shasta, action="give", member=denis)
    with up():
        assert said(discord.press(shasta, question, GIVE).text, "manage.given")
        server.settle()
        [notice] = [m for m in discord.bot_messages() if said(m.text, "manage.given_to_you")]
        assert notice.pinged == {denis.id}
        assert said(discord.press(shasta, old, ACCEPT).text, "suggestion.owner_only")
        assert not suggestion_for(shasta).buttons
        waiting = suggestion_for(denis)
        assert "sauncho" in waiting.content and "secret" not in waiting.content
        assert said(discord.press(denis, waiting, ACCEPT).text, "suggestion.accepted")
        server.settle()
    assert b"Way in." in arcade.read(TIDES)


def test_deleting_history_and_restoring(server, up, discord, arcade, members, monkeypatch):
    monkeypatch.setattr(page_views, "VERSIONS_SHOWN", 2)
    shasta, denis, _ = members
    with up():
        add_tides(server, shasta)
        server.page(shasta, action="open")
        server.asks(denis, "change tides.html, my secret wish", HIGHER)
        question = server.page(shasta, action="delete")
        assert TIDES in arcade.files()
        press = discord.press(shasta, question, DELETE)
        server.finishes(eventually(lambda: [m for m in press.messages if not m.ephemeral])[0])
        assert TIDES not in arcade.files()

        history = server.page(shasta, action="history")
        assert said(history.content, "page_info.version", place=2, who="denis")
        assert "secret" not in history.content
        older = shown(discord.press(shasta, history, say("page_button.older")), private=True)
        assert said(older.content, "page_info.version", place=1, who="shasta")
        answer = server.page(shasta, action="restore", version=9).content
        assert said(answer, "page_command.needs_version")
        server.finishes(server.page(shasta, action="restore", version=1))
        assert arcade.read(TIDES).decode() == TIDES_PAGE
        server.page(shasta, action="close")
        assert server.finishes(server.page(denis, action="restore", version=2)).is_suggestion


def test_in_words_only_people_who_are_mentioned_can_be_named(
    server, up, discord, workshop, model, arcade, members
):
    shasta, denis, sauncho = members
    robot, first = (
        discord.user("robot", bot=True),
        call("set_page_access", path=TIDES, add_editors=[1]),
    )
    with up():
        add_tides(server, shasta)
        theirs = discord.say(denis, "me, me!")
        for text, options in (("let denis in", {"reply_to": theirs}), (f"<@{robot.id}> too", {})):
            assert said(server.tells(shasta, text, first, **options).reply, "manage.mention_them")
        assert said(server.tells(denis, f"let <@{denis.id}> in", first).reply, "manage.owner_only")
        invented = call("set_page_access", path=TIDES, add_editors=[sauncho.id], others="open")
        server.tells(shasta, f"laisse <@{denis.id}> modifier", invented)
        assert (row(workshop).editors, row(workshop).editing) == ((), None)

        both = call("set_page_access", path=TIDES, add_editors=[2], listed=False)
        job = server.tells(shasta, f"<@{sauncho.id}> no, <@{denis.id}> sí, y ocúltala", both)
        assert "2. denis" in model.asked("git")[0].text
        assert str(denis.id) not in model.asked("git")[0].body["messages"][-1]["content"]
    assert row(workshop).editors == (denis.id,) and arcade.projects()["tides"]["hidden"]
    assert said(job.reply, "manage.access_set")


def test_in_words_a_hand_over_and_a_delete_wait_for_a_yes(
    server, up, discord, workshop, model, arcade, members
):
    shasta, denis, sauncho = members
    give, delete = call("give_page", path=TIDES, to=1), call("delete_page", path=TIDES)
    with up():
        add_tides(server, shasta)
        asked = [server.tells(shasta, f"gib sie <@{to.id}>", give) for to in (denis, sauncho)]
        assert row(workshop).owner_id == shasta.id
    with up():
        card, other = map(server.card, asked)
        assert said(server.presses(denis, card, GIVE), "permission.not_yours")
        assert not server.presses(shasta, card, GIVE)
        assert said(server.presses(shasta, other, GIVE), "manage.gift_settled")
        assert (row(workshop).owner_id, row(workshop).owner_name) == (denis.id, "denis")
        assert (
            said(server.card(asked[0]).text, "manage.given") and not server.card(asked[0]).buttons
        )

        assert said(server.tells(shasta, "lösch sie", delete).reply, "manage.owner_only")
        job = server.tells(denis, "lösch sie", delete)
        assert job.state == "waiting" and TIDES in arcade.files()
        server.presses(denis, server.card(job), say("button.publish"))
        assert TIDES not in arcade.files()

        server.tells(sauncho, "who did that?", call("page_history", path=TIDES))
        assert all(f"by {name}" in results(model, "git")[0] for name in ("shasta", "denis"))
        assert server.tells(denis, "hol sie zurück", call("restore_page", path=TIDES)).commit
    assert row(workshop).owner_id == denis.id


def test_undo_reaches_any_change_and_none_unasked(server, up, discord, jobs, arcade, members):
    shasta = members[0]
    with up():
        add_tides(server, shasta)
        server.asks(shasta, "change tides.html", HIGHER)
        assert not server.asks(shasta, "change tides.html", "NO CHANGE: no.").commit
        assert said(discord.command(shasta, "undo").text, "undo.name_the_page")
        bury(jobs, discord.guild_id)
        choices = discord.autocomplete(shasta, "undo", "page", "tide").choices
        assert [choice["value"] for choice in choices] == [TIDES]
        assert said(discord.command(shasta, "undo", page="t%").text, "undo.nothing_on_page")
        server.finishes(shown(discord.command(shasta, "undo", page="TIDES"), private=False))
    assert arcade.read(TIDES).decode() == TIDES_PAGE


def test_an_undo_that_is_suggested_already_gets_an_answer(server, up, discord, members):
    shasta, denis, sauncho = members
    with up():
        add_tides(server, shasta)
        first = shown(discord.command(denis, "undo", page="tides"), private=False)
        assert server.finishes(first).is_suggestion
        second = discord.command(sauncho, "undo", page="tides")
        eventually(lambda: any(said(m.text, "undo.suggested_already") for m in second.messages))


def test_who_was_mentioned_is_dropped_with_the_context(server, up, jobs, members):
    shasta, denis, _ = members
    with up():
        add_tides(server, shasta)
        job = server.tells(shasta, f"give it to <@{denis.id}>", call("give_page", path=TIDES, to=1))
        with jobs.engine.begin() as connection:
            connection.exec_driver_sql("UPDATE jobs SET stopped_at = now() - interval '2 hours'")
        drop_old_context(jobs.engine)
        assert "denis" not in jobs.get(job.id).work.model_dump_json()
        assert said(server.presses(shasta, server.card(job), GIVE), "manage.gift_settled")
