import pytest
from playwright.sync_api import sync_playwright

from services.debug_worker.checking.browser import ARGUMENTS
from shared.jobs.model import Intent, Stage, State
from shared.site.acceptance import Route
from shared.site.paths import content_type
from tests.support.dashboard import MARKUP
from tests.support.editing import call, results
from tests.support.messages import said
from tests.support.stories import GAME, ROOT, game_with, save


def test_a_story_becomes_a_game_that_is_played_to_each_ending(writers, model, remote):
    writers.say("just do it", save(ROOT), "So.", intent="cowrite")
    first = game_with("branches 0 then", "rich")
    draft = writers.say(
        "Now turn it into a game",
        call("save_parts", parts=[ROOT]),
        call("save_game", **first),
        "There it is.",
        call("save_game", title=MARKUP, branches=[{"id": "guard", "then": "caught"}]),
        "Mended.",
        mode="game",
        means={},
    )
    asked = model.asked("game")[0]
    tools = {tool["function"]["name"] for tool in asked.body["tools"]}
    assert tools == {"save_game", "remove_from_game", "read_scene", "preview_game"}
    assert ROOT["logline"] in asked.text and "no such tool" in results(model, "game")[0]
    assert draft.state is State.WAITING and said(draft.reply, "test.played_endings", count=2)

    change = call("save_game", title="The Vault", scenes=[{"id": "rich", "text": "</script>"}])
    second = writers.say("make the winner richer", change, "Richer.", mode="game")
    assert writers.workshop.jobs.get(draft.id).state is State.CANCELLED
    writers.say("publish it")
    assert writers.workshop.run(second).commit and "src/the-vault.html" in remote.files()
    assert writers.say("back to the story", "So.").intent is Intent.COWRITE


def test_a_game_with_faults_is_kept_and_not_published(writers, model):
    unreadable = call("save_game", **game_with("branches 0 condition", "alert(1)"))
    unfinished = call("save_game", **game_with("scenes 1 ending", False))
    text = "let's write a choose-your-own-adventure together"
    job = writers.say(text, unreadable, unfinished, "It's live!", "No idea.", mode="game", means={})
    assert "write a condition like" in results(model, "game")[0]
    assert said(job.reply, "game.unplayable") and said(
        job.reply, "game_fault.no_choices", scene="rich"
    )
    assert writers.say("publish it").commit is None
    writers.say(
        "drop the noise", call("remove_from_game", ids=["noise"]), "So.", "Hm.", mode="game"
    )
    assert "$noise" not in writers.stored("game").parts and "hall" in writers.stored("game").parts


@pytest.mark.slow
def test_an_ending_that_the_browser_does_not_reach_stops_the_game(writers, jobs, model):
    job = writers.say(
        "a heist", call("save_game", **GAME), "So.", mode="game", intent="game", until=Stage.TESTER
    )
    job.work.story.routes[1] = Route(ending="caught", choices=[2, 1])
    with jobs.changing(job.id) as change:
        change.set(work=job.work.model_dump(mode="json"))
    job = writers.workshop.run(job)
    assert job.state is State.FAILED and "“caught” was not reached" in job.reply
    assert not model.asked("repair")


@pytest.mark.slow
def test_the_page_saves_progress_and_endings(writers, jobs, chromium, remote):
    job = writers.say("a heist", call("save_game", **GAME), "So.", mode="game", intent="game")
    writers.workshop.run(jobs.confirm(job.id))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=ARGUMENTS).new_page()
        page.route("**/*", lambda route: route.fulfill(**served(remote, route.request.url)))
        page.goto("http://localhost/src/the-vault.html")
        assert page.locator("#choices button").all_inner_texts() == ["Take the key", "Whistle"]
        page.get_by_text("Take the key", exact=True).click()
        page.reload()
        assert page.inner_text("#stats") == "Keys 1"
        page.get_by_role("button", name="Unlock the door").click()
        assert page.locator("footer a[href='../index.html']").is_visible()
        page.get_by_role("button", name="Play again").click()
        page.reload()
        assert (page.inner_text("#stats"), page.text_content("#found")) == ("Keys 0", "1 / 2")


def served(remote, url):
    path = url.removeprefix("http://localhost/")
    if path not in remote.files():
        return {"status": 404}
    return {"body": remote.read(path), "content_type": content_type(path)}


def test_a_name_too_long_to_store_goes_back_to_the_model(writers, model):
    name = "".join(f"v{number}" for number in range(5_000))
    saving = call("save_game", variables=[{"name": name}])
    job = writers.say("a heist", saving, "Oh.", "Oh.", mode="game", intent="game")
    assert "at most 60 characters" in results(model, "game")[0] and job.state is State.DONE
