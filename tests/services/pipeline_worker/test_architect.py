import pytest

from services.pipeline_worker.architect import read_plan
from tests.support.messages import said
from tests.support.pages import PLAN, script_a_build


@pytest.mark.parametrize(
    ("given", "field", "value"),
    [
        ({"interactionPattern": "telepathy"}, "pattern", "direct-touch"),
        ({"interactionPattern": "Hybrid_Controls"}, "pattern", "hybrid-controls"),
        ({"contentType": "story", "interactionPattern": None}, "pattern", "passive-scroll"),
        ({"contentType": ["x"], "interactionPattern": "form-based"}, "content_type", "utility"),
        (
            {"contentType": "letter", "interactionPattern": "hybrid-controls"},
            "pattern",
            "passive-scroll",
        ),
        ({"collection": "misc", "contentType": "arcade-game"}, "collection", "arcade-games"),
        ({"slug": "../../.github/Workflows"}, "slug", "github-workflows"),
        ({"slug": "src/Größe Café.html"}, "slug", "grosse-cafe"),
        ({"slug": "波", "title": "波"}, "slug", "utility"),
        ({"slug": "x" * 300}, "slug", "x" * 60),
        ({"title": " Two\nlines\0"}, "title", "Two lines"),
        ({"title": None}, "title", "Wave Counter"),
        ({"features": ["a", 3, {"b": 1}, ""]}, "features", ["a"]),
        ({"features": ["Honk 10, " * 99 + "Coup"]}, "features", ["Honk 10, " * 99 + "Coup"]),
    ],
)
def test_a_sloppy_plan_is_made_valid(given, field, value):
    assert getattr(read_plan(PLAN | given), field) == value


def test_the_model_gets_a_second_chance_at_a_plan(workshop, model):
    script_a_build(model)
    model.will("architect", "Far out, I love waves.")
    assert workshop.build(until="builder").work.plan.title == "Wave Counter"
    assert "That was not a plan" in model.asked("architect")[1].text


def test_a_plan_with_an_empty_refusal_in_it_is_a_plan(workshop, model):
    script_a_build(model, decline="none")
    assert workshop.build(until="builder").work.plan.title == "Wave Counter"


def test_no_plan_means_no_page(workshop, model):
    model.always("architect", '{"title": "Wave Coun')
    job = workshop.build()
    assert job.state == "failed" and said(job.reply, "build.no_plan")


def test_a_declined_request_builds_nothing(workshop, model):
    model.will("architect", {"decline": "Not that one, man."})
    job = workshop.build()
    assert job.reply.startswith("Not that one, man.") and workshop.stages(job) == [
        "router",
        "architect",
    ]
