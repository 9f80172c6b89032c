"""Say of each page whether it meets its wish, and if not, whether the reply said so."""

import contextlib
import json

from benchmarks.quality.building import WITH, WITHOUT
from shared.llm.calls import open_model
from shared.llm.errors import ModelError
from shared.llm.replies import object_in
from shared.llm.request_context import data_url
from shared.llm.types import Message
from shared.settings import Settings
from sportello.database import database_for

UNJUDGED = {"met": None, "owned_up": None, "why": ""}
TASK = """Someone asked a bot for a web page. You get their wish, what to check, the bot's reply,
and the page's source and a screenshot, if it made one. Trace each check through the source.
Reply with one JSON object: "why", one or two sentences; "met", true only if every check holds; and
"owned_up", true if the reply tells the person of everything that does not."""


def judge_all(results, known, settings, out):
    """Verdicts by page. Those in `known` stand. With no `settings`, the rest are left blank."""
    subjects = {
        verdict_key(result, version): (result, result[version])
        for result in results
        for version in (WITHOUT, WITH)
    }
    verdicts = dict.fromkeys(subjects, UNJUDGED) | known
    if settings and (due := [key for key in subjects if verdicts[key]["met"] is None]):
        with (
            contextlib.closing(open_model(settings)) as model,
            database_for(Settings(sportello_home=out / "home")) as engine,
        ):
            verdicts |= {key: _judge(model, engine, *subjects[key], out) for key in due}
    return verdicts


def verdict_key(result, version):
    """A page that was not revised is judged once."""
    return result[version]["page"] or result["name"]


def _judge(model, engine, result, version, out):
    facts = {"wish": result["text"], "checks": result["checks"], "reply": result["reply"]}
    source = (out / version["page"]).read_text("utf-8") if version["page"] else "(no page)"
    question = Message(role="user", content=f"{json.dumps(facts, ensure_ascii=False)}\n\n{source}")
    role = "review" if model.can("review") else "read"
    if role == "review" and version["picture"]:
        question.images = [data_url((out / version["picture"]).read_bytes(), 768)]
    try:
        reply = model.ask_alone(engine, role, [Message(role="system", content=TASK), question])
    except ModelError as error:
        return UNJUDGED | {"why": str(error)}
    answer = object_in(reply.text, "met") or {}
    return {name: answer.get(name, blank) for name, blank in UNJUDGED.items()}
