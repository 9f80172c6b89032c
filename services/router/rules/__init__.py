"""One rule for each intent. A rule gives its guess at a message, or None to pass it to the next.

Being sure takes two signs that agree, such as a verb of change and a page to change.
"""

from typing import NamedTuple

from services.router.wording import publishing, site, talk
from services.router.wording.phrases import Phrases
from shared.jobs.model import Intent

SITE_TALK = Phrases(f"""
    {site.WORK}|{site.PART}|{site.LOOK}|{site.FAILURE}|{site.TROUBLE}|{site.UNCHANGED}
    {site.PREFERENCE}
    {site.WHEREABOUTS}|{publishing.REPOSITORY}|{publishing.SEND}|{publishing.RESTORE}|{talk.POLITE}|{talk.PROGRAMMING}
    _\\w+_|please|but|though|tho|aber|pero|next|another|one|something|need|want
""")
ORDER = Phrases(f"{site.MAKE}|{site.WISH}|{site.CHANGE}|{site.REPAIR}|{site.SHOW}|{talk.QUESTION}")
MAKE_ONE = Phrases(f"{site.MAKE} (?:{site.FOR_ME} ){{0,3}}{site.A}")


class Guess(NamedTuple):
    intent: Intent
    sure: bool
