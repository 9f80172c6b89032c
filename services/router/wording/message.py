"""A message taken apart for the patterns: what it asks for, in what mood, and after what."""

from dataclasses import dataclass
from functools import cached_property

from services.router.wording import publishing, site, talk
from services.router.wording.phrases import Phrases
from services.router.wording.spelling import clauses, normalise

DOUBT = Phrases(f"{talk.REFUSAL}|{talk.MUSING}|{talk.HEARSAY}")
PLEASANTRY = Phrases(f"{talk.SOCIAL}|{talk.PADDING}")
_BEFORE_REQUEST = Phrases(f"{talk.LEAD_IN}|(?:in|on|for|en|dans|bei) _file_|_file_$")
WISH_FOR_ONE = Phrases(f"(?:{site.WISH} (?:{site.FOR_ME} ){{0,2}})?{site.A}|{site.WISH} one")


@dataclass(frozen=True)
class Message:
    words: str
    #: The clauses that are more than courtesy, each without its "hey, could you".
    requests: tuple[str, ...]
    #: The first of them is a real question, not a polite order.
    asks: bool
    #: A later one is, as in "I need a page for my shop, is WordPress any good".
    asks_later: bool
    #: It asks that the change not be published yet.
    holds: bool
    #: The bot's last action in the conversation, such as "edited src/snake.html", or empty.
    previous: str

    @property
    def first(self) -> str:
        return self.requests[0] if self.requests else ""

    @cached_property
    def bare(self) -> str:
        """The requests alone, without marks, "please" or "thanks"."""
        return talk.TAIL.cut_from(" ".join(self.requests))

    @property
    def after_change(self) -> bool:
        return self.previous.startswith(("edited", "created", "fixed", "undid", "holds a draft"))

    @property
    def wants_it_back(self) -> bool:
        """It asks for no more than what was just undone."""
        after_undo = self.previous.startswith("undid")
        return after_undo and publishing.REDO.covers(self.bare) and not self.asks

    @property
    def after_draft(self) -> bool:
        return self.previous.startswith("holds a draft")

    @property
    def after_page(self) -> bool:
        return self.after_change or self.previous.startswith(("told about", "deleted"))

    @property
    def after_story(self) -> bool:
        return "shared story" in self.previous

    @property
    def after_search(self) -> bool:
        return self.previous.startswith("searched")

    @property
    def in_doubt(self) -> bool:
        """Whether it may be a question, a refusal, a daydream or somebody else's words."""
        # "You didn't change anything" is a complaint, though it reads like a refusal.
        return self.asks or self.asks_later or DOUBT.within(site.UNCHANGED.cut_from(self.words))

    @property
    def names_page(self) -> bool:
        titled = self.has(site.NAMED_PAGE) and not self.has(talk.DAILY_LIFE)
        return titled or self.has(site.OUR_PAGE)

    def has(self, *any_of: Phrases) -> bool:
        return any(phrases.within(self.words) for phrases in any_of)

    def orders(self, *any_of: Phrases) -> bool:
        """Whether one of its requests opens with one of them."""
        return any(phrases.opens(request) for phrases in any_of for request in self.requests)


def read_message(text: str, previous: str | None) -> Message:
    whole = normalise(text)
    # "Don't publish yet" is no refusal of the change that it comes with.
    words = publishing.HOLD.cut_from(whole)
    requests: list[str] = []
    questions: list[bool] = []
    for clause, question_mark in clauses(words):
        request = _BEFORE_REQUEST.peel(clause)
        if not request or _is_pleasantry(clause):
            continue
        polite = talk.POLITE.within(clause.removesuffix(request))
        wish = site.WISH.opens(request) and WISH_FOR_ONE.opens(request)
        requests.append(request)
        questions.append(not (polite or wish) and (question_mark or talk.QUESTION.opens(request)))
    return Message(
        words,
        tuple(requests),
        asks=any(questions[:1]),
        asks_later=any(questions[1:]),
        holds=words != whole,
        previous=(previous or "").casefold(),
    )


def _is_pleasantry(clause: str) -> bool:
    return not PLEASANTRY.peel(clause) and talk.SOCIAL.within(clause)
