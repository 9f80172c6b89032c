"""Whether a draft would publish what other members said."""

from html import unescape

from shared.jobs.model import Job
from shared.jobs.pseudonyms import FORUM_TITLE, speaker
from shared.quotes import RUN, Quotes, words_in
from shared.site.mirror import Snapshot


def borrows_words(job: Job, site: Snapshot) -> bool:
    """The router may say that it is made from the talk. If not, the draft may still quote it."""
    said = _said_by_others(job)
    if not said or job.work.understanding.from_talk:
        return bool(said)
    before = site.without_draft().read_all(site.draft).values()
    quotes = Quotes.of(line for line in said if len(words_in(line)) >= RUN)
    quotes = quotes.sparing(job.request, *map(_text, before))
    return any(quotes.is_in(_text(content)) for content in site.draft.values() if content)


def _said_by_others(job: Job) -> list[str]:
    request = job.work.request
    # A reply with `about` is to one of the bot's own messages.
    replied_to = [request.replied_to] if request.replied_to and not request.about else []
    own = (speaker(request.asker.name) if request.asker else None, FORUM_TITLE)
    lines = (line.partition(": ") for line in [*request.context, *replied_to])
    return [text for name, _, text in lines if text and name not in own]


def _text(content: bytes) -> str:
    return "" if b"\0" in content else unescape(content.decode(errors="replace"))
