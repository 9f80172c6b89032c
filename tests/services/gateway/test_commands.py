import asyncio
import threading

import pytest
from sqlalchemy import select
from structlog.testing import capture_logs

from services.gateway.discord_bot.commands import reply
from services.gateway.discord_bot.intake import Intake
from shared.access import Asker, Level
from shared.db import tables
from shared.jobs.flow import Result
from shared.jobs.model import Intent, Work
from shared.models import offer_menu
from shared.settings import Settings
from tests.fakes.discord.errors import Refusal
from tests.fakes.discord.interactions import Interactions
from tests.support.discord import online
from tests.support.editing import SNAKE, edit, replace
from tests.support.git import git
from tests.support.waiting import eventually

HOLD = "change snake.html and owl-dash.html, but don't publish yet"


def work_of(user, guild_id):
    return Work(asker=Asker(user_id=user.id, guild_id=guild_id, level=Level.BUILD))


def shown(record, *, private):
    message = eventually(lambda: record.messages)[-1]
    assert (message.ephemeral, message.pinged) == (private, set()), message
    return message


def told(record):
    return shown(record, private=True).content


def job_for(jobs, message):
    """The job that answers a message."""
    query = select(tables.outbox.c.job_id).where(tables.outbox.c.request_id == message.id)

    def find():
        with jobs.engine.connect() as connection:
            return connection.scalar(query)

    return jobs.get(eventually(find))


def test_commands_start_jobs_and_obey_channels_roles_and_limits(discord, jobs):
    builders = discord.add_role("builders")
    builder, talker = discord.user("builder", roles=[builders]), discord.member
    elsewhere = discord.add_channel("elsewhere")
    settings = {"channel_id": [discord.channel_id], "build_role_ids": [builders]}
    with online(discord, jobs, requests_per_minute=2, **settings):
        helped = told(discord.command(talker, "help"))
        assert len(discord.commands) == 14 and all(f"/{n}" in helped for n in discord.commands)
        assert "don't work here" in told(discord.command(builder, "status", elsewhere))
        assert "takes a role" in told(discord.command(talker, "build", description="pong"))
        assert "takes a role" in told(discord.command(talker, "deep-research", query="owls"))
        assert "blank" in told(discord.command(builder, "build", description=" "))

        text = f"@everyone <@{talker.id}> " + "*" * 3000
        asked = shown(discord.command(builder, "build", description=text), private=False)
        job = job_for(jobs, asked)
        assert (job.text, job.intent, job.work.asker.user_id) == (text, "create", builder.id)

        asked = discord.command(builder, "deep-research", query="owls", citations="apa")
        job = job_for(jobs, shown(asked, private=False))
        assert (job.intent, job.work.options) == ("research", {"citations": "apa"})
        assert "rate limit" in told(discord.command(builder, "search", query="owls"))
        assert "$0 of $3" in told(discord.command(builder, "usage"))
        asked = shown(discord.command(talker, "search", query="owls"), private=False)
        assert job_for(jobs, asked).intent == "search"

        assert "no model" in told(discord.command(discord.owner, "set-model", model="kimi"))
        with jobs.engine.begin() as connection:
            offer_menu(connection, Settings(openrouter_api_key="key", llm_model="qwen"))
        assert "qwen/qwen3-coder" in told(discord.command(talker, "usage"))
        assert "only an admin" in told(discord.command(builder, "set-model", model="kimi"))
        assert discord.autocomplete(builder, "set-model", "model", "").choices == []
        [choice] = discord.autocomplete(discord.owner, "set-model", "model", "KIMI").choices
        assert "The models are" in told(discord.command(discord.owner, "set-model", model="hal"))
        shown(discord.command(discord.owner, "set-model", model=choice["value"]), private=False)
        assert "kimi" in told(discord.command(talker, "usage"))

        asked = discord.command(talker, "poll", question="Lunch?", answers="rice, beans | soup")
        answers = shown(asked, private=False).poll["answers"]
        assert [answer["poll_media"]["text"] for answer in answers] == ["rice, beans", "soup"]
        for bad, why in (("one", "2 to 10"), ("a|" + "b" * 56, "55 characters")):
            assert why in told(discord.command(talker, "poll", question="Lunch?", answers=bad))


def test_logs_and_status_keep_to_this_server_and_hide_secrets(discord, jobs):
    member, (other_guild, _) = discord.member, discord.add_guild()

    def fail(text, work):
        with jobs.changing(jobs.submit(text, work=work).id) as change:
            change.move(Result.FAILED, f"Bummer: {text}")

    for _ in range(40):
        jobs.submit("@everyone " + "_" * 500, work=work_of(member, discord.guild_id))
    key = "sk-or-v1-0123456789abcdef"
    fail(f"{key} https://me:hunter2@x.example", work_of(member, discord.guild_id))
    fail(f"mine {discord.token}", work_of(member, discord.guild_id))
    fail("theirs", work_of(discord.owner, other_guild))
    fail("theirs, by the API", Work())
    jobs.submit("theirs", intent=Intent.CREATE, work=work_of(discord.owner, other_guild))

    with online(discord, jobs):
        assert "only an admin" in told(discord.command(member, "logs", view="recent"))
        for view in ("recent", "errors"):
            text = told(discord.command(discord.owner, "logs", view=view))
            assert "mine" in text
            assert not [s for s in ("theirs", key, "hunter2", discord.token) if s in text]
        assert "40 queued, 2 failed" in told(discord.command(discord.owner, "logs", view="stats"))
        status = told(discord.command(member, "status"))
        assert status.endswith("more") and str(discord.owner.id) not in status


def test_a_slow_check_is_deferred_and_the_answer_keeps_its_audience(discord, jobs, monkeypatch):
    go_on, serves = threading.Event(), Intake.serves

    async def slowly(*arguments):
        await asyncio.to_thread(go_on.wait, 30)
        return await serves(*arguments)

    monkeypatch.setattr(Intake, "serves", slowly)
    monkeypatch.setattr(reply, "DEFER_AFTER_SECONDS", 0)
    with online(discord, jobs):
        refused = discord.command(discord.member, "logs")
        accepted = discord.command(discord.member, "search", query="owls")
        assert refused.answered and accepted.answered
        go_on.set()
        assert "only an admin" in told(refused)
        [public] = eventually(lambda: [m for m in accepted.messages if not m.ephemeral])
        assert job_for(jobs, public).text == "owls"


@pytest.fixture
def refusing_sync(monkeypatch):
    async def sync(*_):
        raise Refusal(403, 50001, "Missing Access")

    monkeypatch.setattr(Interactions, "sync", sync)


def test_a_failed_sync_is_logged_and_messages_still_work(refusing_sync, discord, jobs):
    with capture_logs() as logs, online(discord, jobs):
        assert job_for(jobs, discord.say(discord.member, "@Sportello hello")).text == "hello"
    assert any("could not be synced" in line["event"] for line in logs)


def test_commit_in_parts_across_a_restart_and_undo(discord, jobs, workshop, model, arcade):
    member, stranger = discord.member, discord.user("stranger")
    changes = replace("Eat.", "Munch."), replace("<h1>Owl", "<h1>Big Owl", "owl-dash.html")
    draft = edit(workshop, model, *changes, text=HOLD, work=work_of(member, discord.guild_id))

    def commit(user=member, message="Munch", **options):
        return discord.command(user, "commit", message=message, **options)

    def subject():
        return git(arcade.path, "log", "-1", "--format=%s").decode().strip()

    with online(discord, jobs):
        status = told(discord.command(member, "status"))
        assert all(fact in status for fact in ("main", "arcade.example", "src/snake.html"))
        assert "nothing to commit" in told(commit(stranger))
        assert "Job-Id" in told(commit(message=f"x\n\nJob-Id: {draft.id}"))
        assert "not to build" in told(commit(message="x [skip ci]"))
        assert "src/snake.html" in told(commit(files="pong.html"))
        [choice] = discord.autocomplete(member, "commit", "files", "sna").choices
        outdated = shown(commit(), private=False)
        called_off = shown(commit(), private=False)
        assert "Called off" in discord.press(member, called_off, "Cancel").text
        asked = shown(commit(message="Munch\nmore", files=choice["value"]), private=False)
        assert "src/snake.html: +1" in asked.content and "owl-dash.html: +" not in asked.content
        assert asked.content.split("`")[1] in status

    with online(discord, jobs):
        assert "not yours" in told(discord.press(stranger, asked, "Confirm"))
        assert not shown(discord.press(member, asked, "Confirm"), private=False).buttons
        part = workshop.run(job_for(jobs, asked))
        assert workshop.stages(part) == ["tester", "publisher"] and "rest" in part.reply
        assert (subject(), arcade.changed_by(part.commit)) == ("Munch more", {"src/snake.html"})

        assert workshop.run(draft).state == "waiting"
        assert "moved on" in discord.press(member, outdated, "Confirm").text
        discord.press(discord.owner, shown(commit(message="Big owl"), private=False), "Confirm")
        rest = workshop.run(draft)
        assert (subject(), arcade.changed_by(rest.commit)) == ("Big owl", {"src/owl-dash.html"})

        assert len(discord.autocomplete(member, "pages", "page", "owl").choices) == 2
        assert "site/src/snake.html>" in told(discord.command(member, "pages", page="snake"))
        assert discord.autocomplete(stranger, "undo", "page", "").choices == []
        assert len(discord.autocomplete(member, "undo", "page", "").choices) == 2
        assert "not yours" in told(discord.command(stranger, "undo", page="snake"))
        undo = job_for(jobs, shown(discord.command(member, "undo", page="snake"), private=False))
        assert "already" in told(discord.command(member, "undo", page="snake"))
        workshop.run(undo)
        assert arcade.read("src/snake.html").decode() == SNAKE
        assert b"Big Owl" in arcade.read("src/owl-dash.html")
