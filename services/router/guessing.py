"""Guess a request's intent with no model: the patterns, weighed together with its words.

Patterns are exact, and miss most new wording. Weights learned from example messages cover that,
and are trusted only when one intent is far ahead. `scripts/train_router.py` makes them.
"""

import json
import math
from array import array
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from services.router import patterns
from services.router.rules import Guess
from services.router.wording import talk
from services.router.wording.message import Message, read_message
from shared.jobs.model import CHANGES_SITE, Intent

WEIGHTS = Path(__file__).with_name("weights.json")
# Game mode is co-writing with particular words in it, so it has no weights of its own.
INTENTS: list[Intent] = [intent for intent in Intent if intent is not Intent.GAME]
MAX_WORDS = 60
# How likely an intent has to be for a sure guess, when the patterns have no sure one.
SURE_IF_HARMLESS = 0.88
SURE_IF_IT_CHANGES_THE_SITE = 0.98
# Below this the words contradict a sure pattern, and a model should decide.
PLAUSIBLE = 0.8

Weights = Mapping[str, Sequence[float]]


def guess(text: str, previous: str | None = None) -> Guess:
    """`previous` is the bot's last action in the conversation, such as "edited src/snake.html"."""
    message = read_message(text, previous)
    pattern = patterns.apply_rules(message)
    chances = likelihoods(features(message, pattern), _shipped())
    chance, likeliest = max(zip(chances, INTENTS, strict=True))
    # Only the patterns' exact words settle a waiting draft.
    holding = message.after_draft
    if pattern.sure:
        plausible = chances[INTENTS.index(pattern.intent)] >= PLAUSIBLE
        harmless = pattern.intent not in CHANGES_SITE
        return Guess(pattern.intent, plausible or harmless or holding)
    if likeliest not in CHANGES_SITE:
        # "Write a story" reads like co-writing, and may well be a request for a page.
        disputed = holding or pattern.intent is Intent.CREATE
        # "Try the research again" is an order, which small talk has no tool to carry out.
        disputed |= likeliest is Intent.CHAT and message.orders(talk.AGAIN)
        return Guess(likeliest, chance >= SURE_IF_HARMLESS and not disputed)
    # Asking for a page and asking about one share too many words, and so do git's orders and
    # its questions.
    agreed = pattern.intent is likeliest and likeliest not in (Intent.CREATE, Intent.GIT)
    likely = chance >= SURE_IF_IT_CHANGES_THE_SITE
    return Guess(likeliest, agreed and likely and not message.in_doubt)


def features(message: Message, pattern: Guess) -> set[str]:
    words = message.words.split()[:MAX_WORDS]
    action = (message.previous or "none").split(" ")[0]
    found = {
        "always",
        f"after {action}",
        f"pattern {pattern.intent} {pattern.sure}",
        f"pattern {pattern.intent} after {action}",
        f"length {min(len(words) // 4, 5)}",
    }
    found.update(f"word {word}" for word in words)
    found.update(f"pair {a} {b}" for a, b in zip(["^", *words], [*words, "$"], strict=True))
    # Pieces of words carry over to typos, and to other forms of the word.
    padded = [f"<{word}>" for word in words]
    found.update(word[at : at + 4] for word in padded for at in range(min(len(word), 20) - 3))
    return found


def likelihoods(found: set[str], weights: Weights) -> list[float]:
    """One for each of `INTENTS`. They add up to 1."""
    rows = [weights[feature] for feature in sorted(found) if feature in weights]
    scores = [sum(column) for column in zip([0.0] * len(INTENTS), *rows, strict=True)]
    odds = [math.exp(score - max(scores)) for score in scores]
    return [odd / sum(odds) for odd in odds]


@cache
def _shipped() -> Weights:
    hundredths = json.loads(WEIGHTS.read_text("utf-8"))
    # Lists of floats would take three times the memory.
    return {name: array("d", (each / 100 for each in row)) for name, row in hundredths.items()}
