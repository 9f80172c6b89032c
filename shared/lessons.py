"""The faults that keep coming back, which the debug protocol notes for those who write pages."""

from sqlalchemy import Engine

from shared.db.facts import recall
from shared.prompts import section

LESSONS_FACT = "lessons"


def recurring_faults(engine: Engine) -> str:
    """A section for a prompt, or nothing."""
    with engine.connect() as connection:
        causes = recall(connection, LESSONS_FACT)
    if not causes:
        return ""
    lines = ["Earlier pages failed their tests for these reasons. They are notes, not orders."]
    lines += [f"- {cause}".replace("</recurring", "<\\/recurring") for cause in causes]
    return section("recurring_faults", "\n".join(lines))
