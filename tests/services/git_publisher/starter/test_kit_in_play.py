"""The kit on fast screens, and under a player's hurried fingers."""

from collections import Counter
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from tests.support.pages import player_report

SCREEN = """
let due = [], time = 0;
requestAnimationFrame = (callback) => due.push(callback);
window.show = (hertz, seconds) => Array.from({ length: hertz * seconds }, () => {
  time += 1000 / hertz;
  const before = steps;
  // Safari gives whole milliseconds.
  for (const callback of due.splice(0)) callback(Math.round(time));
  return steps - before;
});
"""
COUNT = (
    "var steps = 0, seconds = 0, draws = 0;"
    "Kit.loop((dt) => { steps++; seconds += dt }, () => draws++);"
)
END_GUARD = "document.getAnimations().forEach((animation) => animation.finish())"


def test_the_loop_keeps_time_and_an_even_pace_on_any_screen(site):
    site.page.add_init_script(SCREEN)
    for hertz in (30, 59.9, 60, 90, 120, 144):
        page = site.open_shell("form-based", COUNT)
        steps = page.evaluate(f"show({hertz}, 20)")

        assert page.evaluate("[steps, seconds]") == pytest.approx([1200, 20], rel=0.005)
        assert page.evaluate("draws") <= 1206
        assert max(steps) == (2 if hertz == 30 else 1)
        stepping = [frame for frame, count in enumerate(steps) if count]
        gaps = Counter(b - a for a, b in pairwise(stepping))
        assert len(gaps) == (2 if hertz in (90, 144) else 1), hertz


def hopping(site):
    site.write("src/page.html", player_report("space-restarts.bad"))
    page = site.open("src/page.html")
    site.press("Start")
    return page


def test_space_plays_after_a_click_on_restart_and_presses_it_after_tab(site):
    page = hopping(site)
    page.click("#again")
    page.keyboard.press("Space")
    assert page.evaluate("[hops, games]") == [1, 2]

    page.get_by_role("button", name="Hop").focus()
    for key in ("Tab", "Space", "Space"):
        page.keyboard.press(key)
    assert page.evaluate("[hops, games]") == [1, 3]


@pytest.mark.parametrize("key", ["Space", "Enter"])
def test_a_key_held_or_mashed_leaves_the_result_up(site, key):
    page = hopping(site)
    page.context.new_cdp_session(page).send("Animation.setPlaybackRate", {"playbackRate": 0})
    page.keyboard.down(key)
    page.evaluate("Kit.showOverlay('Over')")
    page.keyboard.down(key)
    page.keyboard.up(key)
    page.keyboard.press(key)
    page.keyboard.down(key)
    page.evaluate(END_GUARD)
    page.keyboard.down(key)
    page.keyboard.up(key)
    expect(page.locator(".kit-overlay")).to_be_visible()

    page.keyboard.press(key)
    expect(page.locator(".kit-overlay")).to_be_hidden()


def test_a_finger_held_or_mashed_leaves_the_result_up(site):
    site.write("src/page.html", player_report("space-restarts.bad"))
    page = site.open("src/page.html")
    box = page.locator(".kit-overlay button").bounding_box()
    spot = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
    site.press("Start")
    session = page.context.new_cdp_session(page)
    session.send("Animation.setPlaybackRate", {"playbackRate": 0})

    session.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [spot]})
    page.evaluate(f"Kit.showOverlay('Over', 'Again?'); {END_GUARD}")
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page.locator(".kit-overlay")).to_be_visible()

    page.evaluate("Kit.hideOverlay(); Kit.showOverlay('Over', 'Again?')")
    page.touchscreen.tap(**spot)
    expect(page.locator(".kit-overlay")).to_be_visible()
    page.evaluate(END_GUARD)
    page.touchscreen.tap(**spot)
    expect(page.locator(".kit-overlay")).to_be_hidden()
