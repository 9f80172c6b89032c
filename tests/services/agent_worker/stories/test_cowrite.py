import base64
import io

import pytest
from PIL import Image
from selectolax.lexbor import LexborHTMLParser

from services.agent_worker.stories import store
from services.agent_worker.stories.outline import progress
from services.agent_worker.stories.wording import wording_for
from services.gateway.progress import Action, actions_for
from services.gateway.proposal_buttons import settle
from shared.jobs.model import Intent, Stage, State, Work
from shared.jobs.parts import Request
from tests.fakes.model import HttpError, Say
from tests.support.dashboard import MARKUP
from tests.support.editing import call, results
from tests.support.messages import said, story_said
from tests.support.people import DENIS, GUEST, SHASTA, but, by
from tests.support.stories import ACTS, ENTITIES, PLOTS, ROOT, SCENES, save

PAGE = "src/low-tide.html"


def offered(model, stage="cowrite"):
    return {tool["function"]["name"] for tool in model.asked(stage)[-1].body["tools"]}


def a_picture():
    png = io.BytesIO()
    Image.new("RGB", (2048, 1024), "teal").save(png, "PNG")
    return Say(images=[f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"])


def test_a_german_request_starts_at_the_root_and_changes_nothing_until_confirmed(writers, model):
    model.will("router", {"intent": "cowrite"}, {"intent": "cowrite", "proposal": "accept"})
    root = ROOT | {"title": "Byte mich", "language": "de"}
    job = writers.say(
        "Hilf mir eine Geschichte über KI und Vampire zu schreiben. "
        "Es soll eine Tech-Komödie sein.",
        save(root),
        "Hier mein Vorschlag.",
    )
    first = model.asked("cowrite")[0].text
    assert "title: (empty)" in first and "supporting_characters: (none)" in first
    assert "Step 1 (story root) lacks: title, genre" in first
    assert offered(model) == {
        "save_parts",
        "read_part",
        "list_parts",
        "delete_parts",
        "finish_story",
    }
    assert all(str(value) in job.reply for name, value in root.items() if name != "kind")
    assert story_said(job.reply, "proposal", "de") and progress({}, wording_for("de")) in job.reply
    assert writers.stored().parts == {} and actions_for(job) == (Action.ACCEPT, Action.REJECT)

    accepted = writers.say("Ja, bitte!", "Nun zu den Figuren.")
    assert writers.stored().parts["root"].title == "Byte mich"
    assert story_said(accepted.reply, "accepted", "de")
    assert wording_for("de")["steps"].split(", ")[1] in accepted.reply
    assert actions_for(writers.workshop.jobs.get(job.id)) == ()


def test_a_story_is_built_step_by_step_and_published(writers, remote):
    writers.begin(save(ROOT), "A root.")
    for step in (ENTITIES, PLOTS, ACTS, SCENES):
        assert writers.say("yes", save(*step), "Next.").work.story.proposes
    assert story_said(writers.say("yes", "That's all.").reply, "finished")
    job = writers.say("Publish it")
    assert writers.workshop.stages(job) == ["router", "agent", "tester", "publisher"]
    assert job.url.partition("?v=")[0].endswith(PAGE) and job.work.test.score == 100
    page = LexborHTMLParser(remote.read(PAGE).decode())
    assert page.css_first("main > :last-child a").attributes["href"] == "../index.html"
    assert [h.text() for h in page.css(".kit-chapter h2")] == ["Ebb", "Flood"]
    assert (
        page.css_first("em").text() == "waited" and page.css(".kit-progress, [data-read-aloud]")[1]
    )
    assert b"Low Tide" in remote.read("projectmetadata.json")

    assert said(writers.say("publish it").reply, "test.already_so")
    assert writers.say(
        "make the ending happy", save(SCENES[1] | {"text": "Joy."}), "So."
    ).intent == (Intent.COWRITE)
    again = writers.say("yes, publish it")
    assert again.url == job.url.replace(job.commit[:7], again.commit[:7])
    assert b"Joy." in remote.read(PAGE)
    assert writers.say("undo").commit and b"Joy." not in remote.read(PAGE)


@pytest.mark.parametrize(
    ("parts", "missing"),
    [
        ([ROOT, *ENTITIES], "Step 1 (story root) lacks: title"),
        (SCENES, "Step 1 (story root) lacks: title"),
    ],
)
def test_a_proposal_cannot_build_on_what_is_not_accepted(writers, model, parts, missing):
    job = writers.begin(save(*parts), "Oh.")
    assert missing in results(model, "cowrite")[0]
    assert story_said(job.reply, "unchanged") and not writers.stored().proposal


@pytest.mark.parametrize(
    ("parts", "missing"),
    [
        ([ROOT | {"goal": ""}, *ENTITIES], "goal of root"),
        ([ROOT, *ENTITIES[:2], *PLOTS], "at least one relationship"),
        ([ROOT, *ENTITIES, *PLOTS[:3], *ACTS], "the antagonist plot"),
        ([ROOT, *ENTITIES, *PLOTS, ACTS[0] | {"growth_plot": ""}, *SCENES], "growth_plot of ebb"),
        ([ROOT, *ENTITIES, *PLOTS, *ACTS, SCENES[0] | {"who": ["nobody"]}], "which is no entity"),
        ([ROOT | {"profile": "Tall."}], "profile: Extra inputs"),
    ],
)
def test_order_holds_even_when_trusted(writers, model, parts, missing):
    writers.say("just do it", save(*parts), "Oh.", intent="cowrite")
    assert missing in results(model, "cowrite")[0] and writers.stored().parts == {}


def test_just_do_it_lasts_until_it_is_withdrawn(writers):
    writers.begin(save(ROOT), "A root.")
    job = writers.say("Just do it!", save(*ENTITIES), "Cast.")
    assert len(writers.stored().parts) == 4 and "He lives on it." in job.reply
    assert not writers.say("go on", save(*PLOTS), "Plots.").work.story.proposes
    assert writers.say(
        "ab jetzt fragen", save(*ACTS), "Acts.", means={"trust": False}
    ).work.story.proposes
    assert len(writers.stored().parts) == 8


def test_a_proposal_is_amended_and_rejected_and_an_old_button_does_nothing(writers, jobs):
    first = writers.begin(save(ROOT), "A root.")
    pressed = settle(jobs, first, Action.ACCEPT)
    jobs.cancel(pressed.id)
    second = writers.say("yes, but call it Dry", save({"kind": "root", "title": "Dry"}), "So.")
    assert "Dry" in second.reply and ROOT["logline"] in second.reply
    assert story_said(writers.workshop.run(jobs.retry(pressed.id)).reply, "too_late")
    assert "dropped" in writers.workshop.run(settle(jobs, second, Action.REJECT)).reply
    assert writers.stored().as_proposed == {}


def test_a_yes_counts_only_for_a_proposal_that_its_author_has_seen(writers, model, jobs):
    writers.begin(save(ROOT), "A root.", work=by(but(SHASTA, name="Shasta")))
    change = jobs.submit("call it Dry", conversation="thread", work=by(SHASTA))
    yes = jobs.submit("yes", conversation="thread", work=by(DENIS))
    model.will("router", {"intent": "cowrite"}, {"intent": "cowrite", "proposal": "accept"})
    for job in (change, yes):
        writers.workshop.run(job, until=Stage.AGENT)
    writers.workshop.runner.run(yes.id)
    assert jobs.get(yes.id).state is State.QUEUED
    model.will("cowrite", save({"kind": "root", "title": "Dry"}), "So.")
    writers.workshop.run(change)
    assert "Person 1: help me" in model.asked("cowrite")[-1].text
    assert story_said(writers.workshop.run(yes).reply, "too_late")

    assert said(writers.say("yes", work=by(GUEST)).reply, "role_needed.build")
    assert story_said(writers.say("what is a logline?", "Shall I explain?").reply, "still_waiting")
    assert story_said(writers.say("yes", "It is a story in a sentence.").reply, "still_waiting")
    assert writers.stored().parts == {}
    writers.say("accept", "Good.", work=by(DENIS))
    assert writers.stored().parts["root"].title == "Dry"


def test_the_router_reads_a_yes_in_other_words_and_settles_nothing_if_it_fails(writers, model):
    first = writers.begin(save(ROOT), "A root.")
    writers.say("fine but shorter", save({"kind": "root", "title": "Dry"}), "So.")
    model.will("router", HttpError(400))
    writers.say("pode ser", "Hm.")
    to_the_first = Work(request=Request(about=first.id))
    writers.say("gostei", means={"proposal": "accept"}, work=to_the_first)
    assert writers.stored().parts == {}
    writers.say("pode ser, gostei", "Bom.", means={"proposal": "accept"})
    assert list(writers.stored().parts) == ["root"]


def test_what_was_accepted_is_kept_when_the_model_then_fails(writers):
    writers.begin(save(ROOT), "A root.")
    job = writers.say("yes", HttpError(402))
    assert "Accepted and saved" in job.reply and said(job.reply, "model_failure.out_of_credit")
    assert list(writers.stored().parts) == ["root"]
    assert writers.say("go on", HttpError(402)).state is State.FAILED


def test_a_stopped_turn_saves_the_persons_decision_and_none_of_the_models_work(
    writers, jobs, model
):
    def stop(_request):
        jobs.cancel(job.id)
        return "There."

    job = jobs.submit("just do it", conversation="thread", intent=Intent.COWRITE)
    model.will("cowrite", save(ROOT), stop)
    assert writers.workshop.run(job).state is State.CANCELLED
    stale = writers.stored()
    assert (stale.parts, stale.trusted) == ({}, True)
    writers.finish_a_story()
    with pytest.raises(store.Overtaken), jobs.engine.begin() as connection:
        store.save(connection, stale)


def test_parts_are_listed_read_and_deleted(writers, model):
    writers.finish_a_story()
    writers.say(
        "ask me first. drop the last act",
        call("list_parts", kind="scene"),
        call("read_part", id="Flood 1"),
        call("delete_parts", ids=["flood"]),
        call("delete_parts", ids=["flood", "flood-1"]),
        "Gone.",
        means={"trust": False},
    )
    listed, read, refused, _ = results(model, "cowrite")
    assert "ebb-1" in listed and "The flood came." in read and "first: flood-1" in refused
    assert "flood" in writers.stored().parts
    writers.say("yes", "Good.")
    assert not {"flood", "flood-1"} & writers.stored().parts.keys()


@pytest.mark.parametrize(
    "tool", ["write_file", "commit_changes", "save_game", "hand_over", "illustrate"]
)
def test_other_tools_cannot_be_run(writers, model, tool):
    job = writers.begin(call(tool, path="src/a.html", content="x"), "I've published it.")
    assert "no such tool" in results(model, "cowrite")[0]
    assert story_said(job.reply, "unchanged") and job.commit is None


def test_an_unfinished_story_is_not_published_but_can_be_exported(writers, model, jobs):
    writers.say("just do it", save(ROOT | {"genre": "<b>Noir</b>"}), "So.", intent="cowrite")
    job = writers.say("publish it", "It needs people first.")
    assert story_said(job.reply, "not_published") and job.commit is None
    assert "lacks: a character" in model.asked("cowrite")[-1].text
    job = writers.say("export it")
    text = jobs.handout(job.id).decode()
    assert job.work.agent.handout == "low-tide.md" and text.startswith("# Low Tide\n")
    assert r"- Genre: \<b>Noir\</b>" in text


def test_a_models_wish_to_publish_is_a_draft_that_a_change_withdraws(writers, jobs, remote):
    writers.finish_a_story()
    preview = call("finish_story", how="publish"), "Here it comes."
    draft = writers.say("put it online for my mum", *preview)
    assert draft.state is State.WAITING and PAGE not in remote.files()
    writers.say("rename it", save({"kind": "root", "title": "Dry"}), "So.")
    assert jobs.get(draft.id).state is State.CANCELLED
    draft = writers.say("now show me the page", *preview)
    writers.say("publish it")
    assert writers.workshop.run(draft).url.partition("?v=")[0].endswith("src/dry.html")


def test_the_last_proposal_is_accepted_and_published_in_one_message(writers, jobs):
    writers.say("just do it", save(ROOT, *ENTITIES, *PLOTS, *ACTS), "So.", intent="cowrite")
    last = writers.say("ask me first", save(*SCENES), "The scenes.")
    assert story_said(last.reply, "proposal") and story_said(last.reply, "decide_last")
    assert (
        writers.say("love it, put it online", means={"proposal": "accept", "action": "publish"})
        .url.partition("?v=")[0]
        .endswith(PAGE)
    )
    settled = jobs.get(last.id).reply
    assert SCENES[0]["wants"] in settled
    assert not any(story_said(settled, stale) for stale in ("proposal", "decide", "decide_last"))


def test_a_waiting_draft_does_not_take_the_answers_to_a_proposal(writers, jobs, remote):
    writers.finish_a_story()
    writers.say(
        "ask me first. show me",
        call("finish_story", how="publish"),
        "Here.",
        means={"trust": False},
    )
    rename = save({"kind": "root", "title": "Dry", "logline": "", "who": []}), "So."
    writers.workshop.run(settle(jobs, writers.say("call it Dry", *rename), Action.REJECT))
    assert not writers.stored().proposal
    writers.say("call it Dry after all", *rename)
    assert writers.say("yes, publish it").url.partition("?v=")[0].endswith("dry.html")
    assert ROOT["logline"].encode() in remote.read("src/dry.html")


@pytest.mark.slow
def test_a_retry_publishes_the_story_as_it_is_by_then(writers, jobs, remote):
    writers.finish_a_story()
    stopped = jobs.cancel(writers.say("publish it", until=Stage.TESTER).id)
    writers.say("take that out", save(SCENES[0] | {"text": "Nothing."}), "So.")
    assert writers.workshop.run(jobs.retry(stopped.id)).commit
    assert b"The ebb came" not in remote.read(PAGE)


def test_a_change_is_shown_even_if_the_model_meant_to_go_on_to_a_game(writers):
    job = writers.begin(call("finish_story", how="game"), save(ROOT), "So.")
    assert job.intent is Intent.COWRITE and ROOT["logline"] in job.reply


def test_names_in_other_scripts_stay_apart(writers):
    cast = [ENTITIES[0] | {"name": name} for name in ("मीना", "मोना")]
    writers.say("just do it", save(ROOT, *cast), "So.", intent="cowrite")
    assert len(writers.stored().parts) == 3


def test_a_picture_is_drawn_when_asked_and_words_stay_text_on_the_page(
    writers, model, remote, tmp_path
):
    presets = tmp_path / "models.toml"
    presets.write_text('[stages]\nillustration = "painter"')
    writers.workshop.configure(llm_presets=presets)
    text = f"{MARKUP}\n```html\nThe score was NaN, and the rest undefined."
    writers.finish_a_story(save(SCENES[0] | {"text": text}, ROOT | {"logline": MARKUP}))
    model.will("illustration", a_picture())
    drawing = call("illustrate", description="A dry pier", caption=MARKUP, scene="ebb-1")
    job = writers.say("draw a picture of the pier", drawing, "There.", means={"picture": True})
    assert model.asked("illustration")[0].body["model"] == "painter"
    assert Image.open(io.BytesIO(writers.workshop.jobs.handout(job.id))).size == (1024, 512)

    assert writers.say("publish it").commit
    page = LexborHTMLParser(remote.read(PAGE).decode())
    assert MARKUP in page.body.text() and not page.css("#injected, b")
    assert f"src/{page.css_first('img').attributes['src']}" in remote.files()


def test_with_no_model_that_draws_nothing_is_drawn(writers, model):
    drawing = call("illustrate", description="A pier", caption="The pier")
    job = writers.say("draw me a cover", drawing, "I can't.", means={"picture": True})
    assert "No model that can draw" in results(model, "cowrite")[0] and not job.work.agent.handout


def test_a_page_that_someone_has_changed_is_not_overwritten(writers, remote):
    writers.finish_a_story()
    writers.say("publish it")
    remote.push({PAGE: lambda html: html.replace("Ebb", "Mine")})
    writers.workshop.publisher.sync()
    job = writers.say("publish it")
    assert job.url.partition("?v=")[0].endswith("low-tide-2.html") and said(
        job.reply, "story.edited_since"
    )
    assert b"Mine" in remote.read(PAGE)


def test_the_story_is_left_and_gone_back_to(writers, model):
    writers.begin("What about?")
    assert said(writers.say("leave the story", work=by(GUEST)).reply, "role_needed.build")
    assert writers.say("Salir de la cárcel", "Bien.").intent is Intent.COWRITE
    assert said(writers.say("leave the story").reply, "router.left_cowrite")
    assert writers.say("hey", "Hey.", mode="chat").intent is Intent.CHAT
    assert writers.say("back to the story", "So.").intent is Intent.COWRITE


def test_a_story_belongs_to_the_thread_that_its_request_opens(writers, model):
    writers.begin(
        save(ROOT), "A root.", conversation="hall", key="thread", work=by(SHASTA, thread="thread")
    )
    assert writers.say("hey", "Hey.", mode="chat", conversation="hall").intent is Intent.CHAT
    writers.say("yes", "Good.", work=by(DENIS))
    assert list(writers.stored().parts) == ["root"]
