import copy

import pytest
from playwright.sync_api import sync_playwright

from services.agent_worker.stories import graph
from services.agent_worker.stories.fiction import GAME_ID, Branch, Game, Passage, Variable
from services.debug_worker.checking.browser import ARGUMENTS
from shared.jobs.model import Intent, Stage, State
from shared.site.acceptance import Route
from shared.site.paths import content_type
from tests.support.dashboard import MARKUP
from tests.support.editing import call, results
from tests.support.stories import GAME, ROOT, save


def parts_of(game):
    parts = {GAME_ID: Game(**{name: game[name] for name in Game.model_fields})}
    parts |= {f"${each['name']}": Variable(**each) for each in game["variables"]}
    for kind, name in ((Passage, "scenes"), (Branch, "branches")):
        for each in game[name]:
            parts[each["id"]] = kind(**{k: v for k, v in each.items() if k != "id"})
    return parts


def changed(path, value):
    game = inner = copy.deepcopy(GAME)
    *way, last = [int(key) if key.isdigit() else key for key in path.split()]
    for key in way:
        inner = inner[key]
    inner[last] = value
    return game


def test_the_shortest_way_to_each_ending_is_found_although_a_counter_has_no_end():
    verdict = graph.check(parts_of(GAME))
    assert verdict.faults == []
    assert {r.ending: r.choices for r in verdict.routes} == {"rich": [2, 1], "caught": [2, 3, 3, 1]}


@pytest.mark.parametrize(
    ("path", "value", "fault"),
    [
        ("start", "guard", "the start, guard, is not a scene"),
        ("scenes 0 choices 0 condition", "gold > 1", "hall uses the unknown variable gold"),
        ("scenes 1 modifiers", ["luck += 1"], "rich uses the unknown variable luck"),
        ("scenes 0 choices 0 to", "attic", "hall leads to attic, which does not exist"),
        ("scenes 1 ending", False, "rich is a dead end"),
        ("scenes 0 choices 0 to", "hall", "hall is a dead end: none of its choices"),
        ("scenes 1 text", "", "rich has no text"),
        ("branches 0 then", "guard", "the branch guard can lead back to itself"),
        ("branches 0 then", "rich", "no way was found to reach caught"),
        ("branches 0 condition", "noise < 0", "no way was found to reach caught"),
        ("scenes 0 choices 2 modifiers", ["noise = 2", "key = -1"], None),
        ("scenes 0 choices 0 condition", "key and noise < 3 or key > 5", None),
        ("branches 0 condition", "noise > 70", "caught takes more than 60 choices"),
    ],
)
def test_faults_in_the_graph_are_named(path, value, fault):
    game = changed(path, value)
    if "or key" in str(value):
        game["scenes"][0]["choices"][2]["condition"] = "noise < 3"
        fault = "hall is a dead end when key = 1, noise = 3"
    faults = graph.check(parts_of(game)).faults
    assert any(fault in each for each in faults) if fault else faults == []


def test_a_game_too_large_to_play_through_is_searched_for_each_ending():
    flags = [f"f{n}" for n in range(16)]
    scenes = [
        {"id": flag, "text": "On.", "choices": [{"text": "A", "to": to}, {"text": "B", "to": to}]}
        for flag, to in zip(flags, [*flags[1:], "guard"], strict=True)
    ]
    for number, scene in enumerate(scenes):
        scene["choices"][number % 2]["modifiers"] = [f"{scene['id']} = 1"]
    game = GAME | {"start": "f0", "scenes": scenes + GAME["scenes"][1:]}
    game |= {"variables": [{"name": flag} for flag in flags]}
    game |= {"branches": [GAME["branches"][0] | {"condition": " and ".join(flags)}]}
    verdict = graph.check(parts_of(game))
    assert verdict.faults == [] and Route(ending="caught", choices=[1, 2] * 8) in verdict.routes


def test_a_story_becomes_a_game_that_is_played_to_each_ending(writers, model, remote):
    writers.say("just do it", save(ROOT), "So.", intent="cowrite")
    first = changed("branches 0 then", "rich")
    draft = writers.say(
        "Now turn it into a game",
        call("save_parts", parts=[ROOT]),
        call("save_game", **first),
        "There it is.",
        call("save_game", title=MARKUP, branches=[{"id": "guard", "then": "caught"}]),
        "Mended.",
        mode="game",
    )
    asked = model.asked("game")[0]
    tools = {tool["function"]["name"] for tool in asked.body["tools"]}
    assert tools == {"save_game", "remove_from_game", "read_scene", "preview_game"}
    assert ROOT["logline"] in asked.text and "no such tool" in results(model, "game")[0]
    assert draft.state is State.WAITING and "each of its 2 endings" in draft.reply

    change = call("save_game", title="The Vault", scenes=[{"id": "rich", "text": "</script>"}])
    second = writers.say("make the winner richer", change, "Richer.", mode="game")
    assert writers.workshop.jobs.get(draft.id).state is State.CANCELLED
    writers.say("publish it")
    assert writers.workshop.run(second).commit and "src/the-vault.html" in remote.files()
    assert writers.say("back to the story", "So.").intent is Intent.COWRITE


def test_a_game_with_faults_is_kept_and_not_published(writers, model):
    model.always("router", {"intent": "cowrite"})
    unreadable = call("save_game", **changed("branches 0 condition", "alert(1)"))
    unfinished = call("save_game", **changed("scenes 1 ending", False))
    text = "let's write a choose-your-own-adventure together"
    job = writers.say(text, unreadable, unfinished, "It's live!", "No idea.", mode="game")
    assert "write a condition like" in results(model, "game")[0]
    assert "can't be played or published yet" in job.reply and "rich is a dead end" in job.reply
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
    job.work.routes[1] = Route(ending="caught", choices=[2, 1])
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
        page.get_by_role("button", name="Play again").click()
        page.reload()
        assert (page.inner_text("#stats"), page.text_content("#found")) == ("Keys 0", "1 / 2")


def served(remote, url):
    path = url.removeprefix("http://localhost/")
    if path not in remote.files():
        return {"status": 404}
    return {"body": remote.read(path), "content_type": content_type(path)}
