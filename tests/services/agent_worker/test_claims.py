import pytest

from shared.jobs.diffs import heading_of
from shared.messages import say
from tests.fakes.model import HttpError
from tests.support.editing import call, edit, replace, says
from tests.support.messages import said
from tests.support.people import SHASTA
from tests.support.records import sql


def test_the_facts_of_a_reply_come_from_the_commit(workshop, model, arcade):
    boast = "Changed 40 files as at https://docs.example/a: https://arcade.example/site/up.html"
    job = edit(workshop, model, replace("<p>Eat.</p>", "<p>Munch.</p>\n<p>Gulp.</p>"), boast)
    assert said(job.reply, "summary_published.edited", what="“Snake”")
    assert job.commit[:7] not in job.reply and "src/" not in job.reply
    heading = heading_of(job)
    assert said(heading, "changed_file.edited", path="src/snake.html", added=2, removed=1)
    assert said(heading, "diff.commit", commit=job.commit[:7])
    assert f"https://docs.example/a: {say('claims.link_below')}" in job.reply and job.url.partition(
        "?v="
    )[0].endswith("/src/snake.html")
    assert arcade.changed_by(job.commit) == {"src/snake.html"} == set(job.work.publication.files)


@pytest.mark.parametrize(
    "claim",
    [
        "all set, changes are live",
        "変更を公開しました。",
        "Fertig! Noch was?",
        "Готово, всё обновил",
    ],
)
def test_a_claim_with_no_change_is_replaced_in_any_language(workshop, model, arcade, claim):
    model.always("edit", claim)
    job = workshop.say("rename snake.html's heading", intent="edit")
    assert said(job.reply, "agent.nothing_changed") and claim not in job.reply
    assert (job.url, arcade.commits_of(job.id)) == (None, [])
    assert [event.data["said"] for event in workshop.events(job, "hallucination")] == [claim]


def test_a_model_that_only_talked_gets_one_chance_to_act(workshop, model, arcade):
    job = edit(workshop, model, "Done!", replace("Eat.", "Munch."), until="tester")
    assert job.stage == "tester" and len(workshop.events(job, "hallucination")) == 1


def test_a_model_that_fails_on_that_chance_still_changed_nothing(workshop, model, arcade):
    job = edit(workshop, model, "Done!", HttpError(400))
    assert job.state == "failed" and said(job.reply, "agent.only_talked_then_failed")


@pytest.mark.parametrize("words", ["NO CHANGE: No hay ningún botón.", "Which heading do you mean?"])
def test_a_reason_or_a_question_is_passed_on(workshop, model, arcade, words):
    job = edit(workshop, model, words)
    assert job.reply == f"{say('agent.nothing_changed')} {words.removeprefix('NO CHANGE: ')}"
    assert workshop.events(job, "hallucination") == []


def test_an_edit_that_cancels_itself_out_is_no_change(workshop, model, arcade):
    job = edit(workshop, model, replace("Eat.", "Munch."), replace("Munch.", "Eat."), "Done.")
    assert said(job.reply, "agent.nothing_changed")


def test_half_a_change_is_not_passed_off_as_all_of_it(workshop, model, arcade):
    job = edit(workshop, model, replace("Eat.", "Munch."), replace("Absent", "x"), "Both done!")
    assert said(job.reply, "agent.edit_failed")
    assert "Both done" not in job.reply


def test_an_honest_answer_about_past_work_is_left_alone(workshop, model, arcade):
    edit(workshop, model, replace("Eat.", "Munch."))
    for intent, text in (
        ("read", "what did u change in snake.html"),
        ("chat", "thanks, looks great"),
    ):
        model.will(intent, "I changed one word, man. It's live.")
        job = workshop.say(text, intent=intent)
        assert (
            job.reply.startswith("I changed one word, man. It's live.")
            and "Nothing" not in job.reply
        )
        assert workshop.events(job, "hallucination") == []


@pytest.mark.parametrize("answer", [{"intent": "chat", "may_want_change": True}, {"intent": "git"}])
def test_where_a_change_may_have_been_wanted_code_says_that_none_was_made(workshop, model, answer):
    model.will("router", answer)
    model.will(answer["intent"], "変更しました。 https://arcade.example/site/pong")
    reply = workshop.say("pong but cooler").reply
    assert reply.startswith(f"変更しました。 {say('claims.no_such_page')}\n")
    assert said(reply, "claims.nothing_changed") or said(reply, "claims.nothing_changed_just_now")


def test_an_edit_that_is_handed_over_to_talk_says_so_too(workshop, model, arcade):
    model.will("chat", "All done.")
    assert edit(workshop, model, call("hand_over", intent="chat")).reply.endswith(
        say("claims.nothing_changed")
    )


@pytest.mark.parametrize(
    "words", ["That's how a black hole is created.", "Done. I built a sandcastle once, man."]
)
def test_other_talk_is_left_alone(workshop, model, words):
    model.will("chat", words)
    assert workshop.say("how do stars die").reply == words


def test_links_in_an_answer_are_real(workshop, model, arcade):
    site = "https://arcade.example/site"
    model.will("read", f"Try {site}/src/owl-dash.html or {site}/src/owl.html.", "Right here, man.")
    assert (
        workshop.say("any owls?", intent="read").reply
        == f"Try {site}/src/owl-dash.html or {say('claims.no_such_page')}."
    )
    reply = workshop.say("what's the link to the snake game", intent="read").reply
    assert reply == f"Right here, man.\n{site}/src/snake.html"
    model.will("read", links := f"{site}/?v=1a2b3c4 or {site}/src/snake.html?v=1a2b3c4")
    assert workshop.say("any others?", intent="read").reply == links


def test_a_rejected_edit_does_not_repeat_the_models_boast(workshop, model, arcade):
    workshop.publisher.sync()
    arcade.hook("pre-receive", "exit 1")
    job = edit(workshop, model, replace("Eat.", "Munch."), "Built and deployed!")
    assert said(job.reply, "publish.push_rejected") and "deployed" not in job.reply


def test_a_model_cannot_confirm_its_own_deletion(workshop, model, arcade):
    job = edit(workshop, model, call("delete_file", path="snake.html"), call("commit_changes"))
    assert job.state == "waiting" and "src/snake.html" in arcade.files()


def test_a_link_that_people_in_discord_cannot_open_says_so(workshop, model, arcade):
    def reply_to(asker):
        return says(workshop, asker, "wheres the link to snake.html", intent="read").reply

    model.always("read", "Right here, man.")
    assert not said(reply_to(SHASTA), "claims.private_link")
    sql(workshop.jobs, "UPDATE site_state SET url = 'http://localhost:8001'")
    assert reply_to(SHASTA).endswith(f"/src/snake.html\n{say('claims.private_link')}")
    assert not said(workshop.say("where is snake.html", intent="read").reply, "claims.private_link")
    workshop.use_model(None)
    assert reply_to(SHASTA).endswith(say("claims.private_link"))
