"""Secrets are planted in the settings, and then offered back by people and by every server."""

import base64
import json

import psycopg
import pytest

from shared.db.tables import metadata
from tests.fakes import github as fake_github
from tests.fakes.discord import FakeDiscord
from tests.fakes.model import HttpError
from tests.support.git import SiteRemote, git
from tests.support.pages import COUNTER, script_a_build
from tests.support.stack import Stack
from tests.support.waiting import eventually

MODEL_KEY = "no-known-shape-0nlyF0rTheFakeModel"
GUI_TOKEN = "only-for-this-dashboard"
SOMEONE_ELSES = "sk-or-v1-" + "0123456789abcdef" * 4
GIT_LOGIN = base64.b64encode(f"x-access-token:{fake_github.TOKEN}".encode()).decode()


@pytest.fixture(scope="module")
def discord():
    with FakeDiscord() as fake:
        yield fake


@pytest.fixture(scope="module")
def github(tmp_path_factory):
    with fake_github.FakeGitHub(SiteRemote(tmp_path_factory.mktemp("github"))) as fake:
        yield fake


@pytest.fixture(scope="module")
def stack(tmp_path_factory, model_server, discord, github):
    folder = tmp_path_factory.mktemp("stack")
    planted = {**github.env, **discord.env, "LLM_API_KEY": MODEL_KEY, "GUI_TOKEN": GUI_TOKEN}
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in planted.items()))
    with Stack(folder, model_server, SPORTELLO_ENV_FILE=".env") as running:
        running.http.headers["Authorization"] = f"Bearer {GUI_TOKEN}"
        discord.wait_until_connected()
        yield running


def stored(stack):
    """Every row of every table, with bytes as they would read."""
    url = json.loads((stack.home / "servers.json").read_text())["urls"]["database_url"]
    with psycopg.connect(url) as connection:
        return {
            f"the table {name}": str(connection.execute(f"SELECT * FROM {name}").fetchall())
            for name in metadata.tables
        }


def test_no_secret_reaches_an_event_a_prompt_a_reply_or_a_commit(stack, model, discord, github):
    known_to_the_gateway = [discord.token, GUI_TOKEN, fake_github.TOKEN, SOMEONE_ELSES]
    pasted = " ".join(known_to_the_gateway)

    # A member pastes them beside a request, in it, and in a file. A proxy echoes its key.
    def echoing(request):
        return COUNTER.replace("<h1>Waves", f"<h1>Waves {request.headers['Authorization']}")

    script_a_build(model, echoing)
    member, channel = discord.user("member"), discord.add_channel("arcade")
    discord.say(member, f"are these yours? {pasted}", channel)
    attached = [("keys.txt", pasted.encode(), "text/plain")]
    discord.say(member, f"@Sportello make a wave page with {pasted}", channel, attachments=attached)
    eventually(lambda: any("pushed" in message.text for message in discord.bot_messages()))
    assert b"Waves Bearer [hidden]" in github.remote.read("src/wave-counter.html")
    assert "keys.txt" in model.asked("builder")[0].text

    # The operator pastes the one that the gateway has never seen.
    model.will("chat", lambda request: f"You sent {request.headers['Authorization']}, man.")
    chat = stack.result(stack.submit(f"is {MODEL_KEY} my key?", intent="chat"))
    assert chat["reply"] == "You sent Bearer [hidden], man."

    # Servers quote them in their errors.
    model.will("chat", HttpError(400, f"Nothing to be done with {MODEL_KEY}"))
    refused = stack.result(stack.submit("hey", intent="chat"))
    assert "Nothing to be done with [hidden]" in refused["reply"]
    github.remote.hook(
        "pre-receive", f"echo 'No entry for {fake_github.TOKEN} {GIT_LOGIN}'; exit 1"
    )
    rejected = stack.result(stack.submit("make another wave page"))
    assert "No entry for" in rejected["reply"]

    places = {
        **stored(stack),
        "the prompts": str([request.body for request in model.requests]),
        "Discord": str([message.text for message in discord.bot_messages()]),
        "the commits": git(github.remote.path, "log", "--patch", "--all").decode(errors="replace"),
        "the log": stack.output.replace(f"/?token={GUI_TOKEN}", "the login link"),
    }
    for file in filter(lambda file: file.is_file(), stack.home.rglob("*")):
        # PostgreSQL's own files keep a row's earlier versions.
        if "postgres" not in str(file.relative_to(stack.home)):
            places[str(file)] = file.read_bytes().decode(errors="replace")
    secrets = [*known_to_the_gateway, MODEL_KEY, GIT_LOGIN]
    assert [(place, s) for place, text in places.items() for s in secrets if s in text] == []


def test_a_service_is_told_only_the_secrets_that_it_needs(stack, discord):
    def knowing(secret):
        services = ("gateway", "router", "debug_worker", "git_publisher")
        return [name for name in services if secret in stack.child(name).environ().values()]

    assert knowing(discord.token) == knowing(GUI_TOKEN) == ["gateway"]
    assert knowing(MODEL_KEY) == ["router", "debug_worker"]
    assert knowing(fake_github.TOKEN) == ["git_publisher"]
