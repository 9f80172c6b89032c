"""Ask a small model what a short message means, where no pattern could tell.

It sees the person's words and nothing else, so the model that writes cannot sway it.
"""

from shared.jobs.run import Run
from shared.llm.calls import Model
from shared.llm.errors import ModelError
from shared.llm.replies import object_in, one_line
from shared.prompts import prompt, section

# A longer message has something of its own to say.
MAX_LENGTH = 160


def meaning_of(run: Run, model: Model, speaker: str, words: str) -> str:
    """One of the labels in the speaker's prompt, or else anything."""
    if not 0 < len(words) <= MAX_LENGTH:
        return ""
    try:
        said = model.ask(run, "meaning", prompt(f"meaning_{speaker}", section("message", words)))
    except ModelError:
        return ""
    return one_line((object_in(said.text, "means") or {}).get("means"), 20).casefold()
