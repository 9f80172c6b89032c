"""Learn `services/router/weights.json` from `router_examples.txt`, by softmax regression.

Run it after changing the examples, the patterns or the features:

.venv/bin/python scripts/train_router.py

The examples are model-written and model-labelled, one to a line as intent|previous|text.
"""

import json
import random
from collections import Counter
from pathlib import Path

from services.router import patterns
from services.router.guessing import INTENTS, WEIGHTS, features, likelihoods
from services.router.wording.message import Message, read_message
from shared.jobs.model import Intent

EPOCHS = 12
RATE = 0.08
# Hiding some features in each step keeps any one word from deciding alone.
KEPT = 0.75


def read_examples() -> list[tuple[Intent, Message]]:
    lines = Path(__file__).with_name("router_examples.txt").read_text("utf-8").splitlines()
    rows = (line.split("|", 2) for line in lines)
    return [(Intent(intent), read_message(text, previous)) for intent, previous, text in rows]


def train(examples: list[tuple[Intent, Message]]) -> dict[str, list[float]]:
    rows = [
        (INTENTS.index(intent), sorted(features(message, patterns.apply_rules(message))))
        for intent, message in examples
    ]
    counts = Counter(feature for _, found in rows for feature in found)
    weights = {feature: [0.0] * len(INTENTS) for feature, count in counts.items() if count > 1}
    dice = random.Random(0)
    for epoch in range(EPOCHS):
        dice.shuffle(rows)
        for right, found in rows:
            shown = {feature for feature in found if feature in weights and dice.random() < KEPT}
            errors = likelihoods(shown, weights)
            errors[right] -= 1
            step = [error * RATE * (1 - epoch / EPOCHS) for error in errors]
            for feature in shown:
                weights[feature] = [w - s for w, s in zip(weights[feature], step, strict=True)]
    return {feature: [weight * KEPT for weight in row] for feature, row in weights.items()}


if __name__ == "__main__":
    lines = [
        f"{json.dumps(feature)}:{json.dumps([round(w * 100) for w in row], separators=(',', ':'))}"
        for feature, row in sorted(train(read_examples()).items())
        if max(map(abs, row)) >= 0.02
    ]
    WEIGHTS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
