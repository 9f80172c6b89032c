"""Asking for a leaderboard, a list or a room: what the models are told, and what the member is."""

import pytest

from services.gateway.discord_bot.cards import progress_card
from services.pipeline_worker.architect import read_plan
from shared.messages import say
from shared.prompts import module
from shared.site.plan import Share
from tests.support.editing import drafted, replace
from tests.support.messages import said
from tests.support.pages import BROKEN_COUNTER, PLAN, REPAIR, page, script_a_build
from tests.support.people import SHASTA, by

LOADS_KIT = '<script src="../page-kit.js"></script>'
SCORED = page(f"<h1>Waves</h1>{LOADS_KIT}", "const finish = () => Kit.score(3);")
OWN_KIT = {"page-kit.js": "window.Kit = {};"}


def references(model, stage):
    system = model.asked(stage)[-1].body["messages"][0]["content"]
    return [share for share in Share if module(f"sharing_{share}") in system]


def wish(workshop, model, intent="create", until="tester", asker=SHASTA, **routed):
    model.will("router", {"intent": intent, **routed})
    return workshop.say("something for us", until, **({"work": by(asker)} if asker else {}))


@pytest.mark.parametrize(
    ("written", "shares"),
    [
        (["Room", "chat", "scores", "room"], ["scores", "room"]),
        ("lists", ["lists"]),
        ({"room": True}, []),
        (None, []),
    ],
)
def test_what_a_plan_shares(written, shares):
    assert read_plan(PLAN | {"shares": written}).shares == shares


def test_a_room_has_scenarios_too():
    plan = PLAN | {"acceptance": ["tap Start; the score shows 0"]}
    assert read_plan(plan | {"shares": ["room"]}).acceptance == plan["acceptance"]


@pytest.mark.parametrize(
    ("shares", "pattern", "in_shell"),
    [
        ([], "form-based", "Kit.load("),
        (["scores"], "directional-movement", "Kit.onStart("),
        (["lists"], "form-based", "Kit.list("),
        (["room"], "direct-touch", "Kit.room("),
        (["room"], "hybrid-controls", "kit-dpad"),
    ],
)
def test_the_builder_gets_only_what_was_planned(workshop, model, shares, pattern, in_shell):
    script_a_build(model, shares=shares, interactionPattern=pattern)
    workshop.build(until="tester")
    task = model.asked("builder")[0].body["messages"][1]["content"]
    assert references(model, "builder") == shares
    assert in_shell in task and ("Kit.room(" in task) == ("room" in shares)


def test_a_repair_gets_what_was_planned_even_if_the_page_lacks_it(workshop, model):
    script_a_build(model, BROKEN_COUNTER)
    model.will("repair", REPAIR)
    job = workshop.build(until="repair")
    job.work.plan.shares = [Share.LISTS]
    with workshop.jobs.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE jobs SET work = %s", (job.work.model_dump_json(),))
    workshop.run(job, until="tester")
    assert references(model, "repair") == ["lists"]


def test_a_new_page_asks_for_the_kit_by_an_address_that_no_old_kit_was_cached_under(
    workshop, model
):
    script_a_build(model, SCORED, shares=["scores"])
    assert '"../page-kit.js?v=2"' in drafted(
        workshop, workshop.build(until="tester"), "src/wave-counter.html"
    )


@pytest.mark.parametrize(
    ("html", "wanted", "shares", "is_told_to_load_it"),
    [
        (page(f"<h1>Waves</h1>{LOADS_KIT}"), [], [], False),
        (SCORED, [], ["scores"], False),
        (SCORED, ["room"], ["scores", "room"], False),
        (page("<h1>Waves</h1>"), ["scores"], ["scores"], True),
    ],
    ids=["neither", "used", "used and wanted", "no kit"],
)
def test_an_edit_gets_what_the_page_uses_or_the_request_needs(
    workshop, model, remote, html, wanted, shares, is_told_to_load_it
):
    remote.push({"src/waves.html": html})
    model.will("edit", replace("Waves</h1>", "Surf</h1>", "src/waves.html"), "Done.")
    job = wish(workshop, model, "edit", page="src/waves.html", shares=wanted)
    system = model.asked("edit")[0].body["messages"][0]["content"]
    assert references(model, "edit") == shares
    assert (module("sharing_without_kit") in system) == is_told_to_load_it
    assert ("page-kit.js?v=" in drafted(workshop, job, "src/waves.html")) == (html == SCORED)


@pytest.mark.parametrize("share", ["lists", "room"])
def test_with_no_public_address_a_member_is_told_before_the_build(workshop, model, share):
    script_a_build(model, shares=[share])
    job = wish(workshop, model, until="builder")
    card = progress_card(job, workshop.jobs.events(job.id), "", listens=False)
    assert say(f"not_shared.{share}") in card.content.replace("\\", "")
    assert not model.asked("builder")


def test_the_warning_outlasts_an_edits_draft_and_is_in_the_result(workshop, model, arcade):
    model.will("edit", replace("Eat.", "Munch."), "Done.")
    job = wish(workshop, model, "edit", "publisher", page="src/snake.html", shares=["scores"])
    assert [caveat.text for caveat in job.work.draft.caveats] == [say("not_shared.scores")]
    assert said(workshop.run(job).reply, "not_shared.scores")


@pytest.mark.parametrize(
    ("shares", "asker", "address"),
    [(["scores"], SHASTA, None), (["room"], None, None), (["room"], SHASTA, "https://p.example")],
    ids=["unasked leaderboard", "the host", "an address"],
)
def test_nobody_else_is_warned(workshop, model, shares, asker, address):
    workshop.configure(preview_url=address)
    script_a_build(model, shares=shares)
    job = wish(workshop, model, until="builder", asker=asker)
    assert (job.work.plan.shares, job.work.draft.caveats) == (shares, [])


@pytest.mark.parametrize(
    ("intent", "asked", "stages"),
    [
        ("create", ["scores"], {"router"}),
        ("edit", ["room"], {"router"}),
        ("create", [], {"router", "architect"}),
    ],
)
def test_an_owners_old_kit_stops_a_wish_before_it_is_built(
    workshop, model, arcade, intent, asked, stages
):
    arcade.push(OWN_KIT)
    script_a_build(model, shares=["room"])
    named = {"page": "src/snake.html"} if intent == "edit" else {}
    job = wish(workshop, model, intent, shares=asked, **named)
    assert said(job.reply, "sharing.old_kit")
    assert {request.stage for request in model.requests} == stages


def test_with_an_owners_old_kit_a_game_is_built_without_its_unasked_leaderboard(
    workshop, model, arcade
):
    arcade.push(OWN_KIT)
    script_a_build(model, shares=["scores"])
    job = wish(workshop, model)
    assert (job.stage, job.work.plan.shares, references(model, "builder")) == ("tester", [], [])
