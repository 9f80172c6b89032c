from sqlalchemy import delete, select

from shared.access import Asker, Level
from shared.db.tables import jobs as job_rows
from shared.db.tables import outbox, site_blobs
from shared.jobs.flow import Result
from shared.jobs.model import Intent, State
from shared.jobs.store import Recipient
from tests.support.discord import online
from tests.support.messages import said
from tests.support.waiting import eventually


def test_buttons_outlive_a_restart_and_check_who_pressed(discord, jobs, scene):
    member, stranger = discord.member, discord.user("stranger")
    admin = discord.user("admin", manage_server=True)
    elsewhere = discord.add_channel("elsewhere")
    (changed, change), (failed, failure), (held, draft), (away, far) = (
        scene.ask(Intent.EDIT, channel) for channel in (None, None, None, elsewhere)
    )
    scene.publish(change)
    scene.publish(far)
    scene.set(failure, Result.FAILED, "Bummer.")
    work = scene.draft(draft, b"<p>Tides</p>\n" * 300, hold="asked")
    scene.set(draft, Result.OK, "It waits.", stage="tester", work=work)
    with online(discord, jobs):
        scene.delivered()
    scene.sql(delete(site_blobs))

    with online(discord, jobs, channel_id=str(discord.channel_id), requests_per_minute=5):
        assert said(
            scene.told(member, scene.card(away, "Undo"), "Undo").content, "command.not_here"
        )

        card = scene.card(changed, "Undo")
        diff = scene.told(stranger, card, "Diff").content
        assert "-<h1>Waves</h1>\n+<h1>Tides</h1>" in diff and said(diff, "diff.commit")

        waiting = scene.card(held, "Publish")
        assert list(waiting.buttons) == ["Diff", "Publish", "Discard"]
        assert scene.told(member, waiting, "Diff").files["changes.diff"].count(b"+<p>") == 300
        for label in ("Publish", "Discard"):
            assert said(scene.told(stranger, waiting, label).content, "permission.not_yours")
        discord.press(admin, waiting, "Publish")
        scene.card(held, "stage.publisher")
        scene.set(draft, Result.OK, "It waits anew.", stage="tester", work=work)
        assert said(scene.told(member, waiting, "Publish").content, "conflict.draft_changed")
        discord.press(member, scene.card(held, "It waits anew"), "Discard")
        scene.card(held, "cancelled.called_off")

        retry = scene.card(failed, "Retry")
        discord.press(member, retry, "Retry")
        scene.card(failed, "Stop")
        # Its Retry button has just been edited away.
        assert said(scene.told(member, retry, "Retry").content, "conflict.nothing_to_retry")
        assert scene.sql(select(job_rows.c.text)).count(failure.text) == 4
        for _ in range(4):
            scene.set(failure, Result.FAILED, "Bummer.")
            jobs.retry(failure.id)
        scene.set(failure, Result.FAILED, "Bummer.")
        assert said(scene.told(member, retry, "Retry").content, "admission.rate_limit", most=5)

        press = discord.press(member, card, "Undo")
        [asked] = eventually(lambda: press.messages)
        scene.card(asked, "stage.revert")
        assert not asked.ephemeral and not asked.pinged
        assert said(scene.told(member, card, "Undo").content, "undo.under_way")
        assert sum(said(m.content, "press.asked_to_undo") for m in discord.bot_messages()) == 1
        # The undo was the fifth request of this minute.
        assert said(scene.told(member, retry, "Retry").content, "admission.rate_limit")


def test_whoever_asks_again_after_a_failed_undo_gets_a_job_of_their_own(jobs, scene):
    _, job = scene.ask(Intent.EDIT)
    scene.publish(job)
    first = jobs.undo(job.id, asker=job.work.request.asker, recipient=Recipient(1, 2, 3))
    scene.set(first, Result.FAILED, "Only an admin can.")
    admin = Asker(user_id=9, guild_id=1, level=Level.ADMIN)
    second = jobs.undo(job.id, asker=admin, recipient=Recipient(1, 4, 9))
    assert (first.work.request.admin, second.work.request.admin, second.state) == (
        False,
        True,
        State.QUEUED,
    )
    assert scene.sql(select(outbox.c.request_id).where(outbox.c.job_id == second.id)) == [4]
    assert jobs.get(first.id).state is State.FAILED


def test_any_writer_may_press_publish_on_a_story_as_they_may_type_it(discord, jobs, bot, scene):
    request, story = scene.ask(Intent.EDIT)
    work = scene.draft(story, hold="story", rendered="0" * 64)
    scene.set(story, Result.OK, "It waits.", stage="tester", work=work)
    discord.press(discord.user("co-writer"), scene.card(request, "Publish"), "Publish")
    scene.card(request, "stage.publisher")
