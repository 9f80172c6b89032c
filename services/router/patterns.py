"""Guess a message's intent from its wording, and say whether that can stand without a model."""

from services.router.rules import Guess, conversation, history, pages
from services.router.wording import publishing
from services.router.wording.message import Message, read_message
from services.router.wording.spelling import normalise
from shared.jobs.model import CHANGES_SITE, Intent

# The narrower a rule's wording, the earlier it comes: "change the model" is no edit.
_RULES = (
    history.answer_to_draft,
    conversation.small_talk,
    conversation.config,
    history.git,
    conversation.cowrite,
    conversation.tutor,
    conversation.research,
    conversation.look_up,
    pages.create,
    pages.fix,
    pages.edit,
    pages.read_site,
    conversation.current_affairs,
    conversation.left_over,
)


def guess(text: str, previous: str | None = None) -> Guess:
    """`previous` is the bot's last action in the conversation, such as "edited src/snake.html"."""
    return apply_rules(read_message(text, previous))


def apply_rules(message: Message) -> Guess:
    """Being sure of an intent that changes the site also takes a message free of doubt."""
    for rule in _RULES:
        if found := rule(message):
            if found.sure and found.intent in CHANGES_SITE and message.in_doubt:
                return found._replace(sure=False)
            return found
    return Guess(Intent.CHAT, sure=False)


def wants_to_hold(text: str) -> bool:
    """Whether the person asks that the change not be published yet."""
    return publishing.HOLD.within(normalise(text))


def asks_to_undo(text: str, previous: str | None = None) -> bool:
    """Whether the whole message is a plain request to undo the last change, or the last undo."""
    message = read_message(text, previous)
    undoes = publishing.UNDO.covers(message.bare) and not message.in_doubt
    return (undoes or message.wants_it_back) and not message.holds
