"""Which page a message is about: by address, file name, loose title, or "it"."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from urllib.parse import unquote

from rapidfuzz import fuzz

from shared.site.metadata import Listed

_KINDS = (
    "game games page site app story letter tool calculator one thing "
    "spiel seite juego pagina jeu jogo"
)
KINDS = frozenset(_KINDS.split())
_ARTICLES = "the a an my our your that this der die das dem den el la le les o"
ARTICLES = frozenset(_ARTICLES.split())
_FILLERS = "of and or to in on for with is it s de del y und von html"
# They say nothing about which page is meant.
UNTELLING = ARTICLES | frozenset(_FILLERS.split()) | (KINDS - {"calculator", "letter"})
_ANY_PAGE = "whole entire same new last start title first main home front web end over current"
ANY_PAGE = frozenset(_ANY_PAGE.split())
_NAMING = (
    "in on of for about fix debug delete remove make edit update rename move open undo revert "
    "change is does im bei en borra arregla"
)
# After these, a lone word is a page's name rather than a thing in a page.
BEFORE_A_NAME = frozenset(_NAMING.split())
BEFORE_A_MODEL = frozenset({"like", "as", "follow", "match", "from", "copy", "wie", "como"})
BEFORE_A_VALUE = frozenset({"to", "into", "say", "says", "read", "called", "named", "zu"})
ORDINALS = (
    "first 1 one former erste primero",
    "second 2 two latter zweite segundo",
    "third 3",
    "fourth 4",
)
_ANSWERING = "please pls number i mean meant yes oh sorry"
MAX_CHOICES = 4
MAX_WORDS = 300
TYPO_LIKENESS = 80
# A mention's score is about the number of a title's words that it has.
BY_FILE_NAME = 9
PLAINLY_NAMED = 1

_ADDRESS = re.compile(r"https?://\S*")
_PAGE_FILE = re.compile(r"(?<![\w-])([\w-]++)\.html\b")


@dataclass
class Targets:
    # The page to work on, then any that it is to be compared with.
    pages: list[str] = field(default_factory=list)
    # If several pages fit equally well.
    choices: list[str] = field(default_factory=list)
    # The message names the first page, rather than leaving it to be "it".
    named: bool = False


@dataclass
class _Mention:
    at: int
    end: int
    paths: list[str]
    score: float


def find_targets(
    text: str,
    pages: Sequence[Listed],
    files: Sequence[str],
    recent: Sequence[str],
    in_hand: str | None = None,
) -> Targets:
    """`recent` has the page replied to, if any, and then the latest ones.

    `in_hand` is the first one's source, which tells whether "the snake" can be a thing in it.
    """
    marked, named = _mark_file_names(unquote(text), files)
    words = _words(marked)
    mentions = [
        _Mention(at, at + 1, named[word], BY_FILE_NAME)
        for at, word in enumerate(words)
        if word in named
    ]
    by_file = bool(mentions)
    absent = set() if in_hand is None else _absent_from(in_hand, words)
    for mention in _loose_mentions(words, pages, absent, guessing=not recent and not by_file):
        # Beside a file's name, a title is only ever a page to compare with.
        if not by_file or _before(words, mention.at) in BEFORE_A_MODEL:
            mentions.append(mention)
    mentions.sort(key=lambda mention: mention.at)

    models = [m for m in mentions if _before(words, m.at) in BEFORE_A_MODEL]
    subjects = [m for m in mentions if m not in models]
    for mention in (*subjects[:1], *models):
        if len(mention.paths) > 1 and recent and recent[0] in mention.paths:
            mention.paths = [recent[0]]
    if subjects and len(subjects[0].paths) > 1:
        return Targets(choices=subjects[0].paths[:MAX_CHOICES])

    found = [mention.paths[0] for mention in (*subjects, *models) if len(mention.paths) == 1]
    if not subjects and recent and (models or not _names_another_page(text, words)):
        found.insert(0, recent[0])
    return Targets(list(dict.fromkeys(found)), named=bool(subjects))


def pick(text: str, choices: Sequence[Listed]) -> str | None:
    """The choice that a short answer to "which one?" names."""
    words = [word for word in _words(text) if word not in ARTICLES]
    # Any other word may be a refusal, or a new request.
    allowed = _words(
        " ".join([*ORDINALS, *UNTELLING, _ANSWERING, *(f"{c.path} {c.title}" for c in choices)])
    )
    if not all(any(_same(word, known) for known in allowed) for word in words):
        return None
    paths = [choice.path for choice in choices]
    if len(named := find_targets(text, choices, paths, []).pages) == 1:
        return named[0]
    telling = [word for word in words if word not in f"one {_ANSWERING}".split()] or words
    for choice, ordinals in zip(choices, ORDINALS, strict=False):
        if len(telling) == 1 and telling[0] in ordinals.split():
            return choice.path
    return None


def _mark_file_names(text: str, files: Sequence[str]) -> tuple[str, dict[str, list[str]]]:
    """Replace each file's name with one made-up word, and say which files each word stands for."""
    lowered = text.lower()
    spellings: dict[str, list[str]] = {}
    for path in files:
        for spelling in {path.lower(), PurePosixPath(path).name.lower()}:
            spellings.setdefault(spelling, []).append(path)
    named: dict[str, list[str]] = {}
    # Long names go first, as they may hold short ones.
    for spelling in sorted((s for s in spellings if s in lowered), key=len, reverse=True):
        word = f"xxfilex{len(named)}"
        # With its address, which is bounded so that each "http://" does not rescan the rest.
        name = rf"(?:https?://\S{{0,300}}/)?(?<![\w.-]){re.escape(spelling)}(?![\w-])(?:[?#]\S*)?"
        lowered = re.sub(name, f" {word} ", lowered)
        exact = [path for path in spellings[spelling] if path.lower() == spelling]
        named[word] = exact or spellings[spelling]
    return _PAGE_FILE.sub(r" \1 page ", _ADDRESS.sub(_page_in_address, lowered)), named


def _page_in_address(address: re.Match[str]) -> str:
    """Its last part is a page's name, perhaps misspelt or without its ending."""
    names = re.findall(r"/([^/.?#]+)", address[0].partition("://")[2])
    return f" {names[-1]} page " if names else address[0]


def _words(text: str) -> list[str]:
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return re.findall(r"[^\W_]+", plain)[:MAX_WORDS]


def _same(word: str, name: str) -> bool:
    if word.removesuffix("s") == name.removesuffix("s"):
        return True
    close = len(name) >= 5 and word[0] == name[0] and abs(len(word) - len(name)) <= 1
    # "Snkae" is a slip of the thumb, but "shake" is another word.
    slip = len(word) != len(name) or sorted(word) == sorted(name) or len(name) >= 7
    return close and slip and fuzz.ratio(word, name) >= TYPO_LIKENESS


def _absent_from(in_hand: str, words: list[str]) -> set[str]:
    """The words that the page in hand lacks. None, if the message points at that page."""
    if {"it", "this", "here"} & set(words):
        return set()
    source = in_hand.casefold()
    return {word for word in set(words) if word.removesuffix("s") not in source}


def _before(words: list[str], at: int) -> str:
    return next((word for word in reversed(words[:at]) if word not in ARTICLES), "")


def _loose_mentions(
    words: list[str], pages: Sequence[Listed], absent: set[str], *, guessing: bool
) -> list[_Mention]:
    """For each stretch of the message that names pages, those that it names best."""
    best: list[_Mention] = []
    candidates = (m for page in pages for m in _mentions_of(page, words, absent, guessing=guessing))
    for mention in sorted(candidates, key=lambda mention: -mention.score):
        rival = next((m for m in best if m.at < mention.end and mention.at < m.end), None)
        if rival is None:
            best.append(mention)
        elif rival.score == mention.score and mention.paths[0] not in rival.paths:
            rival.paths += mention.paths
    # A passing word must not outrank a page that is plainly named.
    return [m for m in best if m.score >= PLAINLY_NAMED] or best[:1]


def _mentions_of(
    page: Listed, words: list[str], absent: set[str], *, guessing: bool
) -> Iterator[_Mention]:
    """With `guessing`, a passing word counts too, though for little."""
    for name in {PurePosixPath(page.path).stem, page.title}:
        parts = [part for part in _words(name) if part not in UNTELLING]
        hits = [
            word not in UNTELLING and any(_same(word, part) for part in parts) for word in words
        ]
        for at, end in _stretches(words, hits):
            count = sum(hits[at:end])
            whole = count >= len(parts)
            # "The snake game", or "el juego de snake".
            beside = {*words[end - 1 : end + 1], *words[max(at - 2, 0) : at][:1]}
            has_kind = bool(KINDS & beside)
            if at and words[at - 1] in BEFORE_A_VALUE and not has_kind:
                continue
            introduced = at == 0 or _before(words, at) in BEFORE_A_NAME | BEFORE_A_MODEL
            # "The snake" in a game that was just changed is a thing in that game, if it has one.
            bare = at == 0 or words[at - 1] not in ARTICLES
            bare |= words[at - 1] == "the" and words[at] in absent
            if has_kind or count > 1 or (whole and introduced and bare):
                yield _Mention(at, end, [page.path], count + whole / 2)
            elif guessing:
                yield _Mention(at, end, [page.path], 0.2 + whole / 2)


def _stretches(words: list[str], hits: list[bool]) -> Iterator[tuple[int, int]]:
    """Each run of a title's words, which may have an "of the" inside it."""
    end = 0
    for at, hit in enumerate(hits):
        if hit and at >= end:
            end = at + 1
            while end < len(words) and (
                hits[end] or (words[end] in UNTELLING and any(hits[end + 1 : end + 3]))
            ):
                end += 1
            yield at, end


def _names_another_page(text: str, words: list[str]) -> bool:
    """Even if there is no such game, "the zebra game" is not "it"."""
    kinds = KINDS - {"one", "thing"}
    described = any(
        article in ARTICLES - {"a", "an"} and kind in kinds and word not in ANY_PAGE | UNTELLING
        for article, word, kind in zip(words, words[1:], words[2:], strict=False)
    )
    return described or bool(re.search(r"(?<!to )(?<![\w/-])[\w/-]++\.html\b", text))
