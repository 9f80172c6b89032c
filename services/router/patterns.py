"""Guess a message's intent from its wording, and say whether the guess can stand without a model.

Being sure takes two signs that agree, such as a verb of change and a page to change. Being sure of
an intent that changes the site also takes a message free of doubt.
"""

from collections.abc import Callable
from typing import NamedTuple

from services.router import wording_site as site
from services.router import wording_talk as talk
from services.router.wording import Phrases, clauses, normalise
from services.router.wording_message import DOUBT, PLEASANTRY, WISH_FOR_ONE, Message, read_message
from shared.jobs.model import Intent


class Guess(NamedTuple):
    intent: Intent
    sure: bool


MAY_CHANGE_SITE = (Intent.CREATE, Intent.EDIT, Intent.FIX, Intent.RESEARCH, Intent.GIT)
_BEFORE_CONSENT = Phrases(f"{PLEASANTRY}|{talk.ASSENT}|{talk.TAIL}|no|nope|nah")
_SITE_TALK = Phrases(f"""
    {site.WORK}|{site.PART}|{site.LOOK}|{site.FAILURE}|{site.TROUBLE}|{site.UNCHANGED}
    {site.PREFERENCE}
    {site.WHEREABOUTS}|{site.REPOSITORY}|{site.SEND}|{site.RESTORE}|{talk.POLITE}|{talk.PROGRAMMING}
    _\\w+_|please|but|though|tho|aber|pero|next|another|one|something|need|want
""")
_ORDER = Phrases(f"{site.MAKE}|{site.WISH}|{site.CHANGE}|{site.REPAIR}|{site.SHOW}|{talk.QUESTION}")
_BEFORE_PRAISE = Phrases(f"{talk.PADDING}|{talk.ACKNOWLEDGEMENT}|{talk.LAUGHTER}")
_STUDY_OF = Phrases(f"{talk.STUDY} (?:on|of|about|into|comparing|zu[mr]?|uber|sobre|sur)")
_MAKE_ONE = Phrases(f"{site.MAKE} (?:{site.FOR_ME} ){{0,3}}{site.A}")
_MAKE_SOMETHING = Phrases(
    f"{site.MAKE} (?!(?:me |us )?(?:{site.IT}|{site.THE}|_file_|sure|sense|up|yourself)\\b)\\w+"
    "|visuali[sz]e|graph|plot"
)
_NOT_AN_IDEA = Phrases(f"{site.THE}|i|im|it|is|you|we|good|love|any|long")
_IDEA = Phrases(f"(?:(?!{_NOT_AN_IDEA} )\\w+ ){{0,4}}{site.WORK}(?:$| (?!on$){site.JOINER})")


def guess(text: str, previous: str | None = None) -> Guess:
    """`previous` is the bot's last action in the conversation, such as "edited src/snake.html"."""
    message = read_message(text, previous)
    for rule in _RULES:
        if found := rule(message):
            if found.sure and found.intent in MAY_CHANGE_SITE and message.in_doubt:
                return found._replace(sure=False)
            return found
    return Guess(Intent.CHAT, sure=False)


def wants_to_hold(text: str) -> bool:
    """Whether the person asks that the change not be published yet."""
    return site.HOLD.within(normalise(text))


def asks_to_undo(text: str) -> bool:
    """Whether the whole message is a plain request to undo the last change."""
    message = read_message(text, None)
    return site.UNDO.covers(message.bare) and not message.holds and not message.in_doubt


def _answer_to_draft(message: Message) -> Guess | None:
    if not message.previous.startswith("holds a draft"):
        return None
    if message.holds and not message.requests:
        return Guess(Intent.CHAT, sure=False)
    said = [talk.TAIL.cut_from(clause) for clause, _ in clauses(message.words)]
    rest = [left for clause in said if (left := _BEFORE_CONSENT.peel(clause))]
    if rest:
        decided = all(site.DISCARD.covers(left) or site.PUBLISH.covers(left) for left in rest)
        return Guess(Intent.GIT, sure=not message.holds) if decided else None
    if any(map(talk.ASSENT.covers, said)) or talk.ASSENT.opens(message.bare):
        # "Yeah, that's nice" admires the draft, which is not yet leave to publish it.
        plain = not any(talk.ASSENT.peel(talk.ACKNOWLEDGEMENT.peel(clause)) for clause in said)
        return Guess(Intent.GIT, sure=plain and not message.holds)
    if not message.requests and not message.has(talk.THANKS) and not message.has(talk.GREETING):
        return Guess(Intent.CHAT, sure=False)
    return None


def _small_talk(message: Message) -> Guess | None:
    if not message.requests:
        return Guess(Intent.CHAT, sure=not message.holds and "_file_" not in message.words)
    if len(message.requests) == 1 and talk.BANTER.opens(message.first):
        return Guess(Intent.CHAT, sure=not message.has(site.WORK))
    return None


def _config(message: Message) -> Guess | None:
    if not (message.has(talk.MODEL) or message.has(talk.MODEL_NAME)):
        return None
    if message.has(site.SOME_PAGE) or _MAKE_ONE.opens(message.first):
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


def _git(message: Message) -> Guess | None:
    if site.UNDO.covers(message.bare) or site.PUBLISH.covers(message.bare):
        # After a story or a search, "publish it" asks for a page, and "undo" is about the talk.
        off_site = message.after_story or message.after_search
        return Guess(Intent.GIT, sure=not off_site and not message.holds)
    if site.RESTORE_VERSION.opens(message.first):
        located = message.after_change or "_file_" in message.first or "commit" in message.first
        return Guess(Intent.GIT, sure=located and not message.has(site.PART))
    if message.has(talk.TEACH) or message.orders(_MAKE_ONE):
        return None
    if message.orders(site.RESTORE) and not message.has(talk.DAILY_LIFE):
        return Guess(Intent.GIT, sure=False)
    last = talk.TAIL.cut_from(message.requests[-1])
    closes = (site.PUBLISH.covers(last) or site.UNDO.covers(last)) and not message.orders(
        site.CHANGE
    )
    return Guess(Intent.GIT, sure=False) if closes or message.has(site.REPOSITORY) else None


def _cowrite(message: Message) -> Guess | None:
    if message.after_story and message.orders(talk.NEXT_TURN):
        return Guess(Intent.COWRITE, sure=not message.has(site.PAGE))
    if message.has(site.NEW_PAGE) or "_file_" in message.words:
        return None
    story, writing = message.has(talk.STORY), message.has(talk.COMPOSE)
    shared = message.has(talk.JOINTLY) or message.has(talk.BY_TURNS)
    if message.has(talk.COWRITE) or (shared and (story or writing)):
        plain = message.has(talk.COWRITE) or (story and (writing or message.has(talk.BY_TURNS)))
        return Guess(Intent.COWRITE, sure=plain and not message.has(DOUBT))
    return None


def _tutor(message: Message) -> Guess | None:
    if message.has(site.NEW_PAGE) and _MAKE_ONE.opens(message.first):
        return None
    technical = message.has(talk.PROGRAMMING) or message.has(site.SOME_PAGE)
    if message.orders(talk.TEACH):
        return Guess(Intent.TUTOR, sure=technical or message.has(talk.LEARNING))
    if message.has(talk.TEACH) or (
        message.has(talk.LEARNING) and (technical or message.has(site.PART))
    ):
        return Guess(Intent.TUTOR, sure=False)
    return None


def _research(message: Message) -> Guess | None:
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
    asked = ordered or message.orders(talk.LOOK_UP) or message.orders(site.SHOW)
    if rigorous and (asked or message.after_search) and not message.has(site.WORK):
        return Guess(Intent.RESEARCH, sure=False)
    return None


def _look_up(message: Message) -> Guess | None:
    on_site = any(map(message.has, (site.SOME_PAGE, site.INVENTORY, site.OUR_PAGE)))
    if message.orders(talk.LOOK_UP) or (message.orders(talk.FIND) and message.has(talk.THE_WEB)):
        if on_site and not message.has(talk.THE_WEB):
            return Guess(Intent.READ, sure=False)
        then_builds = message.has(site.MAKE) or message.has(site.PAGE) or message.has(site.PART)
        return Guess(Intent.SEARCH, sure=not then_builds and not message.has(DOUBT))
    return None


def _create(message: Message) -> Guess | None:
    existing = message.has(site.SOME_PAGE) or message.has(site.ONTO_IT)
    ordered = message.orders(site.WISH) or message.orders(site.CHANGE) or message.orders(site.MAKE)
    if site.NEW_PAGE.opens(message.first) or site.WANTED_PAGE.opens(message.first):
        # Right after work on a page, "make a timer" may well mean one on that page.
        part = message.after_page and not site.WHOLE_PAGE.within(message.first)
        guided = message.has(talk.JOINTLY) and " together a" not in message.first
        taught = message.has(talk.LEARNING) or message.has(talk.TEACH)
        return Guess(Intent.CREATE, sure=not (existing or part or guided or taught))
    if message.asks and not message.orders(talk.SUGGESTION):
        return None
    if ordered and any(map(site.ONTO_NEW_PAGE.within, message.requests)):
        return Guess(Intent.CREATE, sure=_ORDER.opens(message.first) and not existing)
    fresh = message.has(site.AFRESH) and (ordered or site.AFRESH.opens(message.first) or existing)
    if fresh or message.orders(site.NEW_PAGE):
        return Guess(Intent.CREATE, sure=False)
    detail = message.after_page and (message.has(site.PART) or message.has(site.LOOK))
    if existing or detail or site.REMAKE.opens(message.first):
        return None
    wished = message.orders(WISH_FOR_ONE) or message.orders(talk.SUGGESTION)
    if message.orders(_MAKE_SOMETHING) or (wished and message.has(site.WORK)):
        return Guess(Intent.CREATE, sure=False)
    return None


def _fix(message: Message) -> Guess | None:
    named = message.names_page
    everyday = message.has(talk.DAILY_LIFE) and not named
    in_view = message.after_change and not everyday
    if message.orders(site.REPAIR) and not everyday:
        pointed = message.has(site.PART) or not site.IT.cut_from(site.REPAIR.peel(message.bare))
        plain = site.REPAIR.opens(message.first) or message.has(site.FAILURE)
        return Guess(Intent.FIX, sure=plain and (named or (in_view and pointed)))
    if site.CHANGE.opens(message.first) and not message.has(site.FAILURE):
        return None
    resolved = message.has(site.RESOLVED)
    if in_view and message.has(site.UNCHANGED):
        return Guess(Intent.FIX, sure=not resolved and _is_all_complaint(message))
    about_site = named or in_view or message.has(site.PART) or message.has(site.WORK)
    if message.has(talk.DAILY_LIFE) and not message.has(site.OUR_PAGE):
        return None
    if message.has(site.FAILURE) and about_site:
        pointed = in_view and (message.has(site.PART) or _is_all_complaint(message))
        plain = not resolved and not site.CHANGE.opens(message.first)
        return Guess(Intent.FIX, sure=plain and (named or pointed))
    if message.has(site.TROUBLE) and about_site:
        asks = talk.QUESTION.opens(message.first) and not message.first.startswith("why")
        calm = resolved or asks or message.has(talk.REFUSAL) or message.orders(site.CHANGE)
        return None if calm else Guess(Intent.FIX, sure=False)
    return None


def _is_all_complaint(message: Message) -> bool:
    """Whether nothing else is named that could be what failed, as in "my oven didn't work"."""
    rest = site.FAILURE.cut_from(site.UNCHANGED.cut_from(message.bare))
    return not site.COMPLAINT_PADDING.cut_from(site.PART.cut_from(rest))


def _edit(message: Message) -> Guess | None:
    if message.has(talk.DAILY_LIFE) and not (message.has(site.SOME_PAGE) or message.has(site.PART)):
        return None
    if site.CHANGE.opens(message.first) and not message.asks:
        return _ordered_edit(message)
    if message.has(talk.REFUSAL) and not message.orders(site.CHANGE):
        return None
    named = message.names_page
    wished = message.has(site.PREFERENCE) or message.orders(site.WISH)
    if message.asks and talk.QUESTION.opens(message.first) and not message.orders(talk.SUGGESTION):
        could = message.first.startswith(("can the", "could the", "can _file_", "could _file_"))
        return Guess(Intent.EDIT, sure=False) if could and (named or message.after_page) else None
    if message.orders(site.SHOW) or not (named or message.after_page or message.has(site.PART)):
        return None
    if message.after_change and len(message.requests) == 1 and site.TWEAK.covers(message.first):
        return Guess(Intent.EDIT, sure=True)
    if message.has(site.OUR_PAGE) and message.has(site.DEMAND):
        return Guess(Intent.EDIT, sure=not message.has(site.TROUBLE) and len(message.requests) == 1)
    detail = message.has(site.PART) or message.has(site.LOOK)
    terse = message.has(site.LOOK) or (message.after_page and site.PREFERENCE.opens(message.first))
    praised = message.has(talk.PRAISE) or message.has(talk.THANKS)
    if message.orders(site.CHANGE) or (not praised and (terse or (wished and (detail or named)))):
        return Guess(Intent.EDIT, sure=False)
    return None


def _ordered_edit(message: Message) -> Guess | None:
    first = message.first
    other = message.has(site.NO_ALTERATION) or _MAKE_ONE.opens(first) or message.has(site.AFRESH)
    if _is_evident_edit(message):
        return Guess(Intent.EDIT, sure=not other)
    pointed = (
        message.after_page or message.has(_SITE_TALK) or site.IT.within(first) or " the " in first
    )
    return Guess(Intent.EDIT, sure=False) if pointed and not message.after_story else None


def _is_evident_edit(message: Message) -> bool:
    first = message.first
    part, look = site.PART.within(first), site.LOOK.within(first) or site.RESEMBLE.within(first)
    loose, alters = site.LOOSE_VERB.opens(first), site.ALTER.opens(first)
    if "_file_" in message.words or site.OUR_PAGE.within(first):
        return not loose or part or look or site.PLACING.within(first)
    # "Put the Lakers game on" names a game too.
    if message.names_page and site.NAMED_PAGE.within(first):
        return part or look or alters
    if talk.PERSONAL.within(first) or message.has(talk.DAILY_LIFE):
        return False
    if loose or not message.after_page:
        return part and site.LOOK.within(first)
    # With no page or part named, "add salt to the soup" goes somewhere else.
    elsewhere = any(joint in first for joint in (" to the ", " and ", " from the "))
    return part or site.LOOK.within(first) or (alters and not elsewhere)


def _read_site(message: Message) -> Guess | None:
    shows = message.orders(site.SHOW)
    if not (message.asks or shows or message.orders(talk.QUESTION)):
        return None
    opinion = message.asks and message.has(site.OPINION)
    wants_more = message.has(talk.SUGGESTION) or message.orders(site.CHANGE)
    worded = talk.QUESTION.opens(message.first) or site.SHOW.opens(message.first)
    plain = worded and not (opinion or wants_more or message.has(site.TROUBLE))
    if message.has(site.OUR_PAGE):
        return Guess(Intent.READ, sure=plain)
    if message.has(site.INVENTORY):
        ours = message.has(site.OURS) or "list" in message.first
        return Guess(Intent.READ, sure=plain and ours and not message.has(talk.TIMELY))
    if message.has(site.PAST_WORK):
        return Guess(Intent.READ, sure=plain and (message.after_page or message.names_page))
    if message.has(site.WHEREABOUTS) and not message.after_search:
        return Guess(Intent.READ, sure=plain and message.after_page and len(message.bare) < 25)
    if message.has(talk.CURRENT_AFFAIRS) or message.has(talk.DAILY_LIFE):
        return None
    part = message.has(site.PART) and (message.after_page or shows)
    if part or message.has(site.SOME_PAGE) or message.has(site.EARLIER_PAGE):
        return Guess(Intent.READ, sure=False)
    return None


def _current_affairs(message: Message) -> Guess | None:
    wants = message.asks or message.orders(talk.FIND) or message.orders(site.SHOW)
    if message.has(talk.CURRENT_AFFAIRS) and (wants or talk.CURRENT_AFFAIRS.opens(message.first)):
        personal = message.has(talk.PERSONAL) or message.has(site.WORK) or message.after_page
        return Guess(Intent.SEARCH, sure=wants and not personal and len(message.requests) == 1)
    if message.after_search and talk.FOLLOW_UP.opens(message.first):
        return Guess(
            Intent.SEARCH, sure=not message.has(site.WORK) and not message.has(talk.RIGOUR)
        )
    if wants and message.has(talk.TIMELY) and not message.has(talk.PERSONAL):
        return Guess(Intent.SEARCH, sure=False)
    if message.orders(talk.FIND) or (message.after_search and (wants or message.has(talk.MORE))):
        return Guess(Intent.SEARCH, sure=False)
    return None


def _left_over(message: Message) -> Guess | None:
    if message.after_story and not message.has(talk.THANKS):
        return Guess(Intent.COWRITE, sure=False)
    if message.asks:
        return None
    if _is_passing_remark(message):
        return Guess(Intent.CHAT, sure=True)
    personal = message.has(talk.PERSONAL)
    if message.has(site.SOME_PAGE):
        # People rarely describe what a page does unless it does it wrong.
        content = message.has(site.RESOLVED) or message.has(talk.PRAISE) or message.has(DOUBT)
        reported = message.names_page and not (content or personal)
        return Guess(Intent.FIX, sure=False) if reported else None
    begged = len(message.bare.split()) <= 4 and message.words.rstrip(" .!").endswith(" please")
    if message.orders(_IDEA) or (begged and not personal):
        return Guess(Intent.CREATE, sure=False)
    return None


def _is_passing_remark(message: Message) -> bool:
    """Whether thanks, praise or a greeting comes with a few words that have no bearing on work."""
    if message.previous.startswith(("holds", "searched")) or message.asks_later or message.holds:
        return False
    rest = " ".join(message.requests)
    if not rest.isascii() or _SITE_TALK.within(rest) or message.orders(_ORDER):
        return False
    if message.has(talk.THANKS) or talk.PRAISE.opens(_BEFORE_PRAISE.peel(message.words)):
        return len(rest.split()) <= 8 and (talk.PERSONAL.within(rest) or len(rest.split()) <= 2)
    return talk.GREETING.opens(message.words) and len(rest.split()) == 1 and not message.previous


# The narrower a rule's wording, the earlier it comes: "change the model" is no edit.
_RULES: tuple[Callable[[Message], Guess | None], ...] = (
    _answer_to_draft,
    _small_talk,
    _config,
    _git,
    _cowrite,
    _tutor,
    _research,
    _look_up,
    _create,
    _fix,
    _edit,
    _read_site,
    _current_affairs,
    _left_over,
)
