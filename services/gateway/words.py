"""The few words that mean the same as a button, wherever they are typed."""

import re

_WORDS = (
    r"\W*(?:(?:ok|okay|no|wait|please|pls)\W+)*(?:{})(?: (?:it|that|this))?(?: please| pls)?\W*"
)
STOP = re.compile(_WORDS.format("stop|cancel|abort|never ?mind"), re.IGNORECASE)
RETRY = re.compile(_WORDS.format("retry|try (?:it |that )?again"), re.IGNORECASE)
# The workers carry these out with no model, so no spending cap stands in their way.
FREE = re.compile(_WORDS.format("undo|publish|discard"), re.IGNORECASE)
