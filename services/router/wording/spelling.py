"""Reduce a message to plain words and clauses, so that the rules need to know one spelling."""

import re
import unicodedata
from collections.abc import Iterator

_SHORTHAND = {
    short: word
    for word, shorts in {
        "you": "u ya yu",
        "your": "ur",
        "are": "r",
        "please": "pls plz plis bitte porfa porfavor stp svp pfv",
        "thanks": "thx thnx thanx thks ty tysm tyvm",
        "with": "w",
        "what": "wat wut wht",
        "whats": "wats",
        "which": "wich",
        "the": "teh",
        "that": "dat taht",
        "give me": "gimme",
        "let me": "lemme",
        "want to": "wanna",
        "going to": "gonna",
        "can": "cn",
        "make": "mak mke maek",
        "add": "addd",
        "doesnt": "doesn dosnt dosent",
        "background": "bg",
        "button": "btn",
        "color": "colour",
        "colors": "colours",
        "right now": "rn",
        "tomorrow": "tmrw tmr",
        "something": "smth sth",
        "about": "abt",
        "through": "thru",
        "research": "reasearch",
        "homepage": "startseite frontpage",
        "never mind": "nvm nevermind",
    }.items()
    for short in shorts.split()
}
_KEY_WORDS = (
    "make build create generate design write change update remove delete rename replace edit fix "
    "debug repair broken working search research commit publish revert undo switch model teach "
    "explain please thanks page game story together button background title bigger smaller "
    "nothing still where show learn submit happy everyone"
)
# One slip away from a key word, and yet meant as they stand.
_REAL_WORDS = (
    "crate bild tech tanks thank broke mode sill were tile noting lean leer crete titel modell"
)


def _slips(word: str) -> Iterator[str]:
    """Swapped, doubled and dropped letters. A wrong letter too often spells another word."""
    for at in range(1, len(word)):
        yield word[:at] + word[at + 1 : at + 2] + word[at] + word[at + 2 :]
        yield word[:at] + word[at] + word[at:]
        if len(word) > 4:
            yield word[:at] + word[at + 1 :]


_SPELLING = {
    slip: word
    for word in _KEY_WORDS.split()
    for slip in _slips(word)
    if f" {slip} " not in f" {_REAL_WORDS} "
} | _SHORTHAND

_PUNCTUATION = str.maketrans("’‘´“”„«»–—", '\'\'\'""""",,')
_FILE = re.compile(r"\w\.(?:html?|css|js|json)\b|\bsrc/\w")
_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_QUOTED = re.compile(
    r"\"[^\"\n]{1,400}\"|`[^`\n]{1,400}`|(?<!\S)'[^'\n]{1,200}'(?!\w)|^>.*", re.MULTILINE
)
_MENTION = re.compile(r"<[@#:a][^<>\s]{1,60}>|(?<!\S)@\w+")
_TOKEN = re.compile(r"\w+|[.,;:!?\n]")
_DRAWN_OUT = re.compile(r"([a-z])\1{2,}")
_CLAUSE = re.compile(r"([^.,;:!?]+)([.,;:!? ]*)")


def normalise(text: str) -> str:
    """Return lower-case words and marks, one space apart, without accents or apostrophes.

    `_file_`, `_url_`, `_code_` and `_quote_` stand for what they name, so that words which are
    only being cited are never read as a request.
    """
    text = unicodedata.normalize("NFKD", text.translate(_PUNCTUATION)).casefold()
    text = "".join(letter for letter in text if not unicodedata.combining(letter))
    text = _MENTION.sub(" ", _CODE.sub(" _code_ ", text))
    text = _QUOTED.sub(_stand_in_for_quote, text)
    text = re.sub(r"\S+", _stand_in_for_address, text).replace("'", "")
    return " ".join(_respell(token) for token in _TOKEN.findall(text))


def clauses(words: str) -> list[tuple[str, bool]]:
    """Split normalised words at the marks; with each clause, whether a question mark ends it."""
    return [(body.strip(), "?" in end) for body, end in _CLAUSE.findall(words) if body.strip()]


def _stand_in_for_quote(found: re.Match[str]) -> str:
    inside = found[0].strip("\"'`")
    return f" {inside} " if " " not in inside and _FILE.search(inside) else " _quote_ "


def _stand_in_for_address(found: re.Match[str]) -> str:
    chunk = found[0]
    if not (names_file := _FILE.search(chunk)) and "://" not in chunk:
        return " , " if chunk == "-" else chunk
    marks = chunk[len(chunk.rstrip(".,;:!?")) :]
    return f"{'_file_' if names_file else '_url_'} {marks}"


def _respell(token: str) -> str:
    if token == "\n":
        return "."
    token = _SPELLING.get(token) or _DRAWN_OUT.sub(r"\1\1", token)
    return _SPELLING.get(token, token)
