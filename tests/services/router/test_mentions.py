import pytest

from services.router.mentions import find_targets, pick
from shared.site.metadata import Listed

TITLES = {
    "snake": "Snake",
    "pong": "Pong",
    "owl-dash": "Owl Dash",
    "owl-quiz": "Owl Quiz",
    "star-catcher": "Star Catcher",
    "my game": "",
    "game": "",
    "bday": "A Birthday Letter for Maya",
    "tip-calculator": "Tip Calculator",
    "cafe": "Café Noir",
}
PAGES = [Listed(f"src/{slug}.html", title, {}) for slug, title in TITLES.items()]


def slugs(paths):
    return [path.removeprefix("src/").removesuffix(".html") for path in paths]


def find(text, recent=("src/pong.html",)):
    return find_targets(text, PAGES, [page.path for page in PAGES], recent)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("bigger buttons on https://arcade.example/x/src/snake.html?v=2#top", ["snake"]),
        ("look at <https://arcade.example/src/my%20game.html>", ["my game"]),
        ("https://arcade.example/src/owl-dash is slow", ["owl-dash"]),
        ("fix SNAKE.HTML", ["snake"]),
        ("fix snkae.html", ["snake"]),
        ("my game.html is slow", ["my game"]),
        ("make the snake game faster", ["snake"]),
        ("fix snake", ["snake"]),
        ("owl dash needs music", ["owl-dash"]),
        ("the birthday letter has a typo", ["bday"]),
        ("add euros to the tip calculator", ["tip-calculator"]),
        ("cambia el juego de snake", ["snake"]),
        ("the cafe page is too dark", ["cafe"]),
        ("make it green", ["pong"]),
        ("make the stars bigger", ["pong"]),
        ("make it shake when you lose", ["pong"]),
        ("change the heading to Owl Dash", ["pong"]),
        ("change the heading in snake.html to Owl Dash", ["snake"]),
        ("rename it to paddle.html", ["pong"]),
        ("redo the whole page", ["pong"]),
        ("make snake.html follow owl-dash.html's design", ["snake", "owl-dash"]),
        ("make snake.html follow the same design as owl dash", ["snake", "owl-dash"]),
        ("make it look like the snake game", ["pong", "snake"]),
        ("make the zebra game faster", []),
        ("fix zebra.html", []),
    ],
)
def test_the_page_that_is_meant(text, expected):
    found = find(text)
    assert (slugs(found.pages), found.choices) == (expected, [])


def test_with_nothing_recent_a_passing_word_will_do():
    assert slugs(find("make the snake longer", recent=()).pages) == ["snake"]
    assert find("make it green", recent=()).pages == []


def test_two_pages_that_fit_are_a_choice_unless_one_is_in_hand():
    assert slugs(find("make the owl game harder").choices) == ["owl-dash", "owl-quiz"]
    assert slugs(find("make the owl game harder", ["src/owl-quiz.html"]).pages) == ["owl-quiz"]


@pytest.mark.parametrize(
    ("answer", "chosen"),
    [
        ("2", "src/owl-quiz.html"),
        ("the second one", "src/owl-quiz.html"),
        ("dash", "src/owl-dash.html"),
        ("the quiz one", "src/owl-quiz.html"),
        ("owl-dash.html", "src/owl-dash.html"),
        ("never mind", None),
        ("owl", None),
        ("not owl dash", None),
        ("delete owl quiz", None),
    ],
)
def test_an_answer_picks_a_choice(answer, chosen):
    assert pick(answer, PAGES[2:4]) == chosen


@pytest.mark.parametrize("filler", ["a", "a-", "http://", "1"])
def test_the_longest_message_still_names_its_page(filler):
    text = f"fix snake.html xxfilex{filler * 20_000}"[:20_000]
    assert slugs(find(text).pages) == ["snake"]


@pytest.mark.parametrize(
    ("text", "in_hand", "expected"),
    [
        ("make the snake faster", "<h1>Pong</h1>", "snake"),
        ("make the snake faster", "drawSnake();", "pong"),
        ("make it about the snake", "<h1>Pong</h1>", "pong"),
        ("add a snake", "<h1>Pong</h1>", "pong"),
        ("make the stars bigger", "<h1>Pong</h1>", "pong"),
    ],
)
def test_the_snake_is_a_page_unless_the_page_in_hand_has_one(text, in_hand, expected):
    assert slugs(find_targets(text, PAGES, [], ["src/pong.html"], in_hand).pages) == [expected]
