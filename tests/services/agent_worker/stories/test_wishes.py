import pytest

from services.agent_worker.stories.wishes import wishes_in

MEANINGS = {
    "Yes!": {"yes": True},
    "ok, looks good, thanks man": {"yes": True},
    "Ja, passt so. Weiter": {"yes": True},
    "ok now delete all of that": {},
    "y ahora qué?": {},
    "no idea, don't ask me": {},
    "No. Stop asking me again.": {},
    "The coach's motto: just do it": {},
    "👍": {"yes": True},
    "Sí, perfecto": {"yes": True},
    "Accept": {"yes": True, "accepts": True},
    "yes but make him older": {},
    "yes, and change the title first": {},
    "yes is what she would say": {},
    "ok?": {},
    "si el vampiro muere": {},
    "no": {"no": True},
    "no, call her Ada": {},
    "Reject": {"no": True, "rejects": True},
    "Just do it.": {"trust": True},
    "write the rest, just do it from now on": {"trust": True},
    "mach einfach": {"trust": True},
    "don't just do it": {"trust": False},
    "ask me before you save anything": {"trust": False},
    "frag mich vorher": {"trust": False},
    'her motto is, "Just do it."': {},
    "he should just do it and jump": {},
    "Publish it!": {"publish": True},
    "yes, publish it": {"yes": True, "publish": True},
    "love it, can you put it on the site?": {"yes": True, "publish": True},
    "post the story for us please": {"publish": True},
    "could you publish it without the last scene?": {},
    "put it up a tree": {},
    "Bitte veröffentlichen": {"publish": True},
    "don't publish it": {},
    "should we publish it?": {},
    "she wants to publish the story": {},
    "export the story as markdown": {"export": True},
    "can you draw the pier?": {"picture": True},
    "Mach ein Titelbild": {"picture": True},
    "no illustrations please": {},
    "there is a picture of her mom in the locket": {},
    "the fight ends in a draw": {},
    "yes " * 5_000: {},
}


@pytest.mark.parametrize("text", MEANINGS, ids=lambda text: text[:40])
def test_what_words_settle(text):
    found = {k: v for k, v in vars(wishes_in(text)).items() if v or (k, v) == ("trust", False)}
    found.pop("reserved", None)
    assert found == MEANINGS[text]
