"""The stock pages, played as a visitor would play them."""

from collections import defaultdict

import pytest
from playwright.sync_api import expect

GAMES = ["snake", "memory-match", "tower-defence"]
PAGES = [*GAMES, "tip-calculator", "noir-story"]
FOREIGN_THEME = """
body { display: flex; padding: 80px 30px; background: white; font: 22px serif; }
main, header, section { margin: 30px; padding: 30px; }
h1, h2, p { margin: 40px; font-size: 3em; }
button { display: block; width: 100%; margin: 12px; padding: 20px 40px; }
canvas { margin: 20px; border: 6px solid; }
.home-link { position: fixed; top: 20px; left: 20px; padding: 20px; }
"""
MISFITS = """(oneScreen) => {
    const { scrollWidth, scrollHeight } = document.documentElement;
    const { width, height } = visualViewport;
    const misfits = [...document.querySelectorAll("a, button, input, select, canvas")]
        .filter((control) => {
            const box = (control.closest("label") ?? control).getBoundingClientRect();
            return Math.min(box.width, box.height) < 44 || box.left < 0 || box.right > width
                || (oneScreen && box.bottom > height);
        })
        .map((control) => control.outerHTML);
    if (visualViewport.scale !== 1 || scrollWidth > width) misfits.push("scrolls sideways");
    if (oneScreen && scrollHeight > height) misfits.push("scrolls down");
    return misfits;
}"""


def start(site, name):
    page = site.open(f"src/{name}.html")
    site.press("Start")
    return page


def heading(page):
    return page.locator(".kit-overlay:visible h2")


@pytest.mark.parametrize("theme", [None, "", FOREIGN_THEME], ids=["own", "empty", "foreign"])
def test_pages_fit_the_screen_whatever_the_theme(site, theme):
    if theme is not None:
        site.write("page-theme.css", theme)
    for name in PAGES:
        page = site.open(f"src/{name}.html")
        for width, height in [(390, 844), (360, 640), (844, 390)]:
            page.set_viewport_size({"width": width, "height": height})
            assert page.evaluate(MISFITS, name in GAMES) == [], (name, width)
        expect(page.locator("body")).to_have_css("background-color", "rgb(10, 10, 10)")
        if name in GAMES:
            expect(page.locator("main")).to_have_css("touch-action", "manipulation")


class TestSnake:
    def test_it_waits_then_eats_crashes_and_restarts_with_its_best_score(self, site):
        page = start(site, "snake")
        page.clock.run_for(500)
        assert page.evaluate("snake[0]") == {"x": 7, "y": 4}

        page.evaluate("Math.random = () => 0.99")
        site.press("right")
        page.clock.run_for(2600)
        expect(heading(page)).to_have_text("Game over")
        expect(page.locator("#score")).to_have_text("1")

        site.press("Play again")
        expect(page.locator("#score")).to_have_text("0")
        page.reload()
        expect(page.locator("#best")).to_have_text("1")

    def test_reversing_is_ignored_but_two_quick_turns_make_a_u_turn(self, site):
        page = start(site, "snake")
        site.press("left")
        page.clock.run_for(100)
        assert page.evaluate("snake[0]") == {"x": 8, "y": 4}

        site.swipe(0, -60)
        site.press("left")
        page.clock.run_for(400)
        assert page.evaluate("snake.slice(0, 2)") == [{"x": 7, "y": 3}, {"x": 8, "y": 3}]

    def test_a_pause_holds_until_the_player_steers_again(self, site):
        page = start(site, "snake")
        site.press("down")
        page.clock.run_for(100)
        site.press("Pause")
        expect(heading(page)).to_have_text("Paused")
        site.press("Resume")
        page.clock.run_for(400)

        assert page.evaluate("snake[0]") == {"x": 7, "y": 5}

    def test_running_into_itself_ends_the_game(self, site):
        page = start(site, "snake")
        page.keyboard.press("ArrowDown")
        page.clock.run_for(100)
        page.keyboard.press("ArrowLeft")
        page.keyboard.press("ArrowUp")
        page.clock.run_for(2000)

        expect(heading(page)).to_have_text("Game over")
        assert page.evaluate("snake[0]") == {"x": 6, "y": 5}

    def test_a_perfect_player_speeds_up_fills_the_board_and_wins(self, site):
        page = start(site, "snake")
        # Snakes along the rows and returns up the first column, which visits every cell.
        page.evaluate("""() => {
            while (Kit.playing) {
                const { x, y } = snake[0];
                if (x === 0) y === 0 ? steer(1, 0) : steer(0, -1);
                else if (y % 2 === 0) x === COLS - 1 ? steer(0, 1) : steer(1, 0);
                else x === 1 && y < ROWS - 1 ? steer(0, 1) : steer(-1, 0);
                update(0.05);
            }
        }""")
        page.clock.run_for(20)

        expect(heading(page)).to_have_text("You win")
        expect(page.locator("#speed")).to_have_text("10")
        assert page.evaluate("snake.length === COLS * ROWS")


def test_memory_match_is_won_by_remembering_the_first_look(site):
    site.page.emulate_media(reduced_motion="reduce")
    page = start(site, "memory-match")
    cards = page.locator(".match-card")
    places = defaultdict(list)
    for card in cards.all():
        box = card.bounding_box()
        clue = card.get_attribute("aria-label").split(": ")[1]
        places[clue].append((box["x"] + 20, box["y"] + 20))
    pairs = list(places.values())
    face_down = page.get_by_label("face down")
    page.clock.run_for(3000)
    expect(face_down).to_have_count(20)

    for place in [pairs[0][0], pairs[0][0], pairs[1][0]]:
        page.touchscreen.tap(*place)
    expect(face_down).to_have_count(18)
    page.clock.run_for(1000)
    expect(face_down).to_have_count(20)

    for pair in pairs:
        for place in pair:
            page.touchscreen.tap(*place)
    page.clock.run_for(1000)
    expect(heading(page)).to_have_text("Case closed")
    expect(page.locator("#best")).to_have_text("11")
    site.press("Play again")
    expect(page.locator("#moves")).to_have_text("0")


class TestTowerDefence:
    def test_towers_are_built_upgraded_and_sold_by_buttons_or_taps(self, site):
        page = start(site, "tower-defence")

        def act(name):
            page.locator(f"[data-action={name}]").tap()
            return page.evaluate("cash")

        site.press("right")
        assert act("build") == 100
        expect(page.get_by_role("status")).to_contain_text("road")
        site.press("left")
        assert [act(name) for name in ["build", "upgrade", "upgrade", "sell"]] == [60, 10, 10, 73]

        for _ in range(2):
            page.locator("canvas").tap(position={"x": 20, "y": 20})
        page.clock.run_for(20)
        expect(page.locator("#cash")).to_have_text("$33")

        page.evaluate("while (!countdown) update(0.05)")
        before = page.evaluate("cash")
        assert act("wave") > before
        assert page.evaluate("[wave, lives]") == [2, 10]

    def test_start_is_in_view_where_the_instructions_do_not_fit(self, site):
        page = site.open("src/tower-defence.html")
        for width, height in ((568, 320), (320, 460)):
            page.set_viewport_size({"width": width, "height": height})
            expect(page.get_by_role("button", name="Start")).to_be_in_viewport(ratio=0.99)

    def test_the_furthest_wave_is_the_best_result_until_a_win(self, site):
        page = start(site, "tower-defence")
        for wave in (7, 2):
            page.evaluate(f"wave = {wave}; finish(false)")
            expect(page.locator(".kit-overlay")).to_contain_text("wave 7 of 10")
        page.reload()
        expect(page.get_by_role("status")).to_contain_text("wave 7 of 10")

    def test_a_dimmed_button_has_the_contrast_that_wcag_asks_for(self, site):
        page = start(site, "tower-defence")
        page.clock.run_for(20)
        contrast = page.locator(".td-idle").first.evaluate("""(button) => {
            const style = getComputedStyle(button);
            const behind = getComputedStyle(document.body).backgroundColor;
            const rgb = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((n) => n / 255);
            const luminance = (colour) => rgb(colour)
                .map((c, i) => c * style.opacity + rgb(behind)[i] * (1 - style.opacity))
                .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4))
                .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0);
            return (luminance(style.color) + 0.05) / (luminance(style.backgroundColor) + 0.05);
        }""")
        assert contrast >= 4.5

    def test_doing_nothing_loses_and_upgraded_towers_on_the_bends_win(self, site):
        page = start(site, "tower-defence")
        page.evaluate("while (Kit.playing) update(1 / 30)")
        expect(heading(page)).to_have_text("Game over")

        site.press("Play again")
        page.evaluate("""() => {
            const bends = [[6, 3], [5, 5], [3, 6], [2, 7], [6, 2]];
            const plan = [...bends.slice(0, 3), ...bends.slice(0, 3), ...bends, [2, 5], [3, 2],
                          [2, 5], [3, 2], ...bends.slice(3), ...bends.slice(3)];
            while (Kit.playing) {
                const before = cash;
                if (plan.length) {
                    moveCursor(...plan[0]);
                    const cost = LEVELS[(selected()?.level ?? -1) + 1].cost;
                    if (cash >= cost) buildOrUpgrade();
                }
                if (cash < before) plan.shift();
                update(1 / 30);
            }
        }""")
        expect(heading(page)).to_have_text("You win")


class TestTipCalculator:
    def test_shares_add_up_to_the_cent_and_settings_are_remembered(self, site):
        page = site.open("src/tip-calculator.html")
        page.locator("#bill").fill("100")
        site.press("15%")
        site.press("One person more")
        expect(page.locator("#total-line")).to_have_text("$115.00")
        expect(page.locator("#shares")).to_have_text("1 pays $38.34, 2 pay $38.33")

        page.get_by_label("Round each share up").check()
        page.get_by_label("Currency").select_option("€")
        page.reload()
        page.locator("#bill").fill("100")
        expect(page.locator("#each")).to_have_text("€39.00")
        expect(page.locator("#tip-line")).to_have_text("€17.00")

    def test_amounts_are_read_as_people_write_them(self, site):
        page = site.open("src/tip-calculator.html")
        for typed, bill, tip in [
            ("12,50", "$12.50", "$2.25"),
            ("$ 12.5", "$12.50", "$2.25"),
            (".25", "$0.25", "$0.05"),
            ("1,234.56", "$1,234.56", "$222.22"),
            ("1.234,56", "$1,234.56", "$222.22"),
        ]:
            page.locator("#bill").fill(typed)
            assert page.locator("dd").all_text_contents()[:2] == [bill, tip]

    def test_nonsense_is_pointed_out_and_never_totalled(self, site):
        page = site.open("src/tip-calculator.html")
        for name, entries in {
            "bill": ["lunch", "-5", "1e9", "1.2.3", "9999999999"],
            "percent": ["lots", "101"],
            "people": ["0", "", "-1"],
        }.items():
            field = page.locator(f"#{name}")
            for typed in entries:
                field.fill(typed)
                assert field.get_attribute("aria-invalid") == "true"
                assert page.locator("#each").text_content() == "–"
            field.fill("2")


def test_a_story_ends_with_a_way_home(site):
    for page in (lambda: site.open("src/noir-story.html"), lambda: site.open_shell("story")):
        last = page().locator("main > :last-child a")
        expect(last).to_have_attribute("href", "../index.html")
        expect(last).to_be_visible()


def test_the_story_is_whole_without_its_scripts(site):
    site.write("page-kit.js", "window.Kit = { story() {} };")
    page = site.open("src/noir-story.html")

    assert page.locator(".kit-chapter").count() == 4
    for chapter in page.locator(".kit-chapter").all():
        expect(chapter).to_have_css("opacity", "1")
