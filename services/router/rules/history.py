"""The rules for settling a draft, publishing and undoing."""

from services.router.rules import MAKE_ONE, Guess
from services.router.wording import publishing, site, talk
from services.router.wording.message import PLEASANTRY, Message
from services.router.wording.phrases import Phrases
from services.router.wording.spelling import clauses
from shared.jobs.conversation import TALKED_SINCE
from shared.jobs.model import Intent

_REDO = Phrases("re ?do")
_BEFORE_CONSENT = Phrases(f"{PLEASANTRY}|{talk.ASSENT}|{talk.TAIL}|no|nope|nah")


def answer_to_draft(message: Message) -> Guess | None:
    if not message.after_draft:
        return None
    if message.holds and not message.requests:
        return Guess(Intent.CHAT, sure=False)
    said = [talk.TAIL.cut_from(clause) for clause, _ in clauses(message.words)]
    rest = [left for clause in said if (left := _BEFORE_CONSENT.peel(clause))]
    if rest:
        decided = all(
            publishing.DISCARD.covers(left) or publishing.PUBLISH.covers(left) for left in rest
        )
        return Guess(Intent.GIT, sure=not message.holds) if decided else None
    if any(map(talk.ASSENT.covers, said)) or talk.ASSENT.opens(message.bare):
        # "Yeah, that's nice" admires the draft, which is not yet leave to publish it.
        plain = not any(talk.ASSENT.peel(talk.ACKNOWLEDGEMENT.peel(clause)) for clause in said)
        return Guess(Intent.GIT, sure=plain and not message.holds)
    if not message.requests and not message.has(talk.THANKS, talk.GREETING):
        return Guess(Intent.CHAT, sure=False)
    return None


def git(message: Message) -> Guess | None:
    if message.wants_it_back:
        # "Redo that" may be about the poem that was written since.
        about_talk = message.previous.endswith(TALKED_SINCE) and message.has(_REDO)
        return Guess(Intent.GIT, sure=not (message.holds or about_talk))
    if publishing.UNDO.covers(message.bare) or publishing.PUBLISH.covers(message.bare):
        # After a story or a search, "publish it" asks for a page, and "undo" is about the talk.
        off_site = message.after_story or message.after_search
        return Guess(Intent.GIT, sure=not off_site and not message.holds)
    if publishing.RESTORE_VERSION.opens(message.first):
        located = message.after_change or "_file_" in message.first or "commit" in message.first
        return Guess(Intent.GIT, sure=located and not message.has(site.PART))
    if message.has(talk.TEACH) or message.orders(MAKE_ONE):
        return None
    if message.orders(publishing.RESTORE) and not message.has(talk.DAILY_LIFE):
        return Guess(Intent.GIT, sure=False)
    last = talk.TAIL.cut_from(message.requests[-1])
    ends_so = publishing.PUBLISH.covers(last) or publishing.UNDO.covers(last)
    closes = ends_so and not message.orders(site.CHANGE)
    return Guess(Intent.GIT, sure=False) if closes or message.has(publishing.REPOSITORY) else None
