"""Which page a remix copies, and which of the person's suggestions it takes the place of."""

from shared.jobs.conversation import Conversation
from shared.jobs.events import Kind
from shared.jobs.flow import Result
from shared.jobs.model import Intent, Job, State
from shared.jobs.remixes import original_of, why_not_remixable
from shared.jobs.run import Outcome, Run
from shared.jobs.understanding import Basis
from shared.messages import say
from shared.pages.store import page_at


def choose_original(run: Run, conversation: Conversation) -> Outcome:
    """The page is the target, unless a button or an earlier try has chosen it."""
    work, new = run.work, run.work.new_page
    if not new.remix_of:
        with run.jobs.engine.connect() as connection:
            chosen = page_at(connection, work.target.pages[0])
        if chosen is None:
            return Outcome(Result.ANSWERED, say("remix.not_published"))
        new.remix_of = chosen.id
        new.instead_of = replaced.id if (replaced := _replaced(run, conversation)) else None
    page = original_of(run)
    if why := why_not_remixable(page):
        return Outcome(Result.ANSWERED, why)
    assert page
    work.target.pages = list(dict.fromkeys([page.path, *work.target.pages]))
    if new.instead_of:
        _keep_its_hold(run, run.jobs.get(new.instead_of))
    run.record(Kind.NOTE, f"A remix of {page.path}", targets=work.target.pages)
    return Outcome()


def _replaced(run: Run, conversation: Conversation) -> Job | None:
    """A remix with another change in mind leaves a suggestion for the same page alone."""
    said, request, pages = run.work.understanding, run.work.request, run.work.target.pages
    replied_to = [run.jobs.get(request.about)] if request.about else []
    if said.instead:
        candidates = [*replied_to, *conversation.jobs]
    else:
        # A bare "remix it", straight after the message that offers one.
        is_bare = said.unchanged and not run.work.target.named
        candidates = [*replied_to, *conversation.jobs][:1] if is_bare else []
    for job in candidates:
        is_own = request.asker is None or request.asker.is_same(job.work.request.asker)
        # A draft that its asker wanted to see first has not been offered yet.
        is_held = job.state is State.WAITING and job.intent in (Intent.EDIT, Intent.FIX)
        if is_own and job.is_about(pages) and (job.can_become_a_remix or is_held):
            return job
    return None


def _keep_its_hold(run: Run, replaced: Job) -> None:
    """What was not to be published yet is not published as a remix either."""
    said, before = run.work.understanding, replaced.work
    if not before.confirmation.confirmed:
        said.hold |= before.understanding.hold
        if before.understanding.basis is Basis.UNREAD:
            said.basis = Basis.UNREAD
