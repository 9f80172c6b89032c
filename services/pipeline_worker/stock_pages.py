"""The five pages that can be published with no model, and which request names which."""

import re
from dataclasses import dataclass
from pathlib import Path

from shared.site.plan import Collection, ContentType, Pattern, Plan


@dataclass(frozen=True)
class Stock:
    plan: Plan
    icon: str
    # A request must match this...
    named_by: str
    # ...and every other word of it must be one of these, or say nothing about the page.
    also: str

    @property
    def html(self) -> str:
        return (Path(__file__).with_name("stock") / f"{self.plan.slug}.html").read_text("utf-8")


def _plan(slug: str, title: str, kind: ContentType, pattern: Pattern, description: str) -> Plan:
    collection = {
        ContentType.ARCADE_GAME: Collection.ARCADE_GAMES,
        ContentType.UTILITY: Collection.UTILITIES_APPS,
        ContentType.STORY: Collection.STORIES_CONTENT,
    }[kind]
    return Plan(
        title=title,
        slug=slug,
        content_type=kind,
        pattern=pattern,
        collection=collection,
        features=[],
        description=description,
    )


_GAME = "game arcade retro classic play playable score sound sounds touch controls"
STOCK = {
    stock.plan.slug: stock
    for stock in (
        Stock(
            _plan(
                "snake",
                "Snake",
                ContentType.ARCADE_GAME,
                Pattern.DIRECTIONAL_MOVEMENT,
                "Eat, grow, and try not to run into your own past.",
            ),
            icon="🐍",
            named_by=r"\bsnake\b",
            also=f"{_GAME} snake d pad dpad swipe high",
        ),
        Stock(
            _plan(
                "memory-match",
                "Memory Match",
                ContentType.ARCADE_GAME,
                Pattern.DIRECT_TOUCH,
                "Turn the cards and find the pairs before the fog rolls in.",
            ),
            icon="🃏",
            named_by=r"\b(memory|matching|pairs|concentration)\b.{0,200}"
            r"\b(game|match|matching|cards?)\b"
            r"|\bgame of (memory|pairs|concentration)\b",
            also=f"{_GAME} memory match matching card cards pair pairs concentration flip",
        ),
        Stock(
            _plan(
                "tower-defence",
                "Tower Defence",
                ContentType.ARCADE_GAME,
                Pattern.HYBRID_CONTROLS,
                "Build towers along the road and hold off every wave.",
            ),
            icon="🗼",
            named_by=r"\btower defen[cs]e\b|\btd game\b",
            also=f"{_GAME} tower towers defence defense td waves upgrades",
        ),
        Stock(
            _plan(
                "tip-calculator",
                "Tip Calculator",
                ContentType.UTILITY,
                Pattern.FORM_BASED,
                "Work out the tip and split the bill, down to the cent.",
            ),
            icon="🧾",
            named_by=r"\b(tips?|tipping|gratuity) (calculator|calc)\b|\bbill splitter\b"
            r"|\bcalculat\w+ (the |for )?tips?\b",
            also="tip tips tipping gratuity calculator calc calculate calculates split splits "
            "splitter splitting bill bills check restaurant app tool between friends people",
        ),
        Stock(
            _plan(
                "noir-story",
                "Three Minutes of Ocean",
                ContentType.STORY,
                Pattern.PASSIVE_SCROLL,
                "A short noir story, told a chapter at a time.",
            ),
            icon="🕵️",
            named_by=r"\b(story|tale)\b",
            also="story tale noir detective mystery crime hardboiled private eye film style "
            "short write tell",
        ),
    )
}

_NEUTRAL = (
    "hey hi hello yo ok okay so now just please pls plz thanks thank doc sportello bot man dude "
    "can could would will may you u i d we me us my our let s lets want need like get have how "
    "about give gimme make build create generate code develop design publish do whip up put "
    "together a an another one more new some the of to for on that which with and "
    "plain simple basic little small quick nice good fun cool stock "
    "web page webpage site website phone phones mobile friendly"
)
# "A page about snake" is about it, and "how do I make a snake game" is a question.
_NOT_ASKING_FOR_ONE = re.compile(
    r"(?<!how )\babout\b|\bhow (?!about)|\bdo (we|you|u|i)\b|\bsnake (web ?)?(page|site)"
)
_PRAISE = frozenset({"nice", "good", "cool", "fun", "thanks", "thank", "like"})
_ASKING = frozenset({"make", "build", "create", "want", "need", "give", "a", "an", "please", "pls"})


def stock_for(request: str) -> str | None:
    """The stock page that is what was asked for. One that is merely like it does not count."""
    words = re.findall(r"[^\W_]+", request.casefold())
    text = " ".join(words)
    if _NOT_ASKING_FOR_ONE.search(text) or (_PRAISE & set(words) and not _ASKING & set(words)):
        return None
    for name, stock in STOCK.items():
        allowed = f"{_NEUTRAL} {stock.also}".split()
        if set(words).issubset(allowed) and re.search(stock.named_by, text):
            return name
    return None
