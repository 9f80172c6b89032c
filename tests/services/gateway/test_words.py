import pytest

from services.gateway.words import FREE, RETRY, STOP

STOPS = """stop|Stop!|ok cancel it please|oops cancel that|nvm|never mind|actually, don't
no wait dont, leave it green|don't do that|forget it|sorry, I changed my mind|stop stop stop
wait no, cancel lol|no dont"""
OTHERS = """don't stop|dont cancel it|don't publish yet|stop the music|add a cancel button|no|wait
nvm, make it blue|don't leave it green|leave it green|forget the timer|make it stop"""


def cases(text):
    return text.replace("\n", "|").split("|")


def test_a_change_of_mind_is_a_stop_unless_it_asks_for_something():
    assert [text for text in cases(STOPS) if not STOP.fullmatch(text)] == []
    assert [text for text in cases(OTHERS) if STOP.fullmatch(text)] == []


@pytest.mark.parametrize(
    ("words", "bare", "with_more"),
    [(RETRY, "ok, try that again please", "try again in blue"), (FREE, "Undo it!", "undo the sky")],
)
def test_only_the_bare_words_stand_for_a_button(words, bare, with_more):
    assert words.fullmatch(bare) and not words.fullmatch(with_more)
