"""Threads, cards and buttons, with the real discord.py. The tests play the workers."""

import pytest
from sqlalchemy import delete, insert, select

from services.gateway.discord_bot import courier
from shared.access import Asker, Level
from shared.background import Interrupted
from shared.db.tables import draft_files, model_calls, outbox, screenshots, site_blobs
from shared.db.tables import jobs as job_rows
from shared.jobs.conversation import conversation_of
from shared.jobs.flow import Result
from shared.jobs.model import Intent, Stage, State, Work
from shared.jobs.run import Outcome, Run
from shared.jobs.runner import Handler, Runner
from shared.jobs.store import Recipient
from tests.fakes.discord import FakeDiscord
from tests.support.discord import online
from tests.support.waiting import eventually

URL = "https://arcade.example/src/tides.html"
CODE = "Here, man:\n```js\n" + "wave();\n" * 550 + "```\nThat's all."


@pytest.fixture
def discord(discord, monkeypatch):
    """Without waits: the gateway's or Discord's."""
    monkeypatch.setattr(courier, "SECONDS_BETWEEN_EDITS", 0)
    monkeypatch.setattr(courier, "RETRY_SECONDS", 0)
    roomy = (1000, 1.0)
    with FakeDiscord(create_limit=roomy, edit_limit=roomy, global_limit=roomy) as fake:
        fake.member = fake.user("member")
        yield fake
    assert fake.violations == []


class Scene:
    def __init__(self, discord, jobs):
        self.discord, self.jobs = discord, jobs

    def ask(self, intent=Intent.CHAT, channel_id=None, text="count the tides"):
        """A request that is not addressed to the bot, so that its job is ours to make."""
        user = self.discord.member
        request = self.discord.say(user, text, channel_id)
        job = self.jobs.submit(
            text,
            key=f"discord:{request.id}",
            conversation=f"discord:{request.channel_id}:{user.id}",
            intent=intent,
            recipient=Recipient(request.channel_id, request.id, user.id),
            work=Work(
                asker=Asker(user_id=user.id, guild_id=self.discord.guild_id, level=Level.BUILD)
            ),
        )
        return request, job

    def set(self, job, result=None, reply=None, **values):
        with self.jobs.changing(job.id) as change:
            if values:
                change.set(**values)
            if result:
                change.move(result, reply)
        return change.job

    def draft(self, job, content=b"<h1>Tides</h1>\n", **work):
        path = "src/tides.html"
        self.sql(insert(site_blobs).values(hash=job.id.hex, content=b"<h1>Waves</h1>\n"))
        self.sql(insert(draft_files).values(job_id=job.id, path=path, content=content))
        self.sql(insert(screenshots).values(job_id=job.id, jpeg=b"\xff\xd8"))
        work |= {"base": {path: job.id.hex}, "page": path, "score": 92}
        return job.work.model_copy(update=work).model_dump(mode="json")

    def publish(self, job, url=URL, **draft):
        done = {"stage": "publisher", "commit": job.id.hex, "url": url}
        self.set(job, Result.OK, "It is live.", work=self.draft(job, **draft), **done)

    def bill(self, job, cost, said="Hi."):
        call = {"key": "chat:0:0", "model": "fake", "prompt_tokens": 1, "completion_tokens": 1}
        completion = {"message": {"content": said}}
        self.sql(
            insert(model_calls).values(job_id=job.id, cost=cost, completion=completion, **call)
        )

    def sql(self, query):
        with self.jobs.engine.begin() as connection:
            result = connection.execute(query)
            return result.scalars().all() if query.is_select else None

    def card(self, request, showing):
        def find():
            ours = self.discord.replies_to(request) + self.discord.bot_messages(request.id)
            return next((m for m in ours if showing in m.text or showing in m.buttons), None)

        return eventually(find, 20)

    def delivered(self):
        eventually(lambda: not self.sql(select(outbox.c.job_id).where(outbox.c.due)), 20)

    def told(self, user, card, label):
        """The private answer to a press."""
        press = self.discord.press(user, card, label)
        return eventually(lambda: [m for m in press.messages if m.ephemeral], 20)[0]


@pytest.fixture
def scene(discord, jobs):
    return Scene(discord, jobs)


def test_a_build_moves_to_its_thread_once_through_errors_and_a_crash(discord, jobs, scene):
    with online(discord, jobs):
        request, job = scene.ask(None, text="count the tides " * 20)
        scene.card(request, "On it")
        eventually(lambda: scene.sql(select(outbox.c.status_id))[0])
        # The thread is opened, and then the move has to begin again.
        discord.fail_next("DELETE", 503)
        discord.lose_next_response()
        scene.set(job, Result.OK, intent=Intent.CREATE)
        assert "need no mention" in scene.card(request, "▸ Planning the page").content
    discord.release()
    discord.forget_nonces()
    scene.bill(job, 0.0312)
    scene.publish(job)
    with online(discord, jobs, discord_ping_after=0):
        scene.delivered()

    [thread] = discord.threads()
    assert (thread.id, thread.owner_id) == (request.id, discord.bot_id)
    card, ping = discord.bot_messages()
    assert card.channel_id == ping.channel_id == thread.id and ping.pinged == {discord.member.id}
    figures = {field["name"]: field["value"] for field in card.embeds[0]["fields"]}
    assert figures.pop("Time").endswith(" s")
    assert figures == {"Test score": "92/100", "Cost": "$0.03"}
    assert list(card.buttons) == ["Open", "Diff", "Undo"] and card.buttons["Open"]["url"] == URL


def test_without_a_thread_the_channel_gets_the_result(discord, jobs, scene):
    plain = discord.add_channel("no threads")
    discord.deny(plain, "threads")
    with online(discord, jobs):
        request, job = scene.ask(Intent.CREATE, plain)
        scene.publish(job, "http://localhost:3002/src/tides.html")
        local = scene.card(request, "It is live")
        assert local.channel_id == plain and list(local.buttons) == ["Diff", "Undo"]

        cards = []
        for spoil in (discord.delete_channel, lambda thread: discord.archive(thread, locked=True)):
            request, job = scene.ask(Intent.CREATE)
            scene.set(job, stage="builder")
            assert scene.card(request, "▸ Building it").channel_id == request.id
            spoil(request.id)
            scene.publish(job)
            cards.append(scene.card(request, "It is live"))
            scene.delivered()
    assert [card.id for card in cards] == [m.id for m in discord.bot_messages(discord.channel_id)]
    assert ["site is public" in card.text for card in (local, *cards)] == [False, True, False]


def test_a_split_answer_arrives_whole_and_once_through_a_crash(discord, jobs, scene):
    with online(discord, jobs):
        request, job = scene.ask()
        eventually(lambda: scene.sql(select(outbox.c.status_id))[0])
        discord.lose_next_response()
        scene.set(job, Result.ANSWERED, CODE)
        eventually(lambda: len(discord.replies_to(request)) == 2)
    discord.release()
    discord.forget_nonces()
    with online(discord, jobs):
        longer, job = scene.ask()
        scene.set(job, Result.ANSWERED, CODE * 2)
        scene.delivered()

    pieces = discord.replies_to(request)
    assert [piece.content.count("```") for piece in pieces] == [2, 2, 2]
    assert sum(piece.content.count("wave();") for piece in pieces) == 550
    assert pieces[-1].content.endswith("That's all.") and pieces[0].buttons == {}
    [attached] = discord.replies_to(longer)
    assert attached.files == {"reply.txt": (CODE * 2).encode()}


def test_an_answer_streams_until_its_asker_stops_it(discord, jobs, scene):
    with online(discord, jobs, discord_ping_after=0):
        request, job = scene.ask()
        run = Run(jobs, scene.set(job, state=State.RUNNING))
        run.stream('Well, man <tool_call>{"name": "read_file"')
        card = scene.card(request, "Well, man")
        assert card.content == "Well, man …"

        assert "not yours" in scene.told(discord.user("passer-by"), card, "Stop").content
        assert jobs.get(job.id).state is State.RUNNING
        discord.press(discord.member, card, "Stop")
        scene.card(request, "Called off")
        with pytest.raises(Interrupted):
            run.stream("Well, man, too late")
        scene.delivered()
        [card] = discord.replies_to(request)
        assert card.buttons == {} and "Well" not in card.content
        assert jobs.get(job.id).streamed is None

        scene.bill(job, None, "They want a joke.\n</think>\nHi.")
        request, job = scene.ask(None)
        scene.card(request, "On it")
        # The change of stage shows that the courier has looked since the text came.
        scene.set(job, streamed="They want another.", intent=Intent.EDIT, stage="agent")
        scene.card(request, "▸ Working on it")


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
    work = scene.draft(draft, b"<p>Tides</p>\n" * 300, hold="you asked me to wait")
    scene.set(draft, Result.OK, "It waits.", stage="tester", work=work)
    with online(discord, jobs):
        scene.delivered()
    scene.sql(delete(site_blobs))

    with online(discord, jobs, channel_id=str(discord.channel_id), requests_per_minute=5):
        assert "this channel" in scene.told(member, scene.card(away, "Undo"), "Undo").content

        card = scene.card(changed, "Undo")
        assert "-<h1>Waves</h1>\n+<h1>Tides</h1>" in scene.told(stranger, card, "Diff").content
        assert "not yours" in scene.told(stranger, card, "Undo").content

        waiting = scene.card(held, "Publish")
        assert list(waiting.buttons) == ["Diff", "Publish", "Discard"]
        assert scene.told(member, waiting, "Diff").files["changes.diff"].count(b"+<p>") == 300
        for label in ("Publish", "Discard"):
            assert "not yours" in scene.told(stranger, waiting, label).content
        discord.press(admin, waiting, "Publish")
        scene.card(held, "▸ Publishing")
        scene.set(draft, Result.OK, "It waits anew.", stage="tester", work=work)
        assert "changed since" in scene.told(member, waiting, "Publish").content
        discord.press(member, scene.card(held, "It waits anew"), "Discard")
        scene.card(held, "Called off")

        retry = scene.card(failed, "Retry")
        discord.press(member, retry, "Retry")
        scene.card(failed, "Stop")
        # Its Retry button has just been edited away.
        assert "Nothing to retry" in scene.told(member, retry, "Retry").content
        assert scene.sql(select(job_rows.c.text)).count(failure.text) == 4
        for _ in range(4):
            scene.set(failure, Result.FAILED, "Bummer.")
            jobs.retry(failure.id)
        scene.set(failure, Result.FAILED, "Bummer.")
        assert "rate limit of 5" in scene.told(member, retry, "Retry").content

        press = discord.press(member, card, "Undo")
        [asked] = eventually(lambda: press.messages)
        scene.card(asked, "▸ Taking the change back")
        assert not asked.ephemeral and not asked.pinged
        assert "being undone already" in scene.told(member, card, "Undo").content
        assert sum("asked me to undo" in m.content for m in discord.bot_messages()) == 1
        # The undo was the fifth request of this minute.
        assert "rate limit" in scene.told(member, retry, "Retry").content


def test_an_undo_that_failed_becomes_the_job_of_whoever_asks_again(jobs, scene):
    _, job = scene.ask(Intent.EDIT)
    scene.publish(job)
    first = jobs.undo(job.id, asker=job.work.asker, recipient=Recipient(1, 2, 3))
    scene.set(first, Result.FAILED, "Only an admin can.")
    admin = Asker(user_id=9, guild_id=1, level=Level.ADMIN)
    second = jobs.undo(job.id, asker=admin, recipient=Recipient(1, 4, 9))
    assert (first.work.admin, second.work.admin, second.state) == (False, True, State.QUEUED)
    assert scene.sql(select(outbox.c.request_id).where(outbox.c.job_id == first.id)) == [4]


def test_a_thread_remembers_its_build_and_waits_for_it(jobs, scene):
    request, build = scene.ask(Intent.CREATE)
    follow_up = jobs.submit("greener", conversation=f"discord:{request.id}", intent=Intent.EDIT)
    assert [job.id for job in conversation_of(Run(jobs, follow_up)).jobs] == [build.id]

    runner = Runner(jobs, {Stage.TARGET: Handler(lambda _: Outcome(Result.ANSWERED, "Ok."), 5)})
    runner.run(follow_up.id)
    assert jobs.get(follow_up.id).state is State.QUEUED
    with jobs.changing(build.id) as change:
        change.move(Result.ANSWERED, "Built.")
    assert change.to_send == [(Stage.TARGET, follow_up.id)]
    runner.run(follow_up.id)
    assert jobs.get(follow_up.id).state is State.DONE
