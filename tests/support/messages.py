"""Tell which message of the catalogue a text holds, without repeating its wording."""

import re
from string import Formatter

from services.agent_worker.stories.wording import wording_for
from shared.messages import catalogue


def said(text, key, language="en", **values):
    """Whether `text` holds that message. A field that `values` leaves out may be anything."""
    pattern = ""
    for literal, field, spec, _ in Formatter().parse(catalogue(language)[key]):
        pattern += re.escape(literal)
        if field is not None:
            pattern += re.escape(format(values[field], spec)) if field in values else ".*?"
    return bool(re.search(pattern, text or "", re.DOTALL))


def story_said(text, key, language="en"):
    """As `said`, for the words around a story, which come in the writer's language."""
    return wording_for(language)[key] in text
