"""The rules for making, fixing, changing and asking about a page."""

from services.router.rules import MAKE_ONE, ORDER, SITE_TALK, Guess
from services.router.wording import site, talk
from services.router.wording.message import WISH_FOR_ONE, Message
from services.router.wording.phrases import Phrases
from shared.jobs.model import Intent

_MAKE_SOMETHING = Phrases(
    f"{site.MAKE} (?!(?:me |us )?(?:{site.IT}|{site.THE}|_file_|sure|sense|up|yourself)\\b)\\w+"
    "|visuali[sz]e|graph|plot"
)


def create(message: Message) -> Guess | None:
    existing = message.has(site.SOME_PAGE, site.ONTO_IT)
    ordered = message.orders(site.WISH, site.CHANGE, site.MAKE)
    if site.NEW_PAGE.opens(message.first) or site.WANTED_PAGE.opens(message.first):
        # Right after work on a page, "make a timer" may well mean one on that page.
        part = message.after_page and not site.WHOLE_PAGE.within(message.first)
        guided = message.has(talk.JOINTLY) and " together a" not in message.first
        taught = message.has(talk.LEARNING, talk.TEACH)
        return Guess(Intent.CREATE, sure=not (existing or part or guided or taught))
    if message.asks and not message.orders(talk.SUGGESTION):
        return None
    if ordered and any(map(site.ONTO_NEW_PAGE.within, message.requests)):
        return Guess(Intent.CREATE, sure=ORDER.opens(message.first) and not existing)
    fresh = message.has(site.AFRESH) and (ordered or site.AFRESH.opens(message.first) or existing)
    if fresh or message.orders(site.NEW_PAGE):
        return Guess(Intent.CREATE, sure=False)
    detail = message.after_page and message.has(site.PART, site.LOOK)
    if existing or detail or site.REMAKE.opens(message.first):
        return None
    wished = message.orders(WISH_FOR_ONE, talk.SUGGESTION)
    if message.orders(_MAKE_SOMETHING) or (wished and message.has(site.WORK)):
        return Guess(Intent.CREATE, sure=False)
    return None


def fix(message: Message) -> Guess | None:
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
    about_site = named or in_view or message.has(site.PART, site.WORK)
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


def edit(message: Message) -> Guess | None:
    if message.has(talk.DAILY_LIFE) and not message.has(site.SOME_PAGE, site.PART):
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
    detail = message.has(site.PART, site.LOOK)
    terse = message.has(site.LOOK) or (message.after_page and site.PREFERENCE.opens(message.first))
    praised = message.has(talk.PRAISE, talk.THANKS)
    if message.orders(site.CHANGE) or (not praised and (terse or (wished and (detail or named)))):
        return Guess(Intent.EDIT, sure=False)
    return None


def _ordered_edit(message: Message) -> Guess | None:
    first = message.first
    other = message.has(site.NO_ALTERATION) or MAKE_ONE.opens(first) or message.has(site.AFRESH)
    if _is_evident_edit(message):
        return Guess(Intent.EDIT, sure=not other)
    pointed = (
        message.after_page or message.has(SITE_TALK) or site.IT.within(first) or " the " in first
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


def read_site(message: Message) -> Guess | None:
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
    if message.has(talk.CURRENT_AFFAIRS, talk.DAILY_LIFE):
        return None
    part = message.has(site.PART) and (message.after_page or shows)
    if part or message.has(site.SOME_PAGE, site.EARLIER_PAGE):
        return Guess(Intent.READ, sure=False)
    return None
