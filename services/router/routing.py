"""The router's stage: patterns when they are sure, then the model, then the best guess."""

from services.router.patterns import guess
from shared.jobs.events import Kind
from shared.jobs.flow import Result
from shared.jobs.model import Intent
from shared.jobs.run import Outcome, Run
from shared.llm.calls import Model, nothing_published
from shared.llm.errors import Failure, ModelError
from shared.llm.replies import object_in, one_line
from shared.prompts import prompt

QUESTION = (
    "Hang on, man, I can't tell if you want a new page out of that, so I haven't built one. "
    "If you do, say “make a page about …” or “make a … game”."
)
# Whatever the request is for, it would meet these next, so they are said at once.
HOPELESS = (Failure.OUT_OF_CREDIT, Failure.BAD_KEY, Failure.UNREACHABLE)


def route(run: Run, model: Model | None) -> Outcome:
    intent, sure = guess(run.job.text)
    if sure:
        return _decided(run, intent, "its wording")
    if model is None:
        # Safe even for "create": without a model, only the name of a stock page publishes one.
        return _decided(run, intent, "a guess")
    if asked := _ask(run, model):
        return _decided(run, asked, "the model")
    if intent is Intent.CREATE:
        return Outcome(Result.ANSWERED, QUESTION, intent=Intent.CHAT)
    return _decided(run, intent, "a guess")


def _ask(run: Run, model: Model) -> Intent | None:
    try:
        text = model.ask(run, "router", prompt("router", run.job.text)).text
    except ModelError as error:
        if error.kind in HOPELESS:
            raise nothing_published(error) from error
        return None
    answer = object_in(text, "intent")
    name = one_line(answer["intent"] if answer else text, 40).strip("\"'`.").lower()
    return Intent(name) if name in set(Intent) else None


def _decided(run: Run, intent: Intent, by: str) -> Outcome:
    run.record(Kind.NOTE, f"Taken as “{intent}”, going by {by}", intent=intent)
    return Outcome(intent=intent)
