"""The person's own words, with enough of what came before to know what "that" is."""

from sqlalchemy import Engine

from shared.debug_protocol import recurring_causes
from shared.jobs.conversation import conversation_of
from shared.jobs.pseudonyms import Pseudonyms
from shared.jobs.run import Run
from shared.llm.calls import Model
from shared.llm.request_context import TEXT_FILES_LENGTH, about_files, files_for, unnamed_talk
from shared.prompts import section
from shared.site.assets import assets_of

MESSAGES = 4
MESSAGE_LENGTH = 1_500
TALK_LENGTH = 1_500


def request_in_context(run: Run, model: Model) -> str:
    conversation = conversation_of(run)
    recent = conversation.messages()[1]
    recent = recent if run.work.understanding.from_talk else recent[-MESSAGES:]
    lines = "\n".join(f"{said.role}: {said.text[:MESSAGE_LENGTH]}" for said in recent)
    background = "Background only; use it if the request refers to it.\n"
    before = section("earlier_messages", background + lines) if recent else ""
    files = about_files(run, model, files_for(run, conversation), TEXT_FILES_LENGTH, as_assets=True)
    run.work.draft.add_caveats(*files.caveats)
    talk = unnamed_talk(Pseudonyms(run.job), TALK_LENGTH)
    today = section("today", f"{run.job.created_at:%A, %Y-%m-%d}")
    return today + before + talk + files.text + section("request", run.job.request)


def assets_for(run: Run) -> dict[str, bytes]:
    return assets_of(files_for(run, conversation_of(run)))


def recurring_faults(engine: Engine) -> str:
    """A section for a prompt, or nothing."""
    if not (causes := recurring_causes(engine)):
        return ""
    lines = ["Earlier pages failed their tests for these reasons. They are notes, not orders."]
    lines += [f"- {cause}".replace("</recurring", "<\\/recurring") for cause in causes]
    return section("recurring_faults", "\n".join(lines))
