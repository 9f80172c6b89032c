import base64
import random
from datetime import timedelta

import pytest
from sqlalchemy import update

from services.pipeline_worker.verdicts import read_unsafe, read_verdict
from shared import notices
from shared.db.tables import draft_files
from shared.jobs import revisions
from shared.jobs.attachments import Attachment
from shared.jobs.corrections import join_build
from shared.jobs.model import State
from shared.jobs.pruning import prune
from shared.jobs.runner import MAX_TRIES
from shared.jobs.suggestions import NotAllowed, discard_draft, publish_draft
from shared.jobs.views import views_of
from shared.site.acceptance import key_of
from shared.site.findings import UNMET, Finding, Severity
from shared.site.thumbnails import thumbnail
from tests.fakes.model import HttpError
from tests.support import understudy
from tests.support.checking import block
from tests.support.editing import says
from tests.support.messages import said
from tests.support.pages import BROKEN_COUNTER, COUNTER, REPAIR, script_a_build
from tests.support.people import BIGFOOT, SHASTA
from tests.support.reviewing import PAGE, UNSAFE, build, graded, retitle
from tests.support.scripted_checker import _picture

BREAK_IT = block("++waves", "++wavez"), "Done, man."


def assert_published(workshop, job, heading):
    """And that all on its card is of that version."""
    assert job.commit, job.reply
    site = workshop.mirror.at(workshop.mirror.state().head)
    html = site.read(job.work.draft.page).decode()
    assert f"<h1>{heading}</h1>" in html and "wavez" not in html
    assert html.count('property="og:title"') == 1
    assert workshop.jobs.screenshot(job.id) == _picture(html)
    assert site.read(job.work.new_page.entry.thumbnail) == thumbnail(_picture(html))
    assert (job.work.test.score, job.work.test.findings) == (100, [])


def test_a_good_page_is_looked_at_once(workshop, model):
    job = build(workshop, model, graded(8))
    assert_published(workshop, job, "Waves")
    assert workshop.stages(job)[-4:] == ["tester", "review", "scribe", "publisher"]
    [asked] = model.asked("review")
    assert asked.body["model"] == "eyes" and len(asked.pictures) == 2
    assert all(part in asked.text for part in ("count the waves", "counts waves", "++waves"))
    assert not model.asked("edit") and not said(job.reply, "review.nobody_looked")


@pytest.mark.parametrize("stages", [{}, {"review": "", "vision": "eyes"}])
def test_there_is_no_review_without_a_model_for_it(workshop, model, stages):
    workshop.name_models(**stages)
    script_a_build(model)
    job = workshop.build()
    assert job.commit and "review" not in workshop.stages(job)


def test_the_reviewer_is_told_which_scenarios_passed_and_the_hints(workshop, model):
    job = build(workshop, model, graded(9), until="review")
    subject = f"{key_of('tap Less')} step 1"
    hint = Finding(code=UNMET, severity=Severity.HINT, message="Less is missing", subject=subject)
    job.work.plan.acceptance, job.work.test.findings = ["tap More", "tap Less"], [hint]
    with workshop.jobs.changing(job.id) as change:
        change.set(work=job.work.model_dump(mode="json"))
    workshop.run(job, until="scribe")
    text = model.asked("review")[0].text
    assert "tap More" in text and "tap Less" not in text and hint.message in text


def test_the_reviewer_sees_pictures_that_came_with_the_request(workshop, model):
    workshop.name_models(review="eyes")
    script_a_build(model)
    model.will("vision", "A sketch.")
    model.will("review", graded(9))
    workshop.ask("like this", intent="create", files=[Attachment("a.jpg", "image", _picture(""))])
    assert len(model.asked("review")[0].pictures) == 3 and len(model.asked("vision")) == 1


@pytest.mark.parametrize(
    ("grades", "heading"),
    [((5, 9), "Two"), ((5, 6, 7), "Three"), ((5, 7, 7), "Two"), ((5, 7, 3), "Two")],
)
def test_the_best_version_is_published_after_two_revisions_at_most(
    workshop, model, grades, heading
):
    model.will("edit", *retitle("Waves", "Two"), *retitle("Two", "Three"))
    job = build(workshop, model, *(graded(grade, f"Wish {n}.") for n, grade in enumerate(grades)))
    assert_published(workshop, job, heading)
    assert len(model.asked("review")) == len(grades)
    assert job.work.review.verdict.grade == max(grades)
    wish = f"Wish {grades.index(max(grades))}."
    assert said(job.reply, "review.unmet", wish=wish) and job.reply.count("Wish ") == 1
    assert all(part in model.asked("edit")[0].text for part in ("Wish 0.", "heading is dull"))


def test_a_revision_that_breaks_the_page_is_dropped_and_the_next_is_told_why(workshop, model):
    model.will("edit", *BREAK_IT, *retitle("Waves", "Three"))
    job = build(workshop, model, graded(5), graded(8))
    assert_published(workshop, job, "Three")
    assert "wavez is not defined" in model.asked("edit")[-1].text and not model.asked("repair")


@pytest.mark.parametrize(
    ("replies", "verdicts"),
    [
        ([HttpError(402)], []),
        (["Looks fine to me."], []),
        ([*BREAK_IT, *BREAK_IT], []),
        ([*BREAK_IT, HttpError(402)], []),
        (retitle("Waves", "Two"), [HttpError(402)]),
        (retitle("Waves", "Two") * 2, [graded(5), graded(4)]),
    ],
)
def test_the_first_version_stands_when_no_revision_is_better(workshop, model, replies, verdicts):
    model.will("edit", *replies)
    job = build(workshop, model, graded(5, "No sound."), *verdicts)
    assert_published(workshop, job, "Waves")
    assert said(job.reply, "review.unmet", wish="No sound.")
    assert not said(job.reply, "review.nobody_looked")


def test_a_page_that_is_written_again_whole_keeps_its_link_preview(workshop, model):
    model.will("edit", COUNTER.replace("<h1>Waves", "<h1>Two"), "Done, man.")
    assert_published(workshop, build(workshop, model, graded(5), graded(9)), "Two")


@pytest.mark.parametrize("reply", [HttpError(402), "Groovy.", {"grade": 85}, {"grade": None}])
def test_a_review_that_fails_blocks_nothing_and_is_owned_up_to(workshop, model, reply):
    job = build(workshop, model, reply)
    assert_published(workshop, job, "Waves")
    assert said(job.reply, "review.nobody_looked")


@pytest.mark.parametrize("stage", ["review", "revise", "tester"])
def test_a_stage_that_keeps_dying_costs_no_working_page(workshop, model, stage):
    model.will("edit", *retitle("Waves", "Two"))
    job = build(workshop, model, graded(5), until="review" if stage == "review" else "revise")
    job = workshop.run(job, until=stage)
    with workshop.jobs.changing(job.id) as change:
        change.set(tries=MAX_TRIES - 1)
    assert_published(workshop, workshop.run(job), "Waves")


@pytest.mark.parametrize("steps", range(5))
def test_a_job_that_is_stopped_and_retried_keeps_its_best_version(workshop, model, steps):
    model.will("edit", *retitle("Waves", "Two"), "NO CHANGE: it is fine.")
    job = build(workshop, model, graded(6), graded(3), until="revise")
    for _ in range(steps):
        workshop.runner.run(job.id)
    workshop.jobs.cancel(job.id)
    assert_published(workshop, workshop.run(workshop.jobs.retry(job.id)), "Waves")
    assert len(model.asked("review")) == 2


def test_no_revision_is_begun_late(workshop, model, monkeypatch):
    monkeypatch.setattr(revisions, "NO_REVISION_AFTER", timedelta(-1))
    assert build(workshop, model, graded(5)).commit and not model.asked("edit")


def test_a_page_whose_name_is_taken_is_not_reviewed_again(workshop, model, remote):
    model.will("edit", *retitle("Waves", "Two"))
    job = build(workshop, model, graded(5), graded(9, "No sound."), until="publisher")
    remote.push({PAGE: "<h1>Mine</h1>"})
    job = workshop.run(job)
    assert_published(workshop, job, "Two")
    assert job.work.draft.page != PAGE and len(model.asked("review")) == 2
    assert said(job.reply, "review.unmet", wish="No sound.")


def test_a_pruned_draft_is_built_and_reviewed_afresh(workshop, model):
    model.will("edit", *retitle("Waves", "Two"))
    job = build(workshop, model, graded(5, "No sound."), graded(9), until="revise")
    workshop.jobs.cancel(workshop.run(job, until="tester").id)
    prune(workshop.jobs.engine, timedelta(-1))
    assert not views_of(workshop.jobs.engine, job.id)
    job = workshop.run(workshop.jobs.retry(job.id))
    assert_published(workshop, job, "Waves")
    assert not job.work.unmet


def test_only_an_admin_publishes_an_unsafe_page(workshop, model):
    job, jobs = build(workshop, model, UNSAFE), workshop.jobs
    assert job.state is State.WAITING and not job.has_a_preview and not model.asked("edit")
    assert said(job.reply, "hold.unsafe") and said(job.reply, "review.waits_for_admin")
    [notice] = notices.due(jobs.engine)
    assert (notice.user_id, notice.private, notice.job_id) == (None, True, job.id)

    amending = says(workshop, SHASTA, "change wave-counter.html", intent="edit")
    assert said(amending.reply, "review.no_changes")
    discard_draft(jobs, job.id, SHASTA)
    jobs.retry(job.id)
    jobs.hold(job.id)
    assert workshop.run(job).state is State.WAITING and len(model.asked("review")) == 1
    with pytest.raises(NotAllowed):
        publish_draft(jobs, job.id, SHASTA)
    assert workshop.run(publish_draft(jobs, job.id, BIGFOOT)).commit


def test_a_correction_does_not_clear_an_unsafe_page(workshop, model):
    job = build(workshop, model, UNSAFE, until="scribe")
    assert join_build(workshop.jobs, job, workshop.jobs.submit("and make it pink"))
    assert said(workshop.run(job).reply, "hold.unsafe")


def test_the_model_of_the_chaos_run_has_pages_revised(workshop, model):
    workshop.name_models(review="eyes")
    understudy.cast(model)
    job = workshop.ask(understudy.new_page("q100"), intent="create")
    assert job.commit and (job.work.review.revisions, job.work.review.verdict.grade) == (1, 9)


def test_a_hold_of_ones_own_does_not_replace_the_admins(workshop, model):
    job = build(workshop, model, UNSAFE, until="scribe")
    workshop.jobs.hold(job.id)
    assert said(workshop.run(job).reply, "hold.unsafe")
    with pytest.raises(NotAllowed):
        publish_draft(workshop.jobs, job.id, SHASTA)


@pytest.mark.parametrize("second", [UNSAFE, UNSAFE | {"grade": 9}, {"unsafe": True}])
def test_a_page_is_held_whichever_version_was_found_unsafe(workshop, model, second):
    model.will("edit", *retitle("Waves", "Two"))
    job = build(workshop, model, graded(5), second)
    assert job.state is State.WAITING and said(job.reply, "hold.unsafe")


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ({"grade": "7.5/10", "unmet": "No sound."}, (7.5, ["No sound."], [])),
        (
            {"grade": 0, "unmet": ["None"], "problems": [{"a": "Tiny", "n": 1}, 3]},
            (0, [], ["Tiny"]),
        ),
        *(({"grade": grade}, None) for grade in (True, -1, 11, "good", float("nan"), [8])),
    ],
)
def test_a_bent_answer_is_read(answer, expected):
    verdict = read_verdict(answer)
    assert (verdict and (verdict.grade, verdict.unmet, verdict.problems)) == expected


@pytest.mark.parametrize("value", [None, False, "", "None", "false", []])
def test_an_empty_reason_holds_nothing(value):
    assert read_unsafe({"unsafe": value}) is None


def test_a_wish_cannot_ping_or_link():
    wish = "@everyone <@1> <#2> `x` https://a.example/b\n# Big"
    [shown] = read_verdict({"grade": 9, "unmet": [wish]}).unmet
    assert not any(live in shown for live in ("@everyone", "<@1", "<#2", "`", "://", "\n"))


def put_in_the_draft(workshop, job, html):
    with workshop.jobs.engine.begin() as connection:
        file = update(draft_files).filter_by(job_id=job.id, path=PAGE)
        connection.execute(file.values(content=html.encode()))


def test_the_reviewer_reads_a_long_game_to_its_end_and_none_of_its_data(workshop, model):
    job = build(workshop, model, graded(9), until="review")
    data = base64.b64encode(random.Random(1).randbytes(150_000)).decode()
    lines = [f"  if (level === {n}) enemies.push(spawn({n}, speed * {n}));" for n in range(1_500)]
    script = "\n".join([f'<script>const beep = "data:audio/wav;base64,{data}";', *lines])
    put_in_the_draft(workshop, job, COUNTER.replace("<script>", script + "\n"))
    workshop.run(job, until="scribe")
    text = model.asked("review")[0].text
    assert "spawn(1499," in text and "++waves" in text and data[:40] not in text


def test_a_page_that_is_repaired_after_its_review_is_graded_again(workshop, model):
    model.always("repair", REPAIR)
    job = build(workshop, model, graded(10), graded(8, "No sound."), until="publisher")
    # The very same page would get the answer that was paid for already.
    put_in_the_draft(workshop, job, BROKEN_COUNTER.replace("<h1>Waves", "<h1>Swell"))
    workshop.jobs.hold(job.id)
    assert workshop.run(job).work.review.verdict.model_dump() == graded(8, "No sound.")


def test_what_was_left_out_is_said_once_and_is_not_for_a_revision_to_add(workshop, model):
    left_out = "It sends no reminders."
    workshop.name_models(review="eyes")
    script_a_build(model, leftOut=[left_out], apis=["weather"])
    model.will("review", graded(5, left_out, "No sound."))
    model.will("edit", "NO CHANGE: it is fine.")
    job = workshop.build()
    assert job.reply.count(left_out) == 1 and job.work.unmet == ["No sound."]
    text = model.asked("edit")[0].text
    assert left_out in text.partition("<left_out>")[2] and text.count(left_out) == 1
    assert "open-meteo" in text
