from tests.fakes.model import HttpError, Say
from tests.support.messages import said
from tests.support.pages import BROKEN_COUNTER, COUNTER, NEEDS_LIBRARY, REPAIR, page, script_a_build


def test_a_repaired_page_is_tested_again_before_it_is_published(workshop, model, remote):
    script_a_build(model, BROKEN_COUNTER)
    model.will("repair", Say(REPAIR, finish_reason="length"), REPAIR)
    job = workshop.build()

    assert workshop.stages(job)[3:-2] == ["tester", "repair", "tester", "repair", "tester"]
    first, second = (request.text for request in model.asked("repair"))
    assert all(told in first for told in ("wavez is not defined", "tap “One more”", "Gordita"))
    assert "cut off by the token limit" in second
    assert b"++waves" in remote.read("src/wave-counter.html") and job.work.test.findings == []


def test_after_three_rounds_nothing_is_published_and_the_reply_says_why(workshop, model, remote):
    script_a_build(model, BROKEN_COUNTER)
    model.always("repair", BROKEN_COUNTER)
    job = workshop.build()
    assert (job.state, job.url, remote.commits_of(job.id)) == ("failed", None, [])
    assert len(model.asked("repair")) == 3
    assert "wavez is not defined" in job.reply and said(job.reply, "test_failed.page")

    model.always("builder", COUNTER)
    assert workshop.run(workshop.jobs.retry(job.id)).state == "done"
    assert len(model.asked("architect")) == 1


def test_a_repair_that_removes_the_feature_is_refused(workshop, model):
    script_a_build(model, BROKEN_COUNTER)
    model.will("repair", page("<h1>Waves</h1>"), REPAIR)
    assert workshop.build().work.repair.rounds == 2


def test_a_model_failure_during_repair_still_says_what_is_broken(workshop, model):
    script_a_build(model, BROKEN_COUNTER)
    model.will("repair", HttpError(402))
    reply = workshop.build().reply
    assert "wavez is not defined" in reply and said(reply, "model_failure.out_of_credit")


def test_an_untested_page_waits_for_a_person_and_a_retry_is_no_way_round(workshop, model, remote):
    script_a_build(model, NEEDS_LIBRARY)
    job = workshop.build()
    assert job.state == "waiting" and said(job.reply, "waiting.page")

    workshop.jobs.cancel(job.id)
    assert workshop.run(workshop.jobs.retry(job.id)).state == "waiting"
    assert remote.commits_of(job.id) == []

    job = workshop.run(workshop.jobs.confirm(job.id))
    assert remote.commits_of(job.id) == [job.commit]
    assert said(job.reply, "publish.untested") and not said(job.reply, "publish.passed")


def test_a_partly_played_page_is_not_said_to_have_passed(workshop, model):
    framed = '<iframe title="Tide" src="https://elsewhere.invalid/"></iframe><script>'
    script_a_build(model, COUNTER.replace("<script>", framed))
    job = workshop.build()
    assert said(job.reply, "gap.outside_data") and not said(job.reply, "publish.passed")
    assert (job.state, job.work.test.score) == ("done", 70)


def test_a_repair_lends_its_slot_while_it_waits_for_the_model(workshop, model):
    script_a_build(model, BROKEN_COUNTER)
    usual, limits = workshop.slots.limit, []
    model.will("repair", lambda _: limits.append(workshop.slots.limit) or REPAIR)
    assert workshop.build().state == "done"
    assert (limits, workshop.slots.limit) == ([usual + 1], usual)


def test_a_known_fix_costs_no_model_call(workshop, model, remote):
    script_a_build(model, COUNTER.replace('("count")', '("Count")'))
    job = workshop.build()
    assert (job.state, job.work.test.score, model.asked("repair")) == ("done", 100, [])
    assert b'("count")' in remote.read("src/wave-counter.html")


def test_what_one_job_learns_the_next_uses_and_the_builder_hears(workshop, model):
    script_a_build(model, BROKEN_COUNTER)
    model.will("repair", f"Cause: A counter's name was misspelt.\n{REPAIR}")
    assert [workshop.build().state for _ in range(3)] == ["done"] * 3
    assert len(model.asked("repair")) == 1
    for stage in ("architect", "builder"):
        heard = ["A counter's name was misspelt." in asked.text for asked in model.asked(stage)]
        assert heard == [False, False, True]


def test_a_page_is_repaired_until_it_does_what_was_planned(workshop, model):
    steps = ["tap One more; seen shows 1", "juggle; seen shows 9"]
    script_a_build(model, COUNTER.replace("++waves", "waves++"), acceptance=steps)
    model.will("repair", REPAIR.replace("++wavez", "waves++"))
    job = workshop.build()
    assert (job.state, job.work.repair.rounds, job.work.plan.acceptance) == ("done", 1, steps[:1])
    assert steps[0] in model.asked("builder")[0].text


def test_a_step_that_cannot_be_met_is_for_a_person_to_judge(workshop, model):
    script_a_build(model, acceptance=["tap One more; seen shows 7"])
    model.always("repair", "It is right as it is.")
    job = workshop.build()
    assert job.state == "waiting" and "it shows “Seen: 1”" in job.reply
    reply = workshop.run(workshop.jobs.confirm(job.id)).reply
    assert said(reply, "publish.unmet_plan") and "passed" not in reply
