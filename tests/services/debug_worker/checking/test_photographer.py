import io

from PIL import Image

from services.pipeline_worker.stock_pages import STOCK
from tests.support.checking import PAGE, Site, button
from tests.support.pages import COUNTER, page


def look(checker, html):
    return checker.look(Site({PAGE: html}), PAGE)


def opened(view):
    return Image.open(io.BytesIO(view.jpeg))


def test_a_game_is_shown_before_and_after_its_start_and_on_a_desktop(checker):
    start = button("Start", "document.querySelector('h1').textContent = 'Playing'")
    before, after, desktop = look(checker, page(f"<h1>Ready</h1>{start}"))
    assert "Ready" in before.text and after.text == "Playing"
    assert [opened(v).width > opened(v).height for v in (before, after, desktop)] == [0, 0, 1]


def test_a_game_is_not_shown_paused(checker):
    # Random play presses its pause key.
    assert "Paused" not in look(checker, STOCK["snake"].html)[1].text


def test_a_long_page_is_shown_to_its_end_in_small_pictures(checker):
    body = '<h1>Top</h1><div style="height: 9000px"></div>'
    views = look(checker, page(f'{body}<p style="height: 800px; background: #f00">End</p>'))
    _, lower, _ = views
    red, green, _ = opened(lower).getpixel((opened(lower).width - 150, 300))
    assert red > 200 > green and "End" in views[0].text
    assert sum(opened(view).width * opened(view).height for view in views) < 1_300_000


def test_the_end_of_a_scenario_is_among_the_views(checker):
    views = checker.look(
        Site({PAGE: COUNTER}), PAGE, scenario="tap One more 17 times; Seen shows 17"
    )
    assert any("Seen: 17" in view.text for view in views)
