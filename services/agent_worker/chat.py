"""Small talk, and a plain "no" to what Sportello cannot do."""

from shared.jobs.flow import Result
from shared.jobs.model import Intent
from shared.jobs.run import Outcome, Run, StageFailed
from shared.llm.calls import Model
from shared.llm.errors import ModelError
from shared.prompts import prompt
from shared.site.stock import HOW_TO_ADD_A_MODEL, OFFER

# Written by code, because a model asked to do these would be tempted to say that it had.
CANNOT = {
    Intent.READ: "look things up on the site (its front page lists everything)",
    Intent.EDIT: "change a page that's already there",
    Intent.FIX: "fix a page that's already there",
    Intent.SEARCH: "search the web",
    Intent.RESEARCH: "do research",
    Intent.GIT: "undo or commit on request",
    Intent.CONFIG: "switch models from chat",
    Intent.COWRITE: "write a story in turns",
    Intent.TUTOR: "give lessons",
}


def answer(run: Run, model: Model | None) -> Outcome:
    if run.job.intent in CANNOT:
        instead = "I can make you a new page, though: say “make a …”." if model else OFFER
        return Outcome(
            Result.ANSWERED,
            f"Sorry, man, I can't {CANNOT[run.job.intent]}, so I did nothing. {instead}",
        )
    if model is None:
        return Outcome(
            Result.ANSWERED,
            "Hey, man. Doc Sportello. I've got no model to think with, so I'm not much for "
            f"conversation. {OFFER}\n{HOW_TO_ADD_A_MODEL}",
        )
    try:
        completion = model.ask(run, "chat", prompt("chat", run.job.text))
    except ModelError as error:
        raise StageFailed(f"Bummer, man. {error}") from error
    text = completion.text.strip()
    if not text:
        raise StageFailed("Bummer, man. The model came back with nothing. Ask me again?")
    return Outcome(Result.ANSWERED, f"{text}… (cut off there)" if completion.truncated else text)
