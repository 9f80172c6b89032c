from shared.access import Asker, Level
from shared.jobs.flow import Result
from shared.moderation.blocks import block, blocked_ids
from tests.support.discord import column, job_of, online, shown, told
from tests.support.messages import said
from tests.support.moderating import logged, make, published, see_through
from tests.support.waiting import eventually

NOTES = ("notes.txt", b"zeppelin", "text/plain")


def asker(discord, user):
    return Asker(user_id=user.id, guild_id=discord.guild_id, level=Level.BUILD, name=user.name)


def test_only_an_admin_blocks_and_never_an_admin_a_bot_or_themselves(discord, jobs, bot):
    member, admin = discord.member, discord.user("bigfoot", manage_server=True)
    for user, command, target, answer in [
        (member, "block", discord.user("denis"), "role_needed.admin"),
        (admin, "block", admin, "block.not_yourself"),
        (admin, "block", discord.owner, "block.not_an_admin"),
        (admin, "block", discord.user("robot", bot=True), "block.not_a_bot"),
        (admin, "unblock", member, "block.not_blocked"),
        (admin, "block", member, "block.done"),
        (admin, "block", member, "block.already"),
        (member, "unblock", member, "block.you_are_blocked"),
        (discord.owner, "unblock", member, "block.lifted"),
    ]:
        assert said(told(discord.command(user, command, member=target)), answer), answer
    assert [(entry.action, entry.actor_id, entry.member_name) for entry in logged(jobs)] == [
        ("block", admin.id, member.name),
        ("unblock", discord.owner.id, member.name),
    ]
    assert not blocked_ids(jobs.engine)
    assert job_of(jobs, discord.say(member, "@Sportello hey"))


def test_a_blocked_member_starts_nothing_by_any_route_and_is_told_once(discord, jobs, scene):
    member, other = discord.member, discord.user("shasta")
    _, elsewhere = discord.add_guild()
    with online(discord, jobs, direct_messages=True):
        request, failed = scene.ask()
        scene.set(failed, Result.FAILED, "That went wrong.")
        card = scene.card(request, "button.retry")
        old = discord.say(member, "nice weather")
        discord.command(discord.owner, "block", member=member, reason="spam")
        assert said(scene.told(member, card, "Retry").content, "block.you_are_blocked")
        for name, options in (("build", {"description": "a game"}), ("undo", {}), ("status", {})):
            assert said(told(discord.command(member, name, **options)), "block.you_are_blocked")
        assert said(told(discord.command(member, "privacy")), "privacy.forget")
        first = discord.say(member, "@Sportello build a game")
        eventually(lambda: discord.replies_to(first))
    discord.say(member, "@Sportello build one while you are away")

    with online(discord, jobs, direct_messages=True):
        thread = discord.add_thread(discord.channel_id, "a build", owner=discord._world.bot)
        discord.edit(old, "@Sportello build a game")
        discord.say(member, "try again", reply_to=card)
        discord.say(member, "make it faster", thread)
        discord.say(member, "@Sportello build a game", elsewhere)
        discord.dm(member, "build a game")
        # A channel's messages are dealt with in order.
        for channel_id in (discord.channel_id, thread, elsewhere):
            job_of(jobs, discord.say(other, "@Sportello hey", channel_id))
        job_of(jobs, discord.dm(other, "hey"))
    assert column(jobs, f"SELECT state FROM jobs WHERE user_id = {member.id}") == ["failed"]
    assert sum(said(m.content, "block.you_are_blocked") for m in discord.bot_messages()) == 1


def test_their_words_and_files_are_no_part_of_anyone_elses_request(discord, jobs, bot):
    member, other = discord.member, discord.user("shasta")
    forum = discord.add_channel("ideas", forum=True)
    post = discord.post(member, forum, "zeppelin", "a zeppelin game")
    theirs = discord.say(member, "zeppelin", post.channel_id, attachments=[NOTES])
    discord.say(discord.owner, "blimp", post.channel_id)

    def gathered():
        job = job_of(jobs, discord.say(other, "@Sportello go", post.channel_id, reply_to=theirs))
        return f"{job.work.request} {jobs.attachments(job.id)}"

    assert gathered().count("zeppelin") == 4
    block(jobs, member.id, None)
    request = gathered()
    assert "blimp" in request and "zeppelin" not in request


def test_undo_all_from_its_list_to_its_report_across_restarts(
    discord, jobs, workshop, model, arcade
):
    member, admin = discord.member, discord.user("bigfoot", manage_server=True)
    paths = {make(workshop, model, asker(discord, member), name).path for name in ("one", "two")}

    def undo_all(user=admin, **options):
        return discord.command(user, "undo-all", **{"member": member, "since": "2h"} | options)

    with online(discord, jobs):
        assert said(told(undo_all(member)), "role_needed.admin")
        assert said(told(undo_all(since="a while")), "undo_all.bad_time")
        assert said(told(undo_all(member=admin)), "undo_all.nothing")
        called_off, listed = (shown(undo_all(), private=True) for _ in range(2))
        assert said(listed.content, "change.made", path="“Wave Counter”")
        assert said(discord.press(admin, called_off, "Cancel").text, "undo_all.cancelled")

    with online(discord, jobs):
        begun = shown(discord.press(admin, listed, "Confirm"), private=True)
        see_through(workshop, steps=1)
        assert paths & arcade.files() == {"src/one.html"}

    with online(discord, jobs):
        assert said(told(discord.press(admin, begun, "Where it stands")), "bulk.running", count=2)
        see_through(workshop)
        [report] = eventually(lambda: discord.bot_messages(discord.dm_channel_id(admin)))
        assert said(report.content, "bulk.finished", undone=2, failed=0)
        assert said(told(discord.press(admin, report, "Where it stands")), "bulk.finished")
        [notice] = eventually(lambda: discord.bot_messages(discord.dm_channel_id(member)))
    assert said(notice.content, "to_owner.own_undone") and len(discord.bot_messages()) == 2
    assert not paths & arcade.files()


def test_a_list_that_is_too_long_for_a_message_comes_whole_as_a_file(discord, jobs, bot):
    commits = [published(jobs, asker(discord, discord.member)).commit for _ in range(60)]
    asked = discord.command(discord.owner, "undo-all", member=discord.member, since="1h")
    listed, whole = eventually(lambda: len(asked.messages) == 2 and asked.messages)
    assert said(listed.content, "bulk.listed", count=60) and "Confirm" in listed.buttons
    assert whole.ephemeral and all(c.encode() in whole.files["changes.txt"] for c in commits)


def test_a_blocked_member_can_be_forgotten_and_stays_blocked(discord, jobs, bot):
    member = discord.member
    discord.command(discord.owner, "block", member=member)
    question = shown(discord.command(member, "forget"), private=True)
    forgotten = discord.press(member, question, next(iter(question.buttons)))
    eventually(lambda: said(forgotten.text, "forget.done"))
    assert [entry.member_name for entry in logged(jobs)] == [""]
    assert said(told(discord.command(member, "status")), "block.you_are_blocked")
