"""All seven services with a scripted model, publishing to a fake GitHub, while things go wrong."""

import base64
import json
import signal
import subprocess

import httpx
import psycopg
import pytest

from shared.db.tables import metadata
from tests.fakes import github as fake_github
from tests.fakes.discord import FakeDiscord
from tests.fakes.model import Held, HttpError
from tests.support.editing import SNAKE, replace
from tests.support.git import SiteRemote, git
from tests.support.messages import said
from tests.support.pages import COUNTER, script_a_build
from tests.support.stack import SPORTELLO, Stack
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
def stack(tmp_path_factory, new_home, model_server, discord, github):
    folder = tmp_path_factory.mktemp("stack")
    new_home(folder / "home")
    planted = {**github.env, **discord.env, "LLM_API_KEY": MODEL_KEY, "GUI_TOKEN": GUI_TOKEN}
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in planted.items()))
    with Stack(folder, model_server, SPORTELLO_ENV_FILE=folder / ".env") as running:
        running.http.headers["Authorization"] = f"Bearer {GUI_TOKEN}"
        discord.wait_until_connected()
        yield running


def database(stack):
    url = json.loads((stack.home / "servers.json").read_text())["urls"]["database_url"]
    return psycopg.connect(url)


def end_the_lease(stack, job):
    """Instead of waiting for it to lapse, as the chaos run does."""
    with database(stack) as connection:
        ended = "UPDATE jobs SET lease_until = now() WHERE id = %s AND state = 'running'"
        connection.execute(ended, [job["id"]])


def held_at_the_builder(stack, model):
    held = Held(COUNTER)
    script_a_build(model)
    model.will("builder", held)
    job = stack.submit("make a page that counts waves")
    assert held.reached.wait(60)
    return job, held


def test_a_page_is_pushed_and_turns_live_when_pages_has_built_it(stack, model, github):
    script_a_build(model)
    job = stack.submit("make a page to count waves with")
    stages = [event["data"]["stage"] for event in stack.events(job) if event["kind"] == "stage"]
    assert stages == ["router", "architect", "builder", "tester", "scribe", "publisher"]

    job = stack.read(job)
    assert (job["state"], job["deployment"], job["usage"]["calls"]) == ("done", "pending", 4)
    assert said(job["reply"], "published.pending_page")
    assert job["url"].startswith(github.pages_url) and job["url"] in job["reply"]
    assert github.remote.commits_of(job["id"]) == [job["commit"]]

    github.build(job["commit"])
    eventually(lambda: said(stack.read(job)["reply"], "published.live"))
    assert "One more" in httpx.get(job["url"]).text


def test_a_page_is_changed_held_published_and_undone_from_the_terminal(stack, model, github):
    github.remote.push({"src/snake.html": SNAKE})
    script_a_build(model)
    # Publishing anything brings the push into the mirror at once.
    stack.result(stack.submit("make a page that counts waves"))
    model.will("edit", replace("Eat.", "Munch."), "Done.")

    held = stack.command("ask", "change Eat to Munch in snake.html, but don't publish yet")
    assert "Munch." in httpx.get(held.stdout.splitlines()[-1]).text
    assert github.remote.read("src/snake.html").decode() == SNAKE

    assert said(stack.command("ask", "publish it").stdout, "summary_published.edited")
    job_id = git(github.remote.path, "log", "-1", "--format=%(trailers:valueonly)").decode().strip()
    assert b"Munch." in github.remote.read("src/snake.html")
    assert stack.command("undo", job_id).returncode == 0
    assert github.remote.read("src/snake.html").decode() == SNAKE


def test_cancelling_hangs_up_on_the_model_and_publishes_nothing(stack, model, github):
    job, held = held_at_the_builder(stack, model)
    assert stack.http.post(f"/api/jobs/{job['id']}/cancel").json()["state"] == "cancelled"
    assert held.hung_up.wait(60)
    assert github.remote.commits_of(job["id"]) == []

    retried = stack.command("retry", job["id"])
    assert retried.returncode == 0 and stack.read(job)["url"] in retried.stdout


def test_ctrl_c_in_ask_cancels_its_job(stack, model):
    held = Held()
    model.will("chat", held)
    asking = subprocess.Popen([SPORTELLO, "ask", "hey"], env=stack.env, stdout=subprocess.PIPE)
    assert held.reached.wait(60)
    asking.send_signal(signal.SIGINT)
    assert b"Called off" in asking.communicate(timeout=60)[0]
    assert held.hung_up.wait(60)


def stored(stack):
    """Every row of every table, with bytes as they would read."""
    with database(stack) as connection:
        return {
            f"the table {name}": str(connection.execute(f"SELECT * FROM {name}").fetchall())
            for name in metadata.tables
        }


def test_no_secret_reaches_an_event_a_prompt_a_reply_or_a_commit(stack, model, discord, github):
    """They are planted in the settings, and then offered back by people and by every server."""
    known_to_the_gateway = [discord.token, GUI_TOKEN, fake_github.TOKEN, SOMEONE_ELSES]
    pasted = " ".join(known_to_the_gateway)

    # A member pastes them beside a request, in it, and in a file. A proxy echoes its key.
    def echoing(request):
        return COUNTER.replace("<h1>Waves", f"<h1>Waves {request.headers['Authorization']}")

    script_a_build(model, echoing, slug="echo")
    member, channel = discord.user("member"), discord.add_channel("arcade")
    discord.say(member, f"are these yours? {pasted}", channel)
    attached = [("keys.txt", pasted.encode(), "text/plain")]
    discord.say(member, f"@Sportello make a wave page with {pasted}", channel, attachments=attached)
    eventually(lambda: any(said(m.text, "published.pending_page") for m in discord.bot_messages()))
    assert b"Waves Bearer [hidden]" in github.remote.read("src/echo.html")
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
    rejected = stack.result(stack.submit("make a second wave page"))
    github.remote.hook("pre-receive", None)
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


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_job_outlives_its_worker(stack, model, github, how):
    job, _ = held_at_the_builder(stack, model)
    worker = stack.child("pipeline_worker")
    worker.send_signal(how)
    if how == signal.SIGKILL:
        worker.wait(60)
        end_the_lease(stack, job)
    job = stack.result(job)
    assert github.remote.commits_of(job["id"]) == [job["commit"]]
    assert len(model.asked("architect")) == 1


@pytest.mark.parametrize("server", ["valkey-server", "postgres"])
def test_a_job_outlives_a_killed_server(stack, model, github, server):
    job, held = held_at_the_builder(stack, model)
    stack.child(server).kill()
    held.release()
    job = stack.result(job)
    assert github.remote.commits_of(job["id"]) == [job["commit"]]
