from tests.support.editing import edit, replace
from tests.support.messages import said
from tests.support.pages import script_a_build

OFFER = {"cannot": "A page cannot take cards.", "instead": "Want one with your payment link?"}
WEATHER = "https://api.open-meteo.com/v1/forecast"


def test_what_cannot_be_done_is_said_before_building_and_yes_builds_the_offer(workshop, model):
    script_a_build(model)
    model.will("architect", OFFER)
    model.will("router", {"intent": "create"}, {"intent": "create", "continues": True})
    job = workshop.say("a shop that takes cards")
    assert said(job.reply, "build.cannot") and all(words in job.reply for words in OFFER.values())
    assert (job.state, job.commit, model.asked("builder")) == ("done", None, [])

    assert workshop.say("yes").commit
    asked = model.asked("architect")[-1].text
    assert OFFER["instead"] in asked and "a shop that takes cards\nyes" in asked


def test_a_part_that_is_left_out_is_owned_up_to_from_before_the_build(workshop, model):
    left_out = "It sends no reminders; it offers a calendar file."
    script_a_build(model, leftOut=[left_out], cannot="none")
    job = workshop.build(until="builder")
    assert [caveat.text for caveat in job.work.draft.caveats if caveat.early] == [left_out]
    assert left_out in workshop.run(job).reply and left_out in model.asked("builder")[0].text


def test_the_builder_is_told_of_only_the_planned_apis(workshop, model):
    script_a_build(model, apis=["weather", "stocks"])
    workshop.build(until="tester")
    assert "- exchange_rates: " in model.asked("architect")[0].text
    assert WEATHER in model.asked("builder")[0].text
    assert "frankfurter" not in model.asked("builder")[0].text


def test_an_edit_is_told_of_the_apis_when_it_needs_them(workshop, model, arcade):
    for wanted in (False, True):
        model.will("router", {"intent": "edit", "live_data": wanted})
        edit(workshop, model, replace("Eat.", "Sun."), until="tester", conversation=str(wanted))
        assert (WEATHER in model.asked("edit")[-1].text) is wanted
        workshop.jobs.cancel(workshop.jobs.find(limit=1)[0].id)


def test_an_edit_cannot_publish_a_call_to_another_service(workshop, model, arcade):
    call = "<script>fetch('https://elsewhere.invalid/').catch(() => {})</script>"
    model.always("repair", "No idea.")
    job = edit(workshop, model, replace("<p>Eat.</p>", f"<p>Eat.</p>{call}"))
    assert job.state == "failed" and "API_NOT_ALLOWED" in {f.code for f in job.work.test.findings}


def test_keys_that_a_model_only_filled_in_say_nothing(workshop, model):
    script_a_build(model, cannot="None", instead="n/a", leftOut=["none"])
    job = workshop.build()
    assert job.commit and not job.work.remarks


def test_yes_to_an_edits_offer_makes_that_edit(workshop, model, arcade):
    offer = "No share prices, man. Want exchange rates instead?"
    model.will("router", {"intent": "edit", "live_data": True})
    model.will("edit", f"NO CHANGE: {offer}")
    job = workshop.say("put share prices in snake.html")
    assert offer in job.reply and not job.commit

    model.will("router", {"intent": "edit", "continues": True})
    assert edit(workshop, model, replace("Eat.", "Rates."), text="yes", intent=None).commit
    assert all(part in model.asked("edit")[-1].text for part in (offer, "frankfurter"))
