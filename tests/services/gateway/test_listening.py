"""With the Message Content intent."""

import pytest

from tests.fakes.discord import FakeDiscord
from tests.services.gateway.test_discord_bot import column, job_of
from tests.support.discord import online
from tests.support.waiting import eventually


@pytest.fixture
def server(discord):
    with FakeDiscord(create_limit=(50, 1.0)) as fake:
        fake.member = fake.user("member")
        yield fake
    assert fake.violations == []


def test_a_request_comes_with_its_context_and_files_and_refusals_are_rationed(server, jobs):
    old_thread = server.add_thread(server.channel_id, "old")
    with online(server, jobs, requests_per_minute=1):
        new_thread = server.add_thread(server.channel_id, "new")
        pat = server.user("Pat")
        idea = server.say(pat, "owls would be fun")
        server.say(pat, "the bot is slow")
        bad = server.say(pat, "bot, use this", attachments=[("a.png", b"PK\0", "image/png")])
        files = [("Notes.txt", b"hoot", "text/plain")]
        job = job_of(
            jobs, server.say(server.member, "bot, do it", reply_to=idea, attachments=files)
        )
        extra = [server.say(server.member, "hey bot") for _ in range(3)]
        job_of(jobs, server.say(pat, f"<@&{server.bot_role_id}> hey"))
        eventually(lambda: {t.id for t in server.threads() if t.joined} == {old_thread, new_thread})
    assert (job.text, job.work.replied_to) == ("do it", "Pat: owls would be fun")
    assert job.work.context[0] == "Pat: the bot is slow"
    assert [(file.name, file.content) for file in jobs.attachments(job.id)] == [
        ("notes.txt", b"hoot")
    ]
    assert "I take pictures" in server.replies_to(bad)[0].content
    assert [len(server.replies_to(message)) for message in extra] == [1, 0, 0]


def test_a_restart_catches_up_and_remembers_active_channels(server, jobs):
    settings = {"channel_id": str(server.channel_id), "follow_mentions": True}
    other = server.add_channel("other")
    server.say(server.member, "@Sportello before its time")
    with online(server, jobs, **settings):
        server.say(server.member, "bot, not yet", other)
        job_of(jobs, server.say(server.member, "@Sportello one", other))
    missed = server.say(server.member, "@Sportello two")
    with online(server, jobs, direct_messages=True, **settings):
        job_of(jobs, missed)
        job_of(jobs, server.say(server.member, "bot, three", other))
        assert job_of(jobs, server.dm(server.member, "four")).work.asker.guild_id is None
    texts = column(jobs, "SELECT text FROM jobs ORDER BY number")
    assert texts == ["one", "two", "three", "four"]


def test_in_the_thread_of_a_build_follow_ups_need_no_mention(server, jobs):
    with online(server, jobs):
        request = server.say(server.member, "@Sportello make a game")
        with jobs.changing(job_of(jobs, request).id) as change:
            change.set(intent="create", stage="architect")
            change.record("note", "Taken as a build")
        [thread] = eventually(server.threads)
        server.say(server.user("Pat"), "did you see the match?", thread.id)
        server.say(server.member, "yeah, what a goal", thread.id)
        job = job_of(jobs, server.say(server.member, "make it faster", thread.id))
    assert job.conversation == f"discord:{request.id}"
    assert column(jobs, "SELECT count(*) FROM jobs") == [2]


def test_stop_and_try_again_act_on_the_persons_job_and_start_none(server, jobs):
    with online(server, jobs):
        job = job_of(jobs, server.say(server.member, "@Sportello make a game"))
        server.say(server.member, "@Sportello stop")
        eventually(lambda: jobs.get(job.id).state == "cancelled")
        server.say(server.member, "@Sportello try again")
        eventually(lambda: jobs.get(job.id).state == "queued")
    assert column(jobs, "SELECT count(*) FROM jobs") == [1]


def test_a_file_that_was_sent_just_before_comes_with_the_request_that_points_at_it(server, jobs):
    with online(server, jobs):
        server.say(server.member, "", attachments=[("rules.txt", b"No gulls.", "text/plain")])
        other, pointing = (
            job_of(jobs, server.say(server.member, f"@Sportello {text}"))
            for text in ("make a clock", "make a page from that file")
        )
    assert jobs.attachments(other.id) == []
    assert [file.content for file in jobs.attachments(pointing.id)] == [b"No gulls."]
