"""What a page built from a shell can rely on: the kit's script and styles, and its sound."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).parents[4]
SHELLS = sorted(path.stem for path in (ROOT / "services/pipeline_worker/shells").glob("*.html"))
RECORD_DIRECTIONS = "const seen = []; Kit.onDirection((dir) => seen.push(dir));"
CHAPTERS = """
<section class="kit-chapter" style="height: 1500px"><p>One.</p><p lang="fr">Deux.</p></section>
<section class="kit-chapter" style="height: 9000px" id="tall"><p>Three.</p></section>
"""
FAKE_VOICE = """
window.spoken = [];
speechSynthesis.speak = (utterance) => spoken.push(utterance);
speechSynthesis.cancel = () => {};
"""


def listeners(page, expression):
    session = page.context.new_cdp_session(page)
    target = session.send("Runtime.evaluate", {"expression": expression})["result"]["objectId"]
    found = session.send("DOMDebugger.getEventListeners", {"objectId": target})["listeners"]
    return sorted(listener["type"] for listener in found)


def test_every_shell_runs_before_it_is_filled_in(site):
    assert SHELLS
    for name in SHELLS:
        page = site.open_shell(name)
        if page.locator(".kit-overlay").count():
            site.press("Start")
            expect(page.locator(".kit-overlay")).to_be_hidden()
        page.clock.run_for(50)
        expect(page.locator("a.home-link").first).to_have_attribute("href", "../index.html")


def test_a_title_with_no_button_beside_it_is_centred(site):
    site.write(
        "src/page.html",
        '<meta name="viewport" content="width=device-width">'
        '<link rel="stylesheet" href="../page-kit.css"><main class="kit-page">'
        '<header class="kit-bar"><a class="home-link" href="/">Home</a><h1>Waves</h1></header>',
    )
    page = site.open("src/page.html")
    box = page.locator("h1").bounding_box()
    assert box["x"] + box["width"] / 2 == pytest.approx(page.viewport_size["width"] / 2, abs=4)


def test_the_reference_names_only_what_exists(site):
    reference = (ROOT / "shared/prompts/kit.md").read_text(encoding="utf-8")
    css = (site.root / "page-kit.css").read_text(encoding="utf-8")
    page = site.open_shell("direct-touch")

    for owner, member in re.findall(r"\b(Kit|Sound)\.(\w+)", reference):
        assert page.evaluate(f"'{member}' in {owner}"), member
    for name in re.findall(r"(?<![-\w])kit-\w+", reference):
        assert f".{name}" in css


def test_dpad_keys_and_swipes_each_steer_once_and_only_during_play(site):
    page = site.open_shell("directional-movement", RECORD_DIRECTIONS)
    site.press("down")
    site.press("Start")

    site.press("up")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("s")
    site.swipe(60, 5)
    page.get_by_label("up").press("Enter")

    assert page.evaluate("seen") == ["up", "left", "down", "right", "up"]


def test_a_direction_is_held_until_released_or_the_window_loses_focus(site):
    page = site.open_shell("directional-movement")
    site.press("Start")

    page.keyboard.down("d")
    page.clock.run_for(200)
    assert page.evaluate("Kit.held.right")
    page.evaluate("dispatchEvent(new Event('blur'))")
    assert not page.evaluate("Kit.held.right")

    site.press("left")
    page.clock.run_for(20)
    assert page.evaluate("Kit.held.left"), "a quick tap lasts long enough for a frame to see it"
    page.clock.run_for(100)
    assert not page.evaluate("Kit.held.left")


def test_only_buttons_the_page_asked_for_have_listeners(site):
    page = site.open_shell(
        "hybrid-controls",
        script="let shots = 0; for (const _ of [1, 2]) Kit.onAction('fire', () => shots++);",
        body='<button data-action="fire" data-key="Space">Fire</button>'
        '<button data-action="dead" id="dead">Dead</button>',
    )
    assert listeners(page, "document.getElementById('dead')") == []
    for everywhere in ["window", "document", "document.body"]:
        kinds = listeners(page, everywhere)
        assert not any(re.match("click|pointer|touch|mouse", kind) for kind in kinds)

    site.press("Start")
    site.press("Fire")
    page.keyboard.press("Space")
    assert page.evaluate("shots") == 2


def test_helpers_forgive_a_page_that_lacks_their_elements(site):
    page = site.open_shell("form-based")
    page.evaluate("""() => {
        Kit.onDirection(); Kit.onAction("fire"); Kit.onStart(); Kit.onTap(() => {});
        Kit.showOverlay("Over"); Kit.pause(); Kit.text("nowhere", 1); Kit.story();
        Kit.canvas(100, 100).fillRect(0, 0, 1, 1); Kit.point({}); Kit.loop();
    }""")
    page.keyboard.press("ArrowUp")
    page.clock.run_for(50)

    assert page.evaluate("Kit.playing")


def test_the_canvas_is_sharp_and_taps_arrive_in_its_own_units(site):
    site.page.add_init_script("window.devicePixelRatio = 2")
    page = site.open_shell(
        "directional-movement", "Kit.canvas(100, 50); Kit.onTap((x, y) => window.tapped = [x, y]);"
    )
    site.press("Start")
    canvas = page.locator("canvas")
    box = canvas.bounding_box()
    canvas.tap(position={"x": box["width"] * 0.25, "y": box["height"] * 0.8})

    assert box["width"] / box["height"] == pytest.approx(2, abs=0.01)
    assert canvas.evaluate("canvas => canvas.width") >= 2 * box["width"]
    assert page.evaluate("tapped") == pytest.approx([25, 40], abs=1)


def test_the_loop_neither_leaps_nor_runs_on_in_a_hidden_tab(site):
    page = site.open_shell("directional-movement", "let time = 0; Kit.loop((dt) => time += dt);")
    site.press("Start")
    page.clock.fast_forward(60_000)
    assert 0 < page.evaluate("time") <= 0.05

    page.evaluate("""() => {
        Object.defineProperty(document, "hidden", { value: true });
        document.dispatchEvent(new Event("visibilitychange"));
        time = 0;
    }""")
    page.clock.run_for(200)
    assert page.evaluate("time") == 0
    site.press("Resume")
    page.clock.run_for(200)
    assert page.evaluate("time") > 0


def test_saved_values_belong_to_one_page_and_keep_their_shape(site):
    page = site.open_shell("form-based")
    page.evaluate("Kit.save('best', 12)")
    page.reload()
    assert page.evaluate("[Kit.load('best', 0), Kit.load('best', [])]") == [12, []]

    site.open("src/snake.html")
    assert page.evaluate("Kit.load('best', 0)") == 0


def test_pages_carry_on_without_storage_or_audio(site):
    site.page.add_init_script("""
        Object.defineProperty(window, "localStorage", { get() { throw new Error("blocked"); } });
        window.AudioContext = undefined;
    """)
    page = site.open_shell("direct-touch")
    site.press("Start")
    page.evaluate("Sound.play('win'); Kit.save('best', 3)")
    site.press("Sound")

    assert page.evaluate("[Kit.load('best', 0), Sound.muted]") == [3, True]


def test_sound_plays_until_muted_and_the_mute_follows_the_visitor(site):
    site.page.add_init_script("window.notes = 0; OscillatorNode.prototype.stop = () => notes++")
    page = site.open_shell("direct-touch")
    site.press("Start")
    page.evaluate("Sound.play('constructor'); Sound.tone(NaN); Sound.tone(440)")
    assert page.evaluate("notes") == 2

    site.press("Sound")
    site.open("src/snake.html")
    site.press("Start")
    expect(page.get_by_label("Sound")).to_have_attribute("aria-pressed", "false")
    assert page.evaluate("notes") == 0


def test_chapters_appear_on_scroll_however_tall_and_progress_fills(site):
    page = site.open_shell("story", body=CHAPTERS)
    tall = page.locator("#tall")
    expect(tall).to_have_css("opacity", "0")

    page.evaluate("scrollTo(0, 1500)")
    expect(tall).not_to_have_class(re.compile("kit-unread"))
    page.evaluate("scrollTo(0, 99999)")
    expect(page.locator(".kit-progress")).to_have_css("--progress", "1")


def test_chapters_are_never_hidden_from_those_who_want_less_motion(site):
    site.page.emulate_media(reduced_motion="reduce")
    page = site.open_shell("story", body=CHAPTERS)

    expect(page.locator("#tall")).to_have_css("opacity", "1")


def test_a_story_is_read_a_paragraph_at_a_time_in_its_language(site):
    page = site.open_shell("story", FAKE_VOICE, CHAPTERS)
    site.press("Read aloud")
    page.evaluate("spoken[0].onend(); spoken[1].onend()")
    site.press("Stop reading")
    page.evaluate("spoken[2].onend()")

    said = page.evaluate("spoken.map(({ text, lang }) => [text, lang])")
    assert said == [["A Page", "en"], ["One.", "en"], ["Deux.", "fr"]]


def test_read_aloud_owns_up_when_it_has_no_voice(site):
    page = site.open_shell("story", FAKE_VOICE, CHAPTERS)
    site.press("Read aloud")
    page.clock.run_for(6000)
    expect(page.get_by_role("status")).to_contain_text("no voice")

    page.add_init_script("delete window.speechSynthesis")
    site.open_shell("story", body=CHAPTERS)
    expect(page.locator("[data-read-aloud]")).to_be_hidden()
