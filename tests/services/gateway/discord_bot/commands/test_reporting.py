import pytest

from shared.access import Asker, Level
from shared.jobs.model import Intent
from shared.messages import say
from shared.moderation.blocks import block
from tests.support.discord import online, told
from tests.support.messages import said
from tests.support.moderating import do_chores, logged, make, see_through
from tests.support.pages import script_a_build
from tests.support.waiting import eventually

HOSTILE = "**rude** @everyone <@&1> [x](https://evil.example)"


@pytest.fixture
def tide(discord, workshop, model, arcade):
    owner = Asker(user_id=discord.member.id, guild_id=discord.guild_id, level=Level.BUILD)
    return make(workshop, model, owner, "tide")


def only_message(discord, channel_id, key):
    def find():
        return [each for each in discord.bot_messages(channel_id) if said(each.content, key)]

    [message] = eventually(find, 20)
    return message


def test_a_report_is_taken_down_and_brought_back_in_one_message(
    discord, jobs, workshop, arcade, tide
):
    owner, reporter, second = discord.member, discord.user("denis"), discord.user("jade")
    admin, office = discord.user("bigfoot", manage_server=True), discord.add_channel("admins")
    settings = {"admin_channel_id": str(office), "channel_id": str(discord.channel_id)}

    def report(user, page, reason=HOSTILE):
        return told(discord.command(user, "report", page=page, reason=reason))

    with online(discord, jobs, **settings):
        assert said(report(reporter, "tides"), "report.no_such_page")
        assert said(report(reporter, "tide", " "), "report.no_reason")
        [choice] = discord.autocomplete(reporter, "report", "page", "tid").choices
        assert said(report(reporter, choice["value"]), "report.sent")
        assert said(report(reporter, "TIDE.html"), "report.already")
        assert said(report(second, "https://arcade.example/site/src/tide.html?v=1"), "report.sent")
        do_chores(jobs)
        message = only_message(discord, office, "case.reported")
        assert list(message.buttons) == ["Take down", "Dismiss"]
        assert f"<@{reporter.id}>" in message.content and f"<@{second.id}>" in message.content
        assert message.pinged == {discord.owner.id} and "**rude**" not in message.content

    with online(discord, jobs, **settings):
        assert said(told(discord.press(owner, message, "Dismiss")), "role_needed.admin")
        assert said(told(discord.press(admin, message, "Take down")), "page_act.take_down_pending")
        do_chores(jobs)
        assert not only_message(discord, office, "page_act.take_down_pending").buttons
        see_through(workshop)
        down = only_message(discord, office, "page_act.take_down_done")
        assert down.id == message.id and tide.path not in arcade.files()
        notice = only_message(discord, discord.dm_channel_id(owner), "to_owner.take_down")
        assert not any(word in notice.content for word in (str(reporter.id), "denis", "rude"))

    with online(discord, jobs, **settings):
        assert said(told(discord.press(owner, down, "Bring back")), "role_needed.admin")
        discord.press(admin, down, "Bring back")
        see_through(workshop)
        assert only_message(discord, office, "page_act.bring_back_done").id == message.id
    assert tide.path in arcade.files() and len(discord.bot_messages(office)) == 1
    assert [(entry.action, entry.actor_id, entry.member_id) for entry in logged(jobs)] == [
        ("report", reporter.id, owner.id),
        ("report", second.id, owner.id),
        ("take_down", admin.id, owner.id),
        ("bring_back", admin.id, owner.id),
    ]


def test_an_admin_is_not_shown_who_reported_their_own_page(
    discord, jobs, workshop, model, arcade, bot
):
    make(workshop, model, Asker(user_id=discord.owner.id, guild_id=None, level=Level.ADMIN), "own")
    discord.command(discord.member, "report", page="own", reason="rude")
    do_chores(jobs)
    inbox = discord.dm_channel_id(discord.owner)
    message = only_message(discord, inbox, "case.reported")
    assert str(discord.member.id) not in message.content
    assert said(told(discord.press(discord.owner, message, "Dismiss")), "report.dismissed")
    do_chores(jobs)
    assert list(only_message(discord, inbox, "case.dismissed").buttons) == ["Take down"]


def test_an_admin_needs_no_report_and_hears_how_it_ended(discord, workshop, arcade, tide, bot):
    admin = discord.user("bigfoot", manage_server=True)
    assert said(
        told(discord.command(discord.member, "take-down", page="tide")), "role_needed.admin"
    )
    assert said(told(discord.command(admin, "bring-back", page="tide")), "report.no_such_page")
    for command, act, is_up in (
        ("take-down", "take_down", False),
        ("bring-back", "bring_back", True),
    ):
        [choice] = discord.autocomplete(admin, command, "page", "tide").choices
        asked = discord.command(admin, command, page=choice["value"])
        assert said(told(asked), f"page_act.{act}_pending")
        see_through(workshop)
        eventually(lambda asked=asked, act=act: said(asked.text, f"page_act.{act}_done"), 20)
        assert (tide.path in arcade.files()) is is_up


def test_the_button_on_a_card_asks_why_and_works_after_a_restart(
    discord, jobs, workshop, model, arcade, scene
):
    denis, jade = discord.user("denis"), discord.user("jade")
    block(jobs, jade.id, None)

    def send(opened):
        return told(discord.submit(opened, {say("report_form.label"): "It is rude"}))

    with online(discord, jobs):
        script_a_build(model)
        request, job = scene.ask(Intent.CREATE)
        workshop.run(job)
        card = scene.card(request, "button.report")
        opened = discord.press(denis, card, "Report")
    with online(discord, jobs):
        assert said(send(opened), "report.sent", page="“Wave Counter”")
        assert said(send(discord.press(denis, card, "Report")), "report.already")
        assert said(send(discord.press(jade, card, "Report")), "block.you_are_blocked")
        do_chores(jobs)
        message = only_message(discord, discord.dm_channel_id(discord.owner), "case.reported")
    assert said(message.content, "case.report", who=f"<@{denis.id}>", reason="It is rude")
