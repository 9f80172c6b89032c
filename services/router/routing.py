"""The router's stages: what a request is for, and then, when its turn comes, which page."""

import re
from functools import partial

from services.router import lasting, patterns
from services.router.guessing import guess
from services.router.targets import find_targets, pick
from shared.access import refusal_to_steer
from shared.jobs.conversation import Conversation, conversation_of, page_of
from shared.jobs.events import Kind, Told
from shared.jobs.flow import Result
from shared.jobs.model import CHANGES_SITE, Intent, Job, Question
from shared.jobs.permissions import refusal_of_intent, refuse
from shared.jobs.run import Outcome, Run
from shared.llm.calls import Model, nothing_published
from shared.llm.errors import Failure, ModelError
from shared.llm.replies import object_in, one_line
from shared.prompts import prompt, section
from shared.site.metadata import list_pages
from shared.site.mirror import Mirror, Snapshot
from shared.site.paths import HUB, THEME

WISHES = {
    Intent.CREATE: "a new page",
    Intent.EDIT: "a page changed",
    Intent.FIX: "a page fixed",
    Intent.RESEARCH: "a research report published",
    Intent.GIT: "something published or undone",
}
_ASSENT = r"y|yes+|yeah?|yep|yup|sure|ok|okay|please|do|i do|do it|go ahead|ja|s[ií]|oui|man|thanks"
YES = re.compile(rf"\W*(?:(?:{_ASSENT})\b\W*){{1,5}}", re.IGNORECASE)
POINTS_AT_A_PAGE = re.compile(r"\b(?:it|its|this|that|page|game|my)\b", re.IGNORECASE)
# Whatever the request is for, it would meet these next, so they are said at once.
HOPELESS = (Failure.OUT_OF_CREDIT, Failure.DAILY_LIMIT, Failure.BAD_KEY, Failure.UNREACHABLE)


def route(run: Run, model: Model | None, mirror: Mirror) -> Outcome:
    """Patterns when they are sure, then the model, then the best guess or a question."""
    if refused := refusal_of_intent(run.work.asker, Intent.CHAT):
        return refuse(run, refused, Intent.CHAT)
    text, conversation = run.job.text, conversation_of(run)
    if answered := _as_an_answer(run, conversation, mirror):
        return _decided(
            run,
            answered,
            "the answer to my question",
            "It answers the question that was just asked.",
        )

    replied_to = page_of(run.jobs.get(run.work.about)) if run.work.about else None
    previous = conversation.last_action() or (replied_to and f"edited {replied_to}")
    intent, sure = guessed = guess(text, previous)
    turn = lasting.latest_turn(run, conversation)
    if turn and turn.intent and lasting.leaves(text):
        if refused := refusal_of_intent(run.work.asker, turn.intent):
            return refuse(run, refused, Intent.CHAT)
        run.work.leaves = True
        return Outcome(Result.ANSWERED, lasting.LEFT[turn.intent], intent=Intent.CHAT)
    if kept := lasting.lasting_intent(run, conversation, turn, guessed, partial(_ask, run, model)):
        run.work.thread = None
        return _decided(run, kept, "the conversation", "There is a story or a lesson here.")
    intent = lasting.story_or_game(intent, text)
    run.work.routed_surely = sure
    run.work.may_want_change = intent in (Intent.CREATE, Intent.EDIT, Intent.FIX)
    if sure:
        return _decided(
            run, intent, "its wording", "The patterns were sure, so no model was asked."
        )
    unsure = f"The wording suggested “{intent}”, but not surely"
    if model is None:
        # Safe whatever the guess: with no model, only an exact request changes anything.
        # So anything that may name a stock page is given the chance to.
        may_be_stock = patterns.guess(text, previous).intent is Intent.CREATE
        return _decided(
            run,
            Intent.CREATE if may_be_stock else intent,
            "a guess",
            f"{unsure}, and there is no model to ask.",
        )
    if asked := _ask(run, model, previous):
        return _decided(run, asked, "the model", f"{unsure}, so the model was asked.")
    unsure += ", and the model gave no usable answer"
    # There is no use in asking whether they want what they may not have.
    if refusal_of_intent(run.work.asker, intent):
        return _decided(run, Intent.CHAT, "a guess", f"{unsure}. This person may not ask for that.")
    if intent not in CHANGES_SITE:
        return _decided(run, intent, "a guess", f"{unsure}. A wrong guess changes nothing.")
    run.record(Kind.NOTE, "Asked what was meant", why=f"{unsure}. A guess never changes the site.")
    run.work.question = Question(intent=intent)
    return Outcome(
        Result.ANSWERED,
        f"Hang on, man, I can't tell if you want {WISHES[intent]}, so I haven't touched anything. "
        "Do you? Say “yes”, or put it another way.",
        intent=Intent.CHAT,
    )


def find_page(run: Run, mirror: Mirror) -> Outcome:
    """Runs in the conversation's order, so "it" can be a page that was still being built."""
    work, intent = run.work, run.job.intent
    # A command names its intent, and so has not been through `route`.
    if intent and (refused := refusal_of_intent(work.asker, intent)):
        return refuse(run, refused)
    work.asked_to_hold = patterns.wants_to_hold(run.job.request)
    work.bare_undo = intent is Intent.GIT and patterns.asks_to_undo(run.job.text)
    if intent in (Intent.CREATE, Intent.RESEARCH):
        return Outcome()

    conversation = conversation_of(run)
    site = _site(run, conversation, mirror)
    pages = list_pages(site)
    if intent is Intent.TUTOR:
        work.targets = work.targets or _page_to_study(run, conversation, site)
    elif not work.targets:
        replied_to = page_of(run.jobs.get(work.about)) if work.about else None
        recent = [page for page in (replied_to, *conversation.pages()) if page and page in site]
        files = [path for path in site.paths() if path.startswith("src/") or path in (HUB, THEME)]
        found = find_targets(run.job.request, pages, files, recent)
        if found.choices and intent in CHANGES_SITE:
            work.question = Question(intent=intent, choices=found.choices)
            titles = {page.path: f"“{page.title}”, " if page.title else "" for page in pages}
            options = (f"{n}. {titles.get(p, '')}{p}" for n, p in enumerate(found.choices, 1))
            question = "Which one do you mean, man? I haven't touched anything yet."
            return Outcome(Result.ANSWERED, "\n".join([question, *options]))
        work.targets, work.named = found.pages or found.choices, found.named

    if intent in (Intent.EDIT, Intent.FIX):
        waiting = [job for job in conversation.waiting() if job.is_about(work.targets)]
        allowed = [job for job in waiting if not refusal_to_steer(work.asker, job.work.asker)]
        if waiting and not allowed:
            return refuse(
                run,
                f"Someone else's draft of {work.targets[0]} is waiting here, man. Only they or an "
                "admin can add to it, so try again once it's published or discarded.",
            )
        work.amends = next((job.id for job in allowed), None)
    if work.targets:
        run.record(Kind.NOTE, f"About {', '.join(work.targets)}", targets=work.targets)
    return Outcome()


def _page_to_study(run: Run, conversation: Conversation, site: Snapshot) -> list[str]:
    """One that is named, or else the lesson's own. A new lesson's "it" is the latest page."""
    text, *pasted = run.job.request.split("```")
    turn = conversation.mode_job(run.job.conversation)
    if turn and turn.intent is Intent.TUTOR:
        recent = turn.work.targets
    else:
        replied_to = page_of(run.jobs.get(run.work.about)) if run.work.about else None
        latest = conversation.pages() if POINTS_AT_A_PAGE.search(text) and not pasted else []
        recent = [page for page in (replied_to, *latest) if page]
    files = [path for path in site.paths() if path.startswith("src/") or path in (HUB, THEME)]
    # With some recent page, even one that is none, a passing word does not count as a title.
    found = find_targets(text, list_pages(site), files, recent or [""])
    return [path for path in (*found.pages, *found.choices, *recent) if path in site][:1]


def _site(run: Run, conversation: Conversation, mirror: Mirror) -> Snapshot:
    """With the pages that exist only in this conversation's waiting drafts."""
    drafts = (run.jobs.draft(job.id) for job in conversation.waiting())
    added = {path: new for draft in drafts for path, new in draft.items() if new is not None}
    return mirror.at(run.site(mirror).head, added)


def _as_an_answer(run: Run, conversation: Conversation, mirror: Mirror) -> Intent | None:
    last = _last_from_asker(run, conversation)
    if last is None or (question := last.work.question) is None:
        return None
    if question.choices:
        listed = {page.path: page for page in list_pages(_site(run, conversation, mirror))}
        chosen = pick(run.job.text, [listed[path] for path in question.choices if path in listed])
        if chosen is None:
            return None
        run.work.targets, run.work.named = [chosen], True
    elif not YES.fullmatch(run.job.text):
        return None
    run.work.earlier, run.work.about = [last.request], last.work.about
    return question.intent


def _last_from_asker(run: Run, conversation: Conversation) -> Job | None:
    """In a shared thread, one person's "yes" must not set another's request going."""
    asker = run.work.asker
    own = (job for job in conversation.jobs if asker is None or asker.is_same(job.work.asker))
    return next(own, None)


def _ask(run: Run, model: Model | None, previous: str | None) -> Intent | None:
    if model is None:
        return None
    task = (section("last_action", f"The bot {previous}") if previous else "") + run.job.text[
        :4_000
    ]
    try:
        text = model.ask(run, "router", prompt("router", task)).text
    except ModelError as error:
        if error.kind in HOPELESS:
            raise nothing_published(error) from error
        return None
    answer = object_in(text, "intent")
    name = one_line(answer["intent"] if answer else text, 40).strip("\"'`.").lower()
    return Intent(name) if name in set(Intent) else None


def _decided(run: Run, intent: Intent, by: str, why: str) -> Outcome:
    if refused := refusal_of_intent(run.work.asker, intent):
        return refuse(run, refused, Intent.CHAT)
    run.work.asked_to_hold = patterns.wants_to_hold(run.job.request)
    note = Told(Kind.NOTE, f"Taken as “{intent}”, going by {by}", {"intent": intent, "why": why})
    return Outcome(intent=intent, note=note)
