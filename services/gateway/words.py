"""The few words that mean the same as a button, wherever they are typed."""

import re

_FILLER = (
    "ok|okay|no+|nah|wait|please|pls|oo+ps|whoops|oh|ah|hm+|ugh|sorry|my bad|actually|hold on|just"
    "|lol|man"
)
_THAT = r"(?: (?:it|that|this)(?: one)?)?"
# These mean it whatever was said last.
_HALT = "stop|cancel|abort"
_CHANGE_OF_MIND = (
    rf"(?:{_HALT}|never ?mind|nvm){_THAT}"
    # Not "don't stop".
    rf"|don['\u2019]?t(?: (?:do|bother){_THAT}|(?!\s+\w))"
    r"|(?:forget(?: about)?|scratch) (?:it|that)|(?:i )?changed my mind"
)
# "No wait don't, leave it green" asks for nothing new.
_AS_IT_IS = r"(?:leave|keep) (?:it|that|him|her|them)(?: (?:as|how|like) it (?:is|was)| \w+)?"


def _said(words: str) -> re.Pattern[str]:
    """The words, with nothing but filler around them."""
    return re.compile(
        rf"\W*+(?:(?:{_FILLER})\W++){{0,6}}(?:{words})(?:\W++(?:please|pls))?\W*+", re.IGNORECASE
    )


STOP = _said(rf"(?:{_CHANGE_OF_MIND})(?:\W++(?:{_CHANGE_OF_MIND}|{_AS_IT_IS}|{_FILLER})){{0,6}}")
HALT = re.compile(rf"\b(?:{_HALT})\b", re.IGNORECASE)
RETRY = _said(rf"(?:retry|try (?:it |that )?again){_THAT}")
# The workers carry these out with no model, so no spending cap stands in their way.
FREE = _said(rf"(?:undo|publish|discard){_THAT}|bring (?:it|that) back")
