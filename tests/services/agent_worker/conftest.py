import pytest

from tests.support.editing import call, results


@pytest.fixture
def result_of(workshop, model, arcade):
    """What one call, in edit mode, tells the model."""

    def run(name, **arguments):
        model.always("edit", "NO CHANGE: just looking.")
        model.will("edit", call(name, **arguments))
        job = workshop.ask("have a look", "tester", intent="edit")
        return results(model)[0], job

    return run
