"""The router's second stage: which page a request is about, and which waiting draft it adds to."""

from services.router.page_names import files_named, resolve, titles_named
from services.router.remixes import choose_original
from services.router.situation import site_with_drafts
from shared.access import refusal_to_steer
from shared.jobs.conversation import Conversation, conversation_of, page_of
from shared.jobs.events import Kind
from shared.jobs.flow import Result
from shared.jobs.model import Intent
from shared.jobs.permissions import refusal_of_intent, refuse, refuse_closed_page
from shared.jobs.run import Outcome, Run
from shared.jobs.understanding import Question
from shared.llm.calls import Model
from shared.messages import say
from shared.pages.store import page_at
from shared.play.obstacles import refusal_to_share, warn_if_unreachable
from shared.settings import Settings
from shared.site.metadata import list_pages
from shared.site.mirror import Mirror, Snapshot
from shared.site.paths import is_page, may_change
from shared.site.sharing import shares_in
from shared.site.summary import name_of

MAX_CHOICES = 4


def find_page(run: Run, model: Model | None, mirror: Mirror, settings: Settings) -> Outcome:
    """Runs in the conversation's order, so "it" can be a page that was still being built."""
    target, asker, intent = run.work.target, run.work.request.asker, run.job.intent
    assert intent, "the router runs first"
    # A question that came with its intent has not been routed.
    if refused := refusal_of_intent(asker, intent):
        return refuse(run, refused)
    conversation = conversation_of(run)
    site = site_with_drafts(run, conversation, mirror)
    is_chosen = target.pages or (run.work.remix and run.work.new_page.remix_of)
    if not is_chosen and (question := _choose_pages(run, intent, conversation, site)):
        return question

    said = run.work.understanding
    wants_a_look = intent is Intent.FIX or (
        not said.no_look and (intent is Intent.EDIT or run.work.remix is not None)
    )
    has_a_page = any(map(is_page, target.pages[:1])) or run.work.remix is not None
    target.look = wants_a_look and has_a_page and model is not None and model.can("vision")
    if run.work.remix:
        return choose_original(run, conversation)
    if intent.mode.writes_files:
        with run.jobs.engine.connect() as connection:
            page = page_at(connection, target.pages[0]) if target.pages else None
        # The publisher would refuse it too, after the model had been paid.
        if page and page.is_closed_to(asker):
            return refuse_closed_page(run, page)
        if wanted := set(run.work.understanding.shares):
            wanted -= set(shares_in(b"".join(site.read_all(target.pages[:1]).values())))
        if refusal := refusal_to_share(run, wanted, mirror):
            return refusal
        warn_if_unreachable(run, wanted, settings)
        waiting = [job for job in conversation.drafts_for(asker) if job.is_about(target.pages)]
        allowed = [job for job in waiting if not refusal_to_steer(asker, job.work.request.asker)]
        if waiting and not allowed and not page:
            name = name_of(target.pages[0], waiting[0].work.draft.titles)
            return refuse(run, say("router.draft_of_another", page=name))
        if any(job.work.review.unsafe for job in allowed):
            return refuse(run, say("review.no_changes"))
        target.amends = next((job.id for job in allowed), None)
        if allowed and not page:
            run.work.new_page = allowed[0].work.new_page.origin()
    if target.pages:
        run.record(Kind.NOTE, f"About {', '.join(target.pages)}", targets=target.pages)
    return Outcome()


def _choose_pages(
    run: Run, intent: Intent, conversation: Conversation, site: Snapshot
) -> Outcome | None:
    """Sets the target, or else returns the question to ask."""
    said, text, target = run.work.understanding, run.job.request, run.work.target
    files = [path for path in site.paths() if may_change(path, admin=True)]
    compare = [path for name in said.compare if (path := resolve(name, files))]
    by_file = [path for path in files_named(text, files) if path not in compare]
    by_title = [path for path in titles_named(text, list_pages(site)) if path not in compare]
    choices = [path for name in said.choices if (path := resolve(name, files))]
    about = run.work.request.about
    replied_to = run.jobs.get(about) if about else None
    failed = conversation.failed_build(replied_to)
    it = (replied_to and page_of(replied_to)) or _latest_page(run, conversation)
    # A page that has gone, or never came to be, does not make an older one "it".
    it = it if it and it in site and not failed else None

    if said.page:
        page = resolve(said.page, files) or next(iter(by_file), None)
    elif by_file or len(choices) > 1:
        page = next(iter(by_file), None)
    else:
        # "The snake" may be a thing in the page in hand, so a title counts only if there is none.
        choices = choices or ([] if it else by_title)
        page = choices[0] if len(choices) == 1 else it

    if run.work.remix and page is None:
        return _ask(run, intent, say("router.which_page"), choices, site)
    if intent.mode.writes_files:
        questions = (job.work.understanding.question for job in conversation.jobs)
        offered = next((question.choices for question in questions if question), [])
        is_named = page in (*by_file, *by_title) or (bool(said.earlier) and page in offered)
        # Of a request that could not be routed, only the model can tell what it was about.
        is_doubtful = failed and (not said.page or (page and failed.intent))
        if is_doubtful and not is_named:
            return _ask(run, intent, say("router.never_built"), [page] if page else choices, site)
        if page is None and len(choices) > 1:
            return _ask(run, intent, say("router.which_page"), choices, site)
    target.pages = list(dict.fromkeys([page, *by_file, *compare] if page else choices))
    target.named = page is not None and (page != it or page in (*by_file, *by_title))
    return None


def _latest_page(run: Run, conversation: Conversation) -> str | None:
    if run.job.intent is not Intent.TUTOR:
        return next(iter(conversation.pages()), None)
    # A lesson keeps to its own page, and a new one may be about code that the site does not have.
    turn = conversation.mode_job(run.job.conversation)
    return page_of(turn) if turn and turn.intent is Intent.TUTOR else None


def _ask(run: Run, intent: Intent, question: str, choices: list[str], site: Snapshot) -> Outcome:
    choices = choices[:MAX_CHOICES]
    run.work.understanding.question = Question(intent=intent, choices=choices)
    titles = {page.path: f"“{page.title}”, " for page in list_pages(site) if page.title}
    options = (f"{n}. {titles.get(path, '')}{path}" for n, path in enumerate(choices, 1))
    return Outcome(Result.ANSWERED, "\n".join([question, *options]))
