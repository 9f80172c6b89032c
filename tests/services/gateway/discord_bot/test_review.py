"""What members and admins see of a review."""

import pytest

from services.gateway.discord_bot import notice_sender
from shared.messages import say
from tests.support.discord import job_of, online
from tests.support.messages import said
from tests.support.pages import script_a_build
from tests.support.reviewing import PAGE, UNSAFE, graded
from tests.support.server import Server

PUBLISH, DIFF, OPEN = (say(f"button.{name}") for name in ("publish", "diff", "open"))


@pytest.fixture
def server(discord, jobs, workshop, model, monkeypatch):
    monkeypatch.setattr(notice_sender, "LOOK_SECONDS", 0.02)
    workshop.name_models(review="eyes")
    with online(discord, jobs, preview_url="https://play.example"):
        yield Server(discord, workshop, model)


def builds(server, verdict):
    script_a_build(server.model)
    server.model.will("router", {"intent": "create"})
    server.model.will("review", verdict)
    job = job_of(server.jobs, server.discord.say(server.discord.member, "@Sportello count waves"))
    server.settle()
    return job


def test_the_card_has_the_grade_in_place_of_the_score(server):
    card = server.card(builds(server, graded(9)))
    assert "9/10" in card.text and "/100" not in card.text


def test_a_page_with_an_unmet_wish_gets_no_number(server, discord):
    card = server.card(builds(server, graded(9, f"No **sound**, <@{discord.member.id}>.")))
    assert said(card.text, "review.not_met", count=1) and "/10" not in card.text
    assert r"No \*\*sound\*\*" in card.content and f"<@{discord.member.id}>" not in card.content


def test_an_unsafe_page_is_shown_to_the_admins_alone(server, discord, remote):
    job = builds(server, UNSAFE)
    card, [notice] = server.card(job), server.notices(job)
    assert not card.files and OPEN not in card.buttons and ".preview" not in card.text
    for label in (PUBLISH, DIFF):
        assert said(server.presses(discord.member, card, label), "review.admins_only")
    assert UNSAFE["unsafe"] in notice.content and notice.files

    assert not server.presses(discord.owner, notice, PUBLISH) and remote.read(PAGE)
    [notice] = server.notices(job)
    assert said(notice.content, "unsafe_notice.published") and not notice.buttons
