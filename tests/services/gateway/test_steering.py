from services.gateway.progress import Action
from services.gateway.steering import steered
from tests.support.people import DENIS, SHASTA, by
from tests.support.records import ended


def test_stop_reaches_past_an_answered_question_and_never_mind_does_not(jobs):
    build = jobs.submit("make a game", conversation="here", work=by(SHASTA))
    ended(jobs, "how long will it take?", conversation="here", work=by(SHASTA))
    assert steered(jobs, "stop", "here", SHASTA) == (Action.STOP, build)
    assert steered(jobs, "never mind", "here", SHASTA) is None
    assert steered(jobs, "stop", "here", DENIS) is None
