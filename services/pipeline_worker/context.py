"""The person's own words, with enough of what came before to know what "that" is."""

from shared.jobs.conversation import conversation_of
from shared.jobs.run import Run
from shared.prompts import section

MESSAGES = 4
MESSAGE_LENGTH = 1_500


def request_in_context(run: Run) -> str:
    recent = conversation_of(run.jobs, run.job).messages()[1][-MESSAGES:]
    lines = "\n".join(f"{said.role}: {said.text[:MESSAGE_LENGTH]}" for said in recent)
    background = "Background only; use it if the request refers to it.\n"
    before = section("earlier_messages", background + lines) if recent else ""
    return before + section("request", run.job.request)
