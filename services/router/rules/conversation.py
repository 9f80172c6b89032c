"""The rules for what is about no page: small talk, the model, stories, lessons and the web."""

from services.router.rules import MAKE_ONE, ORDER, SITE_TALK, Guess
from services.router.wording import site, talk
from services.router.wording.message import DOUBT, Message
from services.router.wording.phrases import Phrases
from shared.jobs.model import Intent

_BEFORE_PRAISE = Phrases(f"{talk.PADDING}|{talk.ACKNOWLEDGEMENT}|{talk.LAUGHTER}")
_STUDY_OF = Phrases(f"{talk.STUDY} (?:on|of|about|into|comparing|zu[mr]?|uber|sobre|sur)")
_NOT_AN_IDEA = Phrases(f"{site.THE}|i|im|it|is|you|we|good|love|any|long")
_IDEA = Phrases(f"(?:(?!{_NOT_AN_IDEA} )\\w+ ){{0,4}}{site.WORK}(?:$| (?!on$){site.JOINER})")


def small_talk(message: Message) -> Guess | None:
    if not message.requests:
        return Guess(Intent.CHAT, sure=not message.holds and "_file_" not in message.words)
    if len(message.requests) == 1 and talk.BANTER.opens(message.first):
        return Guess(Intent.CHAT, sure=not message.has(site.WORK))
    return None


def config(message: Message) -> Guess | None:
    if not message.has(talk.MODEL, talk.MODEL_NAME):
        return None
    if message.has(site.SOME_PAGE) or MAKE_ONE.opens(message.first):
        return None
    rest = talk.TAIL.cut_from(message.requests[-1])
    switches = talk.SWITCH.opens(rest)
    for known in (talk.SWITCH, talk.MODEL, talk.MODEL_NAME, talk.SWITCH_PADDING):
        rest = known.cut_from(rest)
    if message.orders(talk.SWITCH) or not rest:
        named = talk.MODEL.within(message.requests[-1]) or message.has(talk.MODEL_NAME)
        return Guess(Intent.CONFIG, sure=switches and named and not rest and not message.in_doubt)
    if message.asks and message.has(talk.MODEL) and not message.has(talk.TIMELY):
        return Guess(Intent.CONFIG, sure=False)
    return None


def cowrite(message: Message) -> Guess | None:
    if message.after_story and message.orders(talk.NEXT_TURN):
        return Guess(Intent.COWRITE, sure=not message.has(site.PAGE))
    if message.has(site.NEW_PAGE) or "_file_" in message.words:
        return None
    story, writing = message.has(talk.STORY), message.has(talk.COMPOSE)
    shared = message.has(talk.JOINTLY, talk.BY_TURNS)
    if message.has(talk.COWRITE) or (shared and (story or writing)):
        plain = message.has(talk.COWRITE) or (story and (writing or message.has(talk.BY_TURNS)))
        return Guess(Intent.COWRITE, sure=plain and not message.has(DOUBT))
    return None


def tutor(message: Message) -> Guess | None:
    if message.has(site.NEW_PAGE) and MAKE_ONE.opens(message.first):
        return None
    technical = message.has(talk.PROGRAMMING, site.SOME_PAGE)
    if message.orders(talk.TEACH):
        return Guess(Intent.TUTOR, sure=technical or message.has(talk.LEARNING))
    learns_code = message.has(talk.LEARNING) and (technical or message.has(site.PART))
    if message.has(talk.TEACH) or learns_code:
        return Guess(Intent.TUTOR, sure=False)
    return None


def research(message: Message) -> Guess | None:
    if "_file_" in message.words or site.NEW_PAGE.opens(message.first):
        return None
    rigorous = message.has(talk.RIGOUR)
    if message.orders(talk.INVESTIGATE):
        deep = rigorous or message.first.startswith(("deep research", "deep dive"))
        return Guess(Intent.RESEARCH, sure=deep and talk.INVESTIGATE.opens(message.first))
    ordered = site.WISH.opens(message.first) or site.MAKE.opens(message.first)
    if message.has(talk.STUDY) and (ordered or rigorous or talk.STUDY.opens(message.first)):
        # "I need to do some research" and "I have a lit review due" are the person's own work.
        own = message.first.startswith(("i need to", "i want to", "need to", "have", "get"))
        return Guess(Intent.RESEARCH, sure=ordered and not own and _STUDY_OF.within(message.first))
    asked = ordered or message.orders(talk.LOOK_UP, site.SHOW)
    if rigorous and (asked or message.after_search) and not message.has(site.WORK):
        return Guess(Intent.RESEARCH, sure=False)
    return None


def look_up(message: Message) -> Guess | None:
    on_site = message.has(site.SOME_PAGE, site.INVENTORY, site.OUR_PAGE)
    if message.orders(talk.LOOK_UP) or (message.orders(talk.FIND) and message.has(talk.THE_WEB)):
        if on_site and not message.has(talk.THE_WEB):
            return Guess(Intent.READ, sure=False)
        then_builds = message.has(site.MAKE, site.PAGE, site.PART)
        return Guess(Intent.SEARCH, sure=not then_builds and not message.has(DOUBT))
    return None


def current_affairs(message: Message) -> Guess | None:
    wants = message.asks or message.orders(talk.FIND, site.SHOW)
    if message.has(talk.CURRENT_AFFAIRS) and (wants or talk.CURRENT_AFFAIRS.opens(message.first)):
        personal = message.has(talk.PERSONAL, site.WORK) or message.after_page
        return Guess(Intent.SEARCH, sure=wants and not personal and len(message.requests) == 1)
    if message.after_search and talk.FOLLOW_UP.opens(message.first):
        return Guess(Intent.SEARCH, sure=not message.has(site.WORK, talk.RIGOUR))
    if wants and message.has(talk.TIMELY) and not message.has(talk.PERSONAL):
        return Guess(Intent.SEARCH, sure=False)
    if message.orders(talk.FIND) or (message.after_search and (wants or message.has(talk.MORE))):
        return Guess(Intent.SEARCH, sure=False)
    return None


def left_over(message: Message) -> Guess | None:
    if message.after_story and not message.has(talk.THANKS):
        return Guess(Intent.COWRITE, sure=False)
    if message.asks:
        return None
    if _is_passing_remark(message):
        return Guess(Intent.CHAT, sure=True)
    personal = message.has(talk.PERSONAL)
    if message.has(site.SOME_PAGE):
        # People rarely describe what a page does unless it does it wrong.
        content = message.has(site.RESOLVED, talk.PRAISE, DOUBT)
        reported = message.names_page and not (content or personal)
        return Guess(Intent.FIX, sure=False) if reported else None
    begged = len(message.bare.split()) <= 4 and message.words.rstrip(" .!").endswith(" please")
    if message.orders(_IDEA) or (begged and not personal):
        return Guess(Intent.CREATE, sure=False)
    return None


def _is_passing_remark(message: Message) -> bool:
    """Whether thanks, praise or a greeting comes with a few words that have no bearing on work."""
    if message.after_draft or message.after_search or message.asks_later or message.holds:
        return False
    rest = " ".join(message.requests)
    if not rest.isascii() or SITE_TALK.within(rest) or message.orders(ORDER):
        return False
    if message.has(talk.THANKS) or talk.PRAISE.opens(_BEFORE_PRAISE.peel(message.words)):
        return len(rest.split()) <= 8 and (talk.PERSONAL.within(rest) or len(rest.split()) <= 2)
    return talk.GREETING.opens(message.words) and len(rest.split()) == 1 and not message.previous
