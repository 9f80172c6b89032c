"""What a scripted Reviewer says, and the revisions that answer it."""

from tests.support.checking import block
from tests.support.pages import script_a_build
from tests.support.people import SHASTA, by

PAGE = "src/wave-counter.html"
UNSAFE = {"grade": 2, "problems": ["It is cruel."], "unsafe": "It bullies a named person."}


def graded(grade, *unmet):
    return {"grade": grade, "unmet": list(unmet), "problems": ["The heading is dull."]}


def retitle(old, new):
    return block(f"<h1>{old}</h1>", f"<h1>{new}</h1>"), "Done, man."


def build(workshop, model, *verdicts, until=None, asker=SHASTA):
    workshop.name_models(review="eyes")
    script_a_build(model)
    model.will("review", *verdicts)
    return workshop.say("count the waves", until, intent="create", work=by(asker))
