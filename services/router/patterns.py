"""Tell a request for a new page from small talk without a model, where the wording allows it."""

import re
import unicodedata
from typing import NamedTuple

from shared.jobs.model import Intent


class Guess(NamedTuple):
    intent: Intent
    sure: bool


_NAME = r"(?:doc|sportello|bot|man|dude|buddy|there|everyone|all|y'?all)"
_GREETING = (
    r"(?:h+e+y+a*|h+i+|hiya|hel+o+|yo+|howdy|sup|hola|hallo|(?:good )?(?:morning|evening|night)"
    r"|what'?s up|how are (?:you|u)(?: doing)?|how'?s it going|who are (?:you|u))"
)
_PLEASANTRY = (
    r"(?:thanks?(?: you)?(?: so much| a lot)?|thx|ty|cheers|gracias|danke|lol|lmao|(?:ha){2,}h?"
    r"|nice|cool|great|awesome|ok(?:ay)?|bye|see (?:ya|you))"
)
_SMALL_TALK = re.compile(rf"(?:(?:{_GREETING}|{_PLEASANTRY}|{_NAME})\b\W*){{1,6}}")

_LEAD_IN = re.compile(
    rf"(?:(?:{_GREETING}|{_PLEASANTRY}|{_NAME}|please|pls|plz|now|so|just|let'?s"
    r"|(?:can|could|would|will) (?:you|u)|i(?: want| need|'?d like| would like) (?:you|u) to)"
    r"\b\W*){0,8}"
)
_MAKE = r"(?:make|build|create|generate|code|develop|design|whip up|put together)"
_WISH = (
    r"(?:write|tell|give|gimme|publish|do|i (?:want|need|would like)|i'?d like|we need|how about"
    r"|(?:can|could|may) (?:i|we) (?:get|have))"
)
_A = r"(?:an?|another|one more|a new)"
_PAGE = (
    r"(?:game|(?:web ?)?page|(?:web ?)?site|app|calculator|timer|tracker|converter|generator"
    r"|simulator|clicker|platformer|shooter|infographic|visuali[sz]ation|dashboard|clone)"
)
_JOINER = (
    r"(?:about|for|with|w|where|that|which|in|on|of|to|from|like|called|named|using|based|but"
    r"|and|featuring|showing|listing|comparing|please|pls)"
)
# The page has to be what is made: "a snake game", not "a game plan" or "a joke about my game".
_NEW_PAGE = re.compile(
    rf"{_MAKE} (?:me |us )?{_A} (?:(?!{_JOINER} )[\w'/&-]+,? ){{0,5}}{_PAGE}"
    rf"(?:$|\s*[^\w\s'-]|\s+{_JOINER}\b)"
)
_EXISTING_PAGE = re.compile(
    rf"\.html\b|https?://|\b(?:the|that|this|my|our|your) (?:[\w-]+ ){{0,3}}{_PAGE}\b"
    r"|\b(?:to|in|on|for|into) (?:it|that|this)\b"
)
_SECOND_THOUGHTS = re.compile(
    r"\b(?:don'?t|do not|not (?:yet|now)|never ?mind|jk|kidding|someday|later|if i"
    r"|with me|step by step|teach me)\b|\S together\b(?<!put together)"
)
_NOT_AN_IDEA = r"(?:the|that|this|my|your|our|i|it|is|good|love|what|which|no|any)"
_MAYBE_NEW = re.compile(
    rf"{_MAKE} (?!(?:me |us )?(?:it|that|this|the|them|sure|my|your|everything)\b)"
    rf"|{_WISH} (?:me |us )?{_A} .*\b(?:{_PAGE}|story|tale|tool|letter|chart|defen[cs]e|match)\b"
    rf"|(?:{_A} )?(?:(?!{_NOT_AN_IDEA} )[\w-]+,? ){{1,4}}"
    rf"(?:{_PAGE}\W*$|(?:please|pls|plz)\W*$)"
    rf"|{_A} (?:[\w-]+ ){{0,4}}{_PAGE} {_JOINER}\b"
)
_COMPLAINT = re.compile(r"\b(?:fix|broken|(?:doesn'?t|didn'?t|isn'?t|not) work(?:ing)?)\b")
_CHANGE = re.compile(r"(?:change|edit|update|rename|remove|delete|add|make|replace|move)\b")


def wants_to_hold(text: str) -> bool:
    return "don't publish" in text.casefold()


def asks_to_undo(text: str) -> bool:
    return text.casefold().strip(" .!") in ("undo", "undo that", "revert that")


def guess(text: str, previous: str | None = None) -> Guess:
    words = " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())
    if not any(map(str.isalnum, words)) or _SMALL_TALK.fullmatch(words):
        return Guess(Intent.CHAT, sure=True)

    lead_in = _LEAD_IN.match(words)
    request = words[lead_in.end() if lead_in else 0 :].lstrip("\"'“`*")
    existing = _EXISTING_PAGE.search(request)
    if _NEW_PAGE.match(request):
        return Guess(Intent.CREATE, sure=not existing and not _SECOND_THOUGHTS.search(request))
    if _MAYBE_NEW.match(request) and not existing:
        return Guess(Intent.CREATE, sure=False)
    if _COMPLAINT.search(request):
        return Guess(Intent.FIX, sure=False)
    if _CHANGE.match(request):
        return Guess(Intent.EDIT, sure=False)
    return Guess(Intent.CHAT, sure=False)
