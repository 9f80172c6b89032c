import pytest

from shared.forgetting import forget
from shared.jobs.store import Conflict
from shared.moderation.blocks import block, is_blocked, stop_blocked_jobs, unblock
from shared.quotes import BLANK
from tests.support.editing import does, replace, says
from tests.support.moderating import change, logged, make
from tests.support.people import BIGFOOT, DENIS, SHASTA, but, by


def test_a_block_cancels_their_jobs_and_no_retry_gets_one_published(workshop, model, arcade):
    jobs = workshop.jobs
    own, theirs = make(workshop, model, DENIS, "own"), make(workshop, model, SHASTA, "theirs")
    draft = change(workshop, model, DENIS, own, "A.", "X.", "change {}, but don't publish yet")
    suggestion = change(workshop, model, DENIS, theirs, "A.", "X.")
    other = change(workshop, model, SHASTA, own, "C.", "Z.")
    edit = replace("B.", "Y.", own.path)
    tested = does(workshop, model, DENIS, edit, text="change own.html", until="publisher")
    head = arcade.head()

    assert block(jobs, DENIS.user_id, BIGFOOT) == (3, 0)
    ended = [jobs.get(job.id).work.cancellation for job in (draft, suggestion, tested, other)]
    assert ended == ["blocked", "blocked", "blocked", None]
    for job in (suggestion, tested):
        retried = workshop.run(jobs.retry(job.id))
        assert (retried.state, retried.stage) == ("cancelled", "publisher")
    assert workshop.run(jobs.retry(draft.id)).state == "waiting"
    stop_blocked_jobs(jobs)
    assert (jobs.get(draft.id).state, arcade.head()) == ("cancelled", head)

    unblock(jobs, DENIS.user_id, BIGFOOT)
    assert workshop.run(jobs.retry(tested.id)).commit


def test_a_push_that_has_begun_is_counted_apart(jobs):
    job = jobs.submit("hey", work=by(DENIS))
    with jobs.changing(job.id) as pushing:
        pushing.set(publishing=True)
    assert block(jobs, DENIS.user_id, None) == (0, 1)


def test_their_requests_leave_a_shared_threads_memory(workshop, model, arcade):
    def is_remembered():
        does(workshop, model, DENIS, text="change snake.html to say zeppelin")
        model.will("chat", "Sure, man.")
        says(workshop, SHASTA, "what do you think of the weather?")
        return any("zeppelin" in str(request.body) for request in model.requests)

    assert is_remembered()
    block(workshop.jobs, DENIS.user_id, BIGFOOT)
    assert not is_remembered()


@pytest.mark.parametrize("while_summarising", [False, True])
def test_their_requests_leave_a_threads_summary(workshop, model, while_summarising):
    def summarise(request):
        if while_summarising and not is_blocked(workshop.jobs.engine, DENIS.user_id):
            block(workshop.jobs, DENIS.user_id, BIGFOOT)
        return "They spoke of a zeppelin." if "zeppelin" in request.text else "Small talk."

    model.will("chat", "A zeppelin, man.")
    model.always("chat", "Sure, man.")
    model.always("summary", summarise)
    says(workshop, DENIS, "say zeppelin", intent="chat")
    while not model.asked("summary"):
        says(workshop, SHASTA, "and the weather?", intent="chat")
    assert "zeppelin" in model.asked("chat")[-1].text
    if not while_summarising:
        block(workshop.jobs, DENIS.user_id, BIGFOOT)

    says(workshop, SHASTA, "and the tide?", intent="chat")
    assert "zeppelin" not in model.asked("chat")[-1].text


def test_a_block_is_logged_once_and_outlasts_being_forgotten(jobs):
    block(jobs, DENIS.user_id, but(BIGFOOT, name="Bigfoot"), "Denis", "Denis spams")
    with pytest.raises(Conflict):
        block(jobs, DENIS.user_id, None)
    with pytest.raises(Conflict):
        unblock(jobs, SHASTA.user_id, None)
    [entry] = logged(jobs)
    assert (entry.actor_name, entry.member_name, entry.reason) == (
        "Bigfoot",
        "Denis",
        "Denis spams",
    )

    forget(jobs.engine, DENIS.user_id)
    assert logged(jobs)[0].reason == f"{BLANK} spams"
    forget(jobs.engine, BIGFOOT.user_id)
    [entry] = logged(jobs)
    assert (entry.actor_name, entry.member_name, entry.reason) == ("", "", "")
    assert is_blocked(jobs.engine, DENIS.user_id)
