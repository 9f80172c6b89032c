"""A host with an OpenRouter key and a Discord token, and nothing else set."""

import re

import httpx

from tests.fakes.discord import FakeDiscord
from tests.fakes.model import Say
from tests.support.editing import replace
from tests.support.pages import COUNTER, script_a_build
from tests.support.stack import Stack
from tests.support.waiting import eventually

THINKING = "Let me think about that. " * 3_000


def link_in(discord, thread_id, other_than=None):
    def links():
        said = " ".join(message.content for message in discord.bot_messages(thread_id))
        return [
            link for link in re.findall(r"http://localhost:\d+/\S+=\w+", said) if link != other_than
        ]

    return eventually(links)[0]


def test_a_mention_becomes_a_link_and_an_edit_a_new_one(tmp_path, new_home, openrouter):
    new_home(tmp_path / "home")
    script_a_build(openrouter, Say(COUNTER, reasoning=THINKING))
    openrouter.will("review", {"grade": 9})
    edit = replace("<h1>Waves", "<h1>Breakers", "src/wave-counter.html")
    openrouter.will("edit", Say(calls=edit.calls, reasoning=THINKING), "Renamed, man.")

    with FakeDiscord() as discord, Stack(tmp_path, **openrouter.env, **discord.env) as stack:
        discord.wait_until_connected()
        host = discord.user("host", manage_server=True)
        request = discord.say(host, "@Sportello make a page that counts waves")
        first = link_in(discord, request.id)
        assert "<h1>Waves" in httpx.get(first).text

        openrouter.always("router", {"intent": "edit", "page": "src/wave-counter.html"})
        discord.say(host, "@Sportello call them breakers", request.id)
        second = link_in(discord, request.id, other_than=first)
        assert "<h1>Breakers" in httpx.get(second).text

        doctor = stack.command("doctor")
        problems = stack.http.get("/healthz").json()["problems"]

    assert doctor.returncode == 0, doctor.stdout
    assert "model_retired" not in [problem["code"] for problem in problems]
    assert {asked.body["model"] for asked in openrouter.requests} <= set(openrouter.models)
    assert openrouter.asked("review")[0].pictures and openrouter.asked("edit")[0].pictures
    assert len(openrouter.requests) == len(openrouter.billed) and discord.violations == []
