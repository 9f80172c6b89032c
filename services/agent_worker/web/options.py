"""A report's format, depth and citation style: from a command's options, or the person's words."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from shared.prompts import module

WORDS = {"quick": 600, "standard": 1_500, "deep": 3_500}

_REPORT = r"(?:report|research|overview|review|taxonomy|look|survey|study|literature|lit)\b"
_CITING = r"(?:citations?|references|referencing|footnotes|bibliography|sources)\b"
_ENDS = r"(?=\s*(?:$|[,.;:!?)]|please\b))"


def _style(name: str) -> str:
    """Not "Chicago style pizza", or "what the APA says"."""
    return (
        rf"\b{name}(?: ?\d+(?:th)?)?(?:[ -](?:style|format))?[ -]{_CITING}"
        rf"|\b(?:{_CITING}|cited?|style|format):? (?:them |it )?(?:in |as )?{name}\b"
        rf"|\b{name}[ -](?:style|format){_ENDS}"
        + ("" if name == "chicago" else rf"|(?:\b(?:in|use|using|with) |[,(] ?){name}\b")
    )


# The first of each is the default.
_ASKED_FOR: dict[str, dict[str, str | None]] = {
    "format": {
        "review": None,
        "literature-review": r"\blit(?:erature)?[ -](?:review|survey)|\breview of the literature",
        "taxonomy": r"\btaxonomy\b|\bclassification of\b",
    },
    "depth": {
        "standard": None,
        "quick": rf"\b(?:quick|brief|short) {_REPORT}|\bbriefly\b|\bkeep it (?:short|brief)",
        "deep": rf"\bin[ -]depth\b|\bdeep[ -]dive|\b(?:thorough|exhaustive|comprehensive|detailed)"
        rf" {_REPORT}|\b(?:thoroughly|exhaustively)\b",
    },
    "citations": {"numbered": None, **{name: _style(name) for name in ("apa", "mla", "chicago")}},
}


@dataclass(frozen=True)
class Options:
    format: str
    depth: str
    citations: str

    def instructions(self) -> str:
        """The citation style is not among them, because code writes the citations."""
        shape = module(f"research_{self.format.replace('-', '_')}")
        return f"{shape}\nDepth: {self.depth}, about {WORDS[self.depth]:,} words."


def options_of(given: Mapping[str, str], words: str) -> Options:
    """Raises `ValueError` with what to tell the person."""
    chosen = {}
    for name, choices in _ASKED_FOR.items():
        said = (c for c, pattern in choices.items() if pattern and re.search(pattern, words, re.I))
        wish = re.sub(r"[\s_]+", "-", given.get(name, "").strip().lower())
        if wish and wish not in choices:
            raise ValueError(f"For {name}, I know {', '.join(choices)}, but not “{wish[:40]}”.")
        chosen[name] = wish or next(said, next(iter(choices)))
    return Options(**chosen)
