"""`routing.jsonl` is model-labelled."""

import json
from pathlib import Path

import pytest

from services.router.patterns import asks_to_undo, guess, wants_to_hold

CASES = [
    json.loads(line)
    for line in Path(__file__).with_name("routing.jsonl").read_text("utf-8").splitlines()
]
CHANGING = {"create", "edit", "fix", "research", "git"}
EDITED = "edited src/snake.html"
DRAFT = "holds a draft of src/snake.html"


def test_the_patterns_meet_their_targets():
    guesses = [(guess(case["text"], case.get("previous")), case) for case in CASES]
    right = [found.intent == case["intent"] for found, case in guesses]
    sure = [found.intent == case["intent"] for found, case in guesses if found.sure]
    assert len(sure) >= 0.55 * len(CASES)
    assert sum(sure) >= 0.98 * len(sure)
    assert sum(right) >= 0.85 * len(CASES)
    assert [
        case
        for found, case in guesses
        if found.sure and found.intent in CHANGING and not case["mutates"]
    ] == []


@pytest.mark.parametrize(
    "text",
    [
        "make a snake game",
        "Hey Doc, could you please build me a tiny tip calculator?",
        "whip up a page about my cat’s birthday",
        "CREATE A WEBSITE FOR OUR BAND",
    ],
)
def test_a_plain_request_for_a_page_needs_no_model(text):
    assert guess(text) == ("create", True)


@pytest.mark.parametrize(
    "text",
    [
        "make a game plan for my date",
        "make a joke about my game",
        "make a high score page for the snake game",
        "make a timer for it",
        "how do i make a game",
        "don't make a page",
        "make a game with me, step by step",
        "make a page about owls, jk",
        "the bot can make a game",
    ],
)
def test_a_doubtful_request_is_not_taken_for_one(text):
    assert guess(text) != ("create", True)


@pytest.mark.parametrize(
    "text",
    [
        "snake pls",
        "make snake",
        "tower defense game pls",
        "write a short noir story",
        "i need a tip calculator page that splits the bill",
    ],
)
def test_a_terse_request_is_guessed_to_be_for_a_page(text):
    assert guess(text).intent == "create"


@pytest.mark.parametrize("previous", [None, EDITED, DRAFT])
@pytest.mark.parametrize(
    "text",
    [
        "don't change anything",
        "please do not delete snake.html",
        "what would happen if you deleted snake.html",
        "would you change the title in snake.html?",
        "can you make games?",
        "can you edit snake.html or only read it",
        "my friend said make a snake game",
        '"make the buttons bigger" is all I ever say',
        "> make a snake game",
        "make it make sense",
        "fix your attitude",
        "push through it",
        "change of plans, pizza tonight",
        "add some salt to the pasta",
        "put the lakers game on",
        "set a timer for 10 minutes",
        "give snake.html a look",
        "double check snake.html",
        "snake.html doesn't crash anymore",
        "nothing changed in my life",
        "my oven didn't work",
        "I broke the high score",
        "nice fix",
        "change looks good on snake.html",
        "research is hard without sources",
        "I need a game to play tonight",
        "delete snake.html? no way",
        "how do I undo that",
        "git status",
        "no changes please",
        "no cambies nada en snake.html",
        "ändere nichts an snake.html",
    ],
)
def test_a_message_that_asks_for_no_change_is_never_surely_one(text, previous):
    found = guess(text, previous)
    assert not (found.sure and found.intent in CHANGING)


@pytest.mark.parametrize(
    ("text", "previous", "intent"),
    [
        ("heyyy doc!", None, "chat"),
        ("thanks so much!", EDITED, "chat"),
        ("thanks", DRAFT, "chat"),
        ("", None, "chat"),
        ("chnage the heading in snake.html to “Don’t Panic”", None, "edit"),
        ("in snake.html, rename Score to Points", None, "edit"),
        ("change the title in snake.html to X, but don't publish yet", None, "edit"),
        ("make pong.html follow snake.html's design", None, "edit"),
        ("make the pong game match the snake game's design", None, "edit"),
        ("make it blue", "told about src/snake.html", "edit"),
        ("slower pls", EDITED, "edit"),
        ("make a snake game, but let me see it first", None, "create"),
        ("no changes were made", EDITED, "fix"),
        ("still the same", EDITED, "fix"),
        ("you didn't change anything", EDITED, "fix"),
        ("it still doesn't work", EDITED, "fix"),
        ("fix it", EDITED, "fix"),
        ("undo that", "deleted src/snake.html", "git"),
        ("publish it", DRAFT, "git"),
        ("ship it", DRAFT, "git"),
        ("yes", DRAFT, "git"),
        ("go ahead", DRAFT, "git"),
        ("yes please", DRAFT, "git"),
        ("discard it", DRAFT, "git"),
        ("looks good, ship it", DRAFT, "git"),
        ("no, discard it", DRAFT, "git"),
    ],
)
def test_plain_wording_needs_no_model(text, previous, intent):
    assert guess(text, previous) == (intent, True)


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("git status", "git"),
        ("make pong follow snake's design", "edit"),
        ("make snake faster", "edit"),
    ],
)
def test_looser_wording_is_only_a_guess(text, intent):
    assert guess(text) == (intent, False)


@pytest.mark.parametrize(
    "text",
    [
        "looks great",
        "yeah that's nice",
        "ok",
        "no",
        "publish it?",
        "don't publish it",
        "yes but make it red",
        "yes, but don't publish yet",
    ],
)
def test_only_a_clear_answer_settles_a_draft(text):
    assert guess(text, DRAFT) != ("git", True)


def test_yes_publishes_nothing_when_no_draft_waits():
    assert guess("yes", EDITED).intent == "chat"


@pytest.mark.parametrize(
    "text",
    [
        "don't publish yet",
        "make it red but do not push it",
        "let me see it first",
        "keep it as a draft",
        "show me before you publish",
        "noch nicht veröffentlichen",
        "no lo publiques todavía",
        "ne le publie pas encore",
    ],
)
def test_a_change_can_be_held_back(text):
    assert wants_to_hold(text)


@pytest.mark.parametrize(
    "text",
    [
        "publish it",
        "make a fantasy draft page",
        "don't push the button down",
        'change the title to "Don\'t publish yet"',
        "add a preview of the next piece",
    ],
)
def test_other_talk_of_drafts_and_publishing_holds_nothing(text):
    assert not wants_to_hold(text)


@pytest.mark.parametrize(
    "text", ["undo", "Undo that!", "can you revert that please?", "mach das rückgängig", "deshazlo"]
)
def test_a_bare_undo_is_recognised(text):
    assert asks_to_undo(text)


@pytest.mark.parametrize(
    "text",
    [
        "don't undo that",
        "undo?",
        "how do I undo that",
        "add an undo button",
        "undo that and make it red",
        "revert maze.html to monday",
        '"undo"',
        "",
    ],
)
def test_anything_more_or_less_is_no_bare_undo(text):
    assert not asks_to_undo(text)


@pytest.mark.parametrize(
    "piece",
    [
        "a",
        "ha",
        "hi ",
        "hi, ",
        "make a ",
        "the big ",
        "' ",
        '"',
        "x.",
        "<@",
        "``` ",
        "not ",
        "fix it. ",
        "é ",
    ],
)
def test_the_longest_message_gets_a_guess(piece):
    text = (piece * 20_000)[:19_998] + " z"
    assert guess(text, DRAFT) != ("git", True)
