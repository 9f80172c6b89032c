"""How much of an unfinished answer is fit to show."""

import re

from sqlalchemy import Engine, select

from shared.db.tables import model_calls
from shared.jobs.model import Job

CALLS_LOOKED_AT = 20
# Whatever may turn out to be thinking, a tool call written as text, or a link that the agent has
# yet to check. The answer holds still there, and the rest comes with the finished reply.
# A name or a run of backticks is tried only from its start, and never given back: that is linear.
_DOUBTFUL = re.compile(
    r"""
      (?:```\w*+\s*+)? (?: \[\s*+ )?                      # A call that has reached its arguments
        (?: (?<![\w.]) [\w.]++ (?::\d++)? \s*+\(\s*+ | TOOL_NAME (?::\d++)? \s*+ )?
        (?: \{ | <(?![\s\d]) | \[TOOL | \[[A-Z_]*+\Z )
    | (?:```\w*+\s*+)? TOOL_NAME (?: \( | (?::\d*+)? \s*+ (?:`++\w*+\s*+)? \Z )    # or may do so
    | (?<!`) `++\w*+\s*+\Z
    | https?:
    """.replace("TOOL_NAME", r"(?<![\w.]) (?:\w*+\.)*+ (?=\w+_) \w++"),
    re.VERBOSE,
)


def answer_so_far(engine: Engine, job: Job) -> str:
    so_far = fit_to_show(job.streamed or "")
    return "" if not so_far or _thinks_unmarked(engine) else so_far


def fit_to_show(streamed: str) -> str:
    if "</think" in streamed:
        return ""
    doubtful = _DOUBTFUL.search(streamed)
    return streamed[: doubtful.start() if doubtful else None].strip()


def _thinks_unmarked(engine: Engine) -> bool:
    """Whether a model in use marks only the end of its thinking, which is too late for a stream."""
    said = model_calls.c.completion["message"]["content"].astext
    query = (
        select(said.contains("</think>") & ~said.contains("<think>"))
        .order_by(model_calls.c.id.desc())
        .limit(CALLS_LOOKED_AT)
    )
    with engine.connect() as connection:
        return any(connection.scalars(query))
