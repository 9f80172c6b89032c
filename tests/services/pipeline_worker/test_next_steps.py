import re

from services.pipeline_worker.next_steps import next_steps
from shared.jobs.run import Run
from shared.messages import say
from shared.site.plan import ContentType
from tests.support.messages import said
from tests.support.pages import script_a_build
from tests.support.people import DENIS, SHASTA, by


def test_only_a_persons_first_page_has_next_steps(workshop, model):
    script_a_build(model)
    built = [workshop.ask("make a page", work=by(who)) for who in (SHASTA, SHASTA, DENIS)]
    assert [said(job.reply, "next_step.page") for job in built] == [True, False, True]


def test_a_leaderboard_is_offered_only_if_phones_could_share_it(workshop, model):
    script_a_build(model)
    game = workshop.ask("make a page", until="scribe")
    game.work.plan.content_type = ContentType.ARCADE_GAME
    run = Run(workshop.jobs, game)
    for address, step in [(None, "game"), ("https://play.example", "scores")]:
        settings = workshop.settings.model_copy(update={"preview_url": address})
        assert next_steps(run, settings, has_model=True) == [say(f"next_step.{step}")]


def test_with_no_model_the_steps_work_as_they_are_worded(workshop, remote):
    workshop.use_model(None)
    first = workshop.say("make a tip calculator")
    another, undo = re.findall("“(.+?)”", first.work.new_page.next_steps[0])
    assert workshop.say(undo).commit and not remote.projects()
    second = workshop.ask(another, until="tester")
    assert second.work.new_page.stock == "poll"
