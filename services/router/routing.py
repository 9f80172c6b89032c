"""The router's first stage: a model says what a request means, and this what follows."""

from services.router.answer import Reading, read_answer
from services.router.exact_words import read_exact_words
from services.router.follow_ups import continue_earlier, correct_build, stop_or_hold
from services.router.no_model import read_without_a_model
from services.router.situation import Situation
from shared.commands import GIT_COMMANDS, Command
from shared.jobs.events import Kind, NewEvent
from shared.jobs.flow import Result
from shared.jobs.model import CHANGES_SITE, LASTING, STORIES, Intent
from shared.jobs.parts import Remix
from shared.jobs.permissions import refusal_of_intent, refuse
from shared.jobs.run import Outcome, Run
from shared.jobs.understanding import Basis, Understanding
from shared.llm.calls import Model, nothing_published
from shared.llm.errors import ModelError
from shared.messages import say, switch_language
from shared.site.mirror import Mirror

# In a story or a lesson these are about it, unless the person leaves.
KEPT_IN_MODE = (Intent.CHAT, Intent.READ, Intent.EDIT, Intent.FIX, Intent.GIT)
GOING_BY = {
    Basis.COMMAND: "its exact words",
    Basis.MODEL: "the model",
    Basis.UNREAD: "where it was asked, as no model read it",
}


def route(run: Run, model: Model | None, mirror: Mirror) -> Outcome:
    """An intent that came with the request is final. It is read for the page and the hold."""
    given, overheard = run.job.intent, run.job.overheard
    if refused := refusal_of_intent(run.work.request.asker, given or Intent.CHAT):
        return Outcome(Result.IGNORED) if overheard else refuse(run, refused, given or Intent.CHAT)
    situation = Situation(run, mirror)
    # What visitors entered must not reach a model that writes to the site.
    if situation.about and situation.about.work.agent.read_page_data:
        run.work.request.replied_to = None
    try:
        reading = _read(run, model, situation)
    except ModelError as error:
        if not (overheard or _can_go_on_unread(given or situation.mode)):
            raise nothing_published(error) from error
        reading = None
    if overheard and not (
        reading and reading.intent and reading.understanding.basis != Basis.UNREAD
    ):
        return Outcome(Result.IGNORED)
    if reading is None:
        if not _can_go_on_unread(given or situation.mode):
            return Outcome(Result.ANSWERED, say("router.not_understood"))
        reading = Reading(situation.mode, Understanding(basis=Basis.UNREAD))
    understanding = reading.understanding
    # The person may have asked for a hold since, in another message.
    understanding.hold |= run.work.understanding.hold
    # It stays so if the job is kept in a lesson, or is handed over to a mode that only talks.
    wants_a_change = (given or reading.intent) in CHANGES_SITE or understanding.action
    understanding.may_want_change |= bool(wants_a_change)
    run.work.understanding = understanding
    switch_language(run.work.language)
    outcome = _act_on(run, situation, given or _intent_within_mode(situation, reading))
    if not understanding.from_talk:
        run.work.request.forget_older_talk()
    return outcome


def _read(run: Run, model: Model | None, situation: Situation) -> Reading | None:
    """None if the model's answer cannot be read. Raises `ModelError`."""
    exact = read_exact_words(situation)
    if exact and run.job.intent in (None, exact.intent):
        return exact
    if model is None:
        return read_without_a_model(run.job.text, situation.pages)
    return read_answer(model.ask(run, "router", situation.prompt()).text)


def _can_go_on_unread(intent: Intent | None) -> bool:
    """What such a job makes waits as a draft. Git's tools publish at once."""
    return intent is not None and intent is not Intent.GIT


def _intent_within_mode(situation: Situation, reading: Reading) -> Intent:
    # Someone who addressed the bot is answered, even if the model would ignore them.
    intent, understanding = reading.intent or Intent.CHAT, reading.understanding
    turn = situation.turn
    if not (turn and turn.intent) or understanding.leaves or intent not in KEPT_IN_MODE:
        return intent
    # A story has commands of its own, and "undo" is about the site only just after publishing.
    undoes = understanding.action is Command.UNDO and turn.commit
    is_for_git = undoes if turn.intent in STORIES else understanding.action in GIT_COMMANDS
    return Intent.GIT if is_for_git else turn.intent


def _act_on(run: Run, situation: Situation, intent: Intent) -> Outcome:
    work, understanding, mode = run.work, run.work.understanding, situation.mode
    understanding.leaves &= mode is not None and intent not in LASTING
    needs = [intent, *([mode] if mode and understanding.leaves else [])]
    if refused := next(
        filter(None, (refusal_of_intent(work.request.asker, i) for i in needs)), None
    ):
        understanding.leaves = False
        return Outcome(Result.IGNORED) if run.job.overheard else refuse(run, refused, Intent.CHAT)
    if reply := stop_or_hold(run, situation, intent):
        return Outcome(Result.ANSWERED, reply, intent=Intent.CHAT)
    if correct_build(run, situation, intent):
        return Outcome(Result.ANSWERED, say("router.joined"), intent=Intent.CHAT)
    if mode and understanding.leaves and intent is Intent.CHAT:
        return Outcome(Result.ANSWERED, say(f"router.left_{mode}"), intent=intent)
    # A Remix button has settled what is copied.
    if not work.remix:
        intent = continue_earlier(run, situation, intent)
    understanding.remix &= intent is Intent.CREATE
    if understanding.remix and not work.remix:
        work.remix = Remix(wants_change=not understanding.unchanged)
    if intent in LASTING and (mode or intent in situation.past_modes):
        # It goes on here, not in a new thread.
        work.request.thread = None
    said = understanding.model_dump(
        mode="json", exclude_defaults=True, exclude={"earlier", "basis", "may_want_change"}
    )
    why = ", ".join(f"{name}: {value}" for name, value in said.items())
    going_by = GOING_BY[understanding.basis]
    note = NewEvent(
        Kind.NOTE, f"Taken as “{intent}”, going by {going_by}", {"intent": intent, "why": why}
    )
    return Outcome(intent=intent, note=note)
