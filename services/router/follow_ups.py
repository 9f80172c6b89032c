"""Messages about an earlier request: to stop, hold or correct it, or to go on with it."""

from services.router.page_names import files_named, resolve
from services.router.situation import Situation
from shared.commands import STOPS, Command
from shared.jobs.controls import job_to_control
from shared.jobs.conversation import page_of
from shared.jobs.corrections import join_build
from shared.jobs.model import CHANGES_SITE, Intent, Job, Stage, State
from shared.jobs.run import Run
from shared.jobs.store import Conflict
from shared.jobs.understanding import Basis
from shared.messages import say

MAKES_SOMETHING = CHANGES_SITE - {Intent.GIT}


def stop_or_hold(run: Run, situation: Situation, intent: Intent) -> str | None:
    """The reply, if the message asks only to stop or hold a job that is under way.

    With a new request as well, a stop that came too late is reported in that request's reply.
    """
    said, asker = run.work.understanding, run.work.request.asker
    stops = said.action in STOPS
    # With any other intent, the hold is for what this message asks for.
    asks_nothing_else = intent in (Intent.CHAT, Intent.GIT)
    if not (stops or (said.hold and asks_nothing_else)):
        return None
    if not (job := job_to_control(run.jobs, Command.STOP, run.job.conversation, asker, run.job)):
        said.stop_too_late = not asks_nothing_else and _has_just_published(run, situation)
        return None
    try:
        run.jobs.cancel(job.id) if stops else run.jobs.hold(job.id)
    except Conflict as conflict:
        if asks_nothing_else:
            return str(conflict)
        said.stop_too_late = True
    return say("router.stopped" if stops else "router.held") if asks_nothing_else else None


def correct_build(run: Run, situation: Situation, intent: Intent) -> bool:
    """Whether the message was a change to the person's own build, and has joined it."""
    said, asker = run.work.understanding, run.work.request.asker
    if run.job.intent or not (
        intent is Intent.EDIT or (intent is Intent.CREATE and said.continues)
    ):
        return False
    own = (
        job
        for job in situation.conversation.jobs
        if _asks_for_a_change(job) and (asker is None or asker.is_same(job.work.request.asker))
    )
    about = situation.about
    build = next((job for job in own if not (about and page_of(about)) or job.id == about.id), None)
    # It may have been routed since this message was.
    build = build and run.jobs.get(build.id)
    if not build or build.intent is not Intent.CREATE or build.stage is Stage.ROUTER:
        return False
    paths = [page.path for page in situation.pages]
    named = [said.page or "", *said.choices, *files_named(run.job.text, paths)]
    others = {resolve(name, paths) for name in named} - {None, page_of(build), *said.compare}
    if others or not join_build(run.jobs, build, run.job):
        return False
    run.work.agent.follows = build.id
    return True


def _has_just_published(run: Run, situation: Situation) -> bool:
    """Whether the person's previous request in this conversation ended in a commit."""
    asker, earlier = run.work.request.asker, situation.conversation.jobs
    own = (job for job in earlier if asker is None or asker.is_same(job.work.request.asker))
    latest = next(own, None)
    return bool(latest and latest.commit)


def continue_earlier(run: Run, situation: Situation, intent: Intent) -> Intent:
    """Take over the request that this message completes or repeats. Returns the intent to use."""
    said, asker = run.work.understanding, run.work.request.asker
    # Talk in between, such as "what happened?", is passed over.
    earlier = next(filter(_asks_for_a_change, situation.conversation.jobs), None)
    if intent not in MAKES_SOMETHING or earlier is None or earlier.commit:
        return intent
    before = earlier.work.understanding
    chose = before.question and resolve(said.page or "", before.question.choices)
    if not (chose or said.continues):
        return intent
    # Whoever goes on with it, and however, what was held or never read is not published unasked.
    said.hold |= before.hold
    if before.basis in (Basis.NONE, Basis.UNREAD):
        said.basis = Basis.UNREAD
    # In a shared thread, one person's words do not set another's request going.
    is_own = asker is None or asker.is_same(earlier.work.request.asker)
    if not (is_own and earlier.stopped_at) or earlier.state is State.WAITING:
        return intent
    failed = situation.conversation.failed_build()
    if failed and failed.intent and not chose:
        if said.page and not failed.work.remix:
            return intent
        # To fix a page that was never built is to build it.
        earlier, intent = failed, run.job.intent or failed.intent
        said.hold |= failed.work.understanding.hold
    said.earlier, run.work.request.about = [earlier.request], earlier.work.request.about
    said.from_talk |= earlier.work.understanding.from_talk
    said.live_data |= earlier.work.understanding.live_data
    said.shares = said.shares or earlier.work.understanding.shares
    if earlier.work.remix:
        _go_on_with_remix(run, earlier)
        return run.job.intent or Intent.CREATE
    return intent


def _go_on_with_remix(run: Run, earlier: Job) -> None:
    said, before = run.work.understanding, earlier.work
    assert before.remix
    adds_a_change = said.remix and not said.unchanged and not before.understanding.question
    said.unchanged = not (before.remix.wants_change or adds_a_change)
    said.remix, said.instead = True, said.instead or before.understanding.instead
    # The model may name the original, or the copy that never came to be.
    original = before.new_page.original
    known = [*before.target.pages[:1], *([original.path] if original else [])]
    is_the_same = not said.page or resolve(said.page, known)
    if is_the_same and run.job.intent in (None, Intent.CREATE):
        run.work.new_page = before.new_page.origin()


def _asks_for_a_change(job: Job) -> bool:
    return bool(job.commit) or job.intent is None or job.intent in MAKES_SOMETHING
