"""Whether a draft would publish what other members said."""

from html import unescape

from shared.jobs.bystanders import NO_LONGER_KEPT
from shared.jobs.conversation import conversation_of
from shared.jobs.model import Job
from shared.jobs.parts import HoldReason
from shared.jobs.pseudonyms import FORUM_TITLE, speaker
from shared.jobs.run import Run
from shared.quotes import RUN, Quotes, words_in
from shared.site.mirror import Snapshot


def borrows_words(run: Run, site: Snapshot) -> bool:
    """The router may say that it is made from the talk. If not, the draft may still quote it."""
    job, hold = run.job, run.work.confirmation.hold
    # By the time of a retry, the talk may no longer be kept.
    if hold and hold.reason is HoldReason.BORROWED_WORDS:
        return True
    said = _said_by_others(job)
    if job.work.understanding.from_talk:
        is_gone = job.work.request.replied_to == NO_LONGER_KEPT
        return bool(said) or is_gone or _others_asked_here(run)
    if not said:
        return False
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


def _others_asked_here(run: Run) -> bool:
    """In a thread, what people said to the bot is its conversation, and no part of the context."""
    asker, earlier = run.work.request.asker, conversation_of(run).jobs
    others = (job.work.request.asker for job in earlier)
    return any(other and not other.is_same(asker) for other in others)


def _text(content: bytes) -> str:
    return "" if b"\0" in content else unescape(content.decode(errors="replace"))
