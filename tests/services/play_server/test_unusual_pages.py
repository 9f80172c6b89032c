"""Pages that keep to the kit's reference, in ways that our own shells do not."""

import httpx
import pytest

from shared.messages import say
from shared.site.looks import with_look
from shared.site.page_lib.files import paths_named_in, with_dependencies
from shared.site.plan import Look
from tests.services.play_server.test_in_chromium import kit_page
from tests.support.library_pages import THREE
from tests.support.waiting import eventually

PLAIN = '<main class="kit-page"><h1>Page</h1><p id="out"></p></main>'
RED = '<svg xmlns="http://www.w3.org/2000/svg"><rect width="8" height="8" fill="red"/></svg>'
COUNTER = """Kit.save("visits", Kit.load("visits", 0) + 1);
Kit.text("out", `Visit ${Kit.load("visits")}, level ${Kit.load("level", 0)}.`);"""
QUIZ = """const QUESTIONS = ["a", "b"];
window.room = Kit.room({
  min: 1, max: 2,
  setup: (players) => ({ left: QUESTIONS, here: players.filter((each) => each.online).length }),
  actions: { answer(state) { state.left.pop(); if (!state.left.length) state.over = "Done"; } },
  render() {},
});
Kit.loop(() => {}, () => Kit.text("out", `${room.state.left.length} left for ${room.state.here}`));
"""


@pytest.fixture
def publish(remote, workshop):
    def push(script, **files):
        remote.push({"src/page.html": kit_page(script, PLAIN), **files})
        workshop.publisher.sync()

    return push


@pytest.fixture
def enter(publish, play_server, visit):
    def open_page(script, **files):
        publish(script, **files)
        return visit(play_server.link("src/page.html", "Ada"))

    return open_page


def test_the_last_save_before_a_reload_is_kept(enter):
    ada = enter(COUNTER)
    ada.sees("Visit 1, level 0.")
    ada.run("Kit.save('level', 1)")
    ada.run("Kit.save('level', 2)")
    ada.tab.reload()
    ada.sees("Visit 2, level 2.")

    with ada.tab.expect_navigation():
        ada.run("void setTimeout(() => (Kit.save('level', 3), location.reload()))")
    ada.sees("Visit 3, level 3.")


def test_two_tabs_of_one_person_keep_each_others_saves(enter, play_server, visit):
    saved = "Object.entries(localStorage).sort().join(' ')"
    first = enter("Kit.text('out', 'Ready')")
    second = visit(first.tab.url)
    second.sees("Ready")
    first.run("Object.assign(localStorage, { a: 1, gone: 1 })")
    eventually(lambda: second.run(saved) == "a,1 gone,1")

    # Neither hears of the other until it has reconnected.
    play_server.__exit__()
    first.run("(localStorage.b = 2, delete localStorage.gone)")
    second.run("localStorage.c = 3")
    play_server.__enter__()
    eventually(lambda: first.run(saved) == second.run(saved) == "a,1 b,2 c,3")
    second.tab.reload()
    assert second.run(saved) == "a,1 b,2 c,3"


def test_a_room_whose_page_relies_on_constants_online_and_a_state_to_draw(enter):
    ada = enter(QUIZ)
    for _ in range(2):
        ada.tap(say("kit.start"))
        ada.sees("2 left for 1")
        ada.run("Kit.showOverlay('Round one')")
        ada.sees("Round one")
        assert ada.run("Kit.playing")
        ada.run("(room.act('answer'), room.act('answer'))")
        ada.tap(say("kit.again"))


def test_a_score_that_is_reported_over_and_over_leaves_room_for_other_writes(enter):
    ada = enter("window.notes = Kit.list('notes', (rows) => Kit.text('out', 'Loaded'));")
    ada.sees("Loaded")
    assert ada.run("(Array.from({ length: 90 }, () => Kit.score(7)), notes.add({}))") is True
    ada.sees(say("kit.leaderboard"))
    ada.run("(Kit.hideOverlay(), Kit.score(8))")
    ada.sees(say("kit.leaderboard"))


def test_a_picture_that_a_script_loads_can_be_read_from_a_canvas(enter):
    script = """const picture = new Image(), pen = Kit.canvas(8).canvas.getContext("2d");
    picture.onload = () => {
      pen.drawImage(picture, 0, 0);
      Kit.text("out", `Pixel ${pen.getImageData(1, 1, 1, 1).data}`);
    };
    picture.src = "red.svg";"""
    enter(script, **{"src/red.svg": RED}).sees("Pixel 255,0,0,255")


def test_a_picture_that_is_written_in_html_can_be_read_from_a_canvas(enter):
    script = """function pixel(picture) {
      const pen = document.createElement("canvas").getContext("2d");
      pen.drawImage(picture, 0, 0);
      return pen.getImageData(1, 1, 1, 1).data[0];
    }
    document.body.insertAdjacentHTML("beforeend", '<p><img src="red.svg?later"></p>');
    onload = () => Kit.text("out", `Pixels ${[...document.images].map(pixel)}`);"""
    pictures = '<img src="red.svg"><img srcset="red.svg?set 1x">'
    ada = enter("", **{"src/red.svg": RED, "src/page.html": kit_page(script, PLAIN + pictures)})
    ada.sees("Pixels 255,255,255")
    assert ada.run("Object.assign(document.images[0], { src: 'data:,' }).crossOrigin") is None


def test_no_service_worker_can_stand_in_front_of_the_shell(publish, play_server):
    publish("", **{"worker.js": "1", "src/worker.js": "1"})
    with httpx.Client(base_url=play_server.url, trust_env=False) as client:
        as_worker = {"Service-Worker": "script"}
        assert client.get("/worker.js").status_code == 200
        assert client.get("/worker.js", headers=as_worker).status_code == 404
        assert client.get("/src/worker.js", headers=as_worker).status_code == 200


def test_a_module_a_texture_and_a_font_load_in_the_frame(remote, workshop, play_server, visit):
    page = {"src/page.html": with_look(THREE, Look.PARTY).encode()}
    remote.push(page | with_dependencies(paths_named_in(page)))
    workshop.publisher.sync()
    ada = visit(play_server.link("src/page.html", "Ada"))
    ada.sees("Fish ahead")
    assert ada.run("document.fonts.load('1em Nunito', 'Łódź').then((faces) => faces.length)") == 2
    assert ada.run("Sprite.url('🐟')").endswith(".svg")
