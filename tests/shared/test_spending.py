"""Caps, the rate limit and the cool-down, as met by real jobs."""

import threading
from datetime import timedelta

import pytest
from sqlalchemy import update

from services.gateway.admission import refusal_now
from shared.db import tables
from shared.jobs.model import Intent, State
from shared.llm.calls import Model
from shared.llm.errors import ModelError
from shared.llm.types import Message
from shared.messages import say
from shared.models import choose_model, chosen_model, menu_of
from shared.spending import cost_of, in_words, usage_today
from tests.fakes.model import DONE, Held, HttpError, Raw, Say, delta
from tests.support.asking import running
from tests.support.editing import call
from tests.support.messages import said
from tests.support.people import BIGFOOT, DENIS, GUEST, SHASTA, but, by

KIMI = "moonshotai/kimi-k3.1-pro"


def chat(workshop, asker):
    return workshop.ask("hey", intent=Intent.CHAT, work=asker and by(asker))


def refused(workshop, asker):
    return refusal_now(workshop.jobs.engine, workshop.settings, asker)


def let_pass(workshop, **span):
    jobs, ago = tables.jobs, timedelta(**span)
    with workshop.jobs.engine.begin() as connection:
        connection.execute(
            update(jobs).values(
                created_at=jobs.c.created_at - ago, stopped_at=jobs.c.stopped_at - ago
            )
        )
        connection.execute(update(tables.model_calls).values(at=tables.model_calls.c.at - ago))


def test_a_person_a_server_and_calls_with_no_server_each_have_their_own_day(workshop, model):
    workshop.configure(daily_max_cost=6.1)
    model.always("chat", Say("Hey.", cost=3))
    assert cost_of(workshop.jobs.engine, chat(workshop, SHASTA).id) == 3
    for reply in (
        chat(workshop, SHASTA).reply,
        chat(workshop, but(SHASTA, guild_id=11)).reply,
        refused(workshop, SHASTA),
    ):
        assert said(reply, "daily_limit.person_reached", limit="$3")

    assert chat(workshop, DENIS).reply == "Hey."
    assert said(chat(workshop, BIGFOOT).reply, "daily_limit.server_reached", limit="$6.10")
    assert chat(workshop, but(BIGFOOT, guild_id=11)).reply == "Hey."

    assert chat(workshop, None).reply == chat(workshop, but(GUEST, guild_id=None)).reply == "Hey."
    assert said(chat(workshop, None).reply, "daily_limit.host_reached")
    assert len(model.requests) == 5
    usage = usage_today(workshop.jobs.engine, workshop.settings, SHASTA)
    assert (usage.person.dollars, usage.server.dollars, usage.server.calls) == (3, 6, 2)

    let_pass(workshop, days=1)
    assert not refused(workshop, SHASTA) and chat(workshop, SHASTA).reply == "Hey."


def test_calls_with_no_price_count_by_their_tokens(workshop, model):
    workshop.configure(tokens_per_dollar=10_000)
    heavy = {"prompt_tokens": 29_000, "completion_tokens": 1_000}
    model.will("chat", Say("Free.", cost=0, **heavy), Say("Hey.", cost=None, **heavy))
    chat(workshop, SHASTA)
    assert not refused(workshop, SHASTA)
    assert cost_of(workshop.jobs.engine, chat(workshop, SHASTA).id) is None
    assert said(chat(workshop, SHASTA).reply, "spending.limit_with_rate", limit="$3", tokens=10_000)

    model.will("chat", Raw(delta("stop", content="Not even a count."), DONE))
    assert chat(workshop, DENIS).reply == "Not even a count."
    assert usage_today(workshop.jobs.engine, workshop.settings, DENIS).person.unpriced_tokens > 100


def test_research_has_a_higher_cap_of_its_own(workshop, model):
    home = workshop.settings.sportello_home
    home.mkdir(exist_ok=True)
    (home / "models.toml").write_text('[stages]\nresearch = "digger"')
    workshop.configure(job_max_cost=1, person_daily_max_cost=10)
    model.always("research", Say("A report.", cost=1.1))
    asking = Model(workshop.settings)

    def start(asker):
        run = running(workshop.jobs, asker, Intent.RESEARCH)
        return lambda turn: asking.ask(run, "research", [Message(role="user", content="?")], turn)

    try:
        ask = start(SHASTA)
        assert ask(0).text == ask(1).text == "A report."
        with pytest.raises(ModelError) as over:
            ask(2)
        assert said(str(over.value), "request_limit.near", left="$0.80", limit="$3")
        with pytest.raises(ModelError, match=say("role_needed.build")):
            start(GUEST)(0)
    finally:
        asking.close()
    assert len(model.asked("research")) == 2


def test_the_rate_limit_is_one_persons_and_says_when_it_lifts(workshop):
    workshop.configure(requests_per_minute=2)
    workshop.jobs.submit("one", work=by(SHASTA))
    let_pass(workshop, seconds=20)
    assert not refused(workshop, SHASTA)
    workshop.jobs.submit("two", work=by(SHASTA))
    assert said(refused(workshop, SHASTA), "admission.rate_limit", most=2)
    assert not refused(workshop, DENIS) and not refused(workshop, None)
    let_pass(workshop, seconds=40)
    assert not refused(workshop, SHASTA)


def test_three_failures_in_a_row_bring_a_cool_down_and_refusals_are_none(workshop, model):
    workshop.configure(requests_per_minute=99)

    def fail():
        model.will("chat", HttpError(401))
        assert chat(workshop, GUEST).state is State.FAILED

    fail()
    fail()
    model.will("chat", Say("Hey.", cost=1))
    chat(workshop, GUEST)
    fail()
    fail()
    workshop.jobs.cancel(workshop.jobs.submit("hey", work=by(GUEST)).id)
    assert said(
        workshop.ask("a game", intent=Intent.CREATE, work=by(GUEST)).reply, "role_needed.build"
    )
    workshop.configure(person_daily_max_cost=1)
    assert said(chat(workshop, GUEST).reply, "daily_limit.person_reached")
    workshop.configure(person_daily_max_cost=3)
    assert not refused(workshop, GUEST)

    fail()
    assert said(refused(workshop, GUEST), "admission.cool_down")
    assert not refused(workshop, DENIS)
    let_pass(workshop, minutes=5)
    fail()
    assert not refused(workshop, GUEST)


@pytest.mark.parametrize(
    ("seconds", "words"),
    [
        (0.2, "1 second"),
        (41.1, "42 seconds"),
        (241, "5 minutes"),
        (3_601, "1 hour 1 minute"),
    ],
)
def test_a_wait_is_rounded_up(seconds, words):
    assert in_words(timedelta(seconds=seconds)) == words


def test_each_server_keeps_its_own_model(workshop, model):
    def switch(asker):
        model.will("config", call("set_model", model="kimi"))
        return workshop.ask("use kimi", intent=Intent.CONFIG, work=by(asker)).reply

    def answering(asker):
        chat(workshop, asker)
        return model.requests[-1].body["model"]

    model.always("chat", "Hey.")
    assert said(switch(SHASTA), "model.admins_only")
    assert said(switch(but(BIGFOOT, guild_id=None)), "model.ask_in_a_server")
    assert answering(SHASTA) == "fake"
    assert KIMI in switch(BIGFOOT)
    workshop.configure()
    assert [answering(who) for who in (SHASTA, but(SHASTA, guild_id=11), None)] == [
        KIMI,
        "fake",
        "fake",
    ]

    with workshop.jobs.engine.begin() as connection:
        with pytest.raises(ValueError, match="fake, glm"):
            choose_model(connection, menu_of(workshop.settings), 10, "gpt-9")
        choose_model(connection, menu_of(workshop.settings), None, "glm")
        assert chosen_model(connection, menu_of(workshop.settings), 10) == KIMI
        assert chosen_model(connection, menu_of(workshop.settings), 11) == "z-ai/glm-5.4"
        workshop.configure(llm_model="newer")
        assert chosen_model(connection, menu_of(workshop.settings), 10) == "newer"


def test_stop_hangs_up_on_the_model_and_nothing_comes_late(workshop, model):
    held = Held("A late answer.", first="Well, ")
    model.will("chat", held)
    job = workshop.jobs.submit("hey", intent=Intent.CHAT, work=by(SHASTA))
    working = threading.Thread(target=workshop.run, args=(job,))
    working.start()
    try:
        assert held.reached.wait(60)
        workshop.jobs.cancel(job.id)
        workshop.runner.heartbeat()
        assert held.hung_up.wait(60)
    finally:
        held.release()
        working.join()
    job = workshop.jobs.get(job.id)
    assert job.state is State.CANCELLED and "late answer" not in f"{job.reply} {job.streamed}"
    assert workshop.jobs.events(job.id)[-1].data == {"state": "cancelled"}
    assert usage_today(workshop.jobs.engine, workshop.settings, SHASTA).person.dollars > 0
