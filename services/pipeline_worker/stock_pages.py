"""The pages that can be published with no model."""

from dataclasses import dataclass
from pathlib import Path

from services.pipeline_worker.stock_scenarios import SCENARIOS
from shared.site.plan import Collection, ContentType, Pattern, Plan, Share


@dataclass(frozen=True)
class Stock:
    plan: Plan
    icon: str

    @property
    def html(self) -> str:
        return (Path(__file__).with_name("stock") / f"{self.plan.slug}.html").read_text("utf-8")


def _plan(
    slug: str, title: str, kind: ContentType, pattern: Pattern, description: str, *shares: Share
) -> Plan:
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
        acceptance=SCENARIOS.get(slug, []),
        shares=list(shares),
    )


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
                Share.SCORES,
            ),
            icon="🐍",
        ),
        Stock(
            _plan(
                "memory-match",
                "Memory Match",
                ContentType.ARCADE_GAME,
                Pattern.DIRECT_TOUCH,
                "Turn the cards and find the pairs before the fog rolls in.",
                Share.SCORES,
            ),
            icon="🃏",
        ),
        Stock(
            _plan(
                "tower-defence",
                "Tower Defence",
                ContentType.ARCADE_GAME,
                Pattern.HYBRID_CONTROLS,
                "Build towers along the road and hold off every wave.",
                Share.SCORES,
            ),
            icon="🗼",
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
        ),
        Stock(
            _plan(
                "four-in-a-row",
                "Four in a Row",
                ContentType.ARCADE_GAME,
                Pattern.DIRECT_TOUCH,
                "Line up four discs before your friend does, or the bot.",
                Share.ROOM,
            ),
            icon="🔴",
        ),
        Stock(
            _plan(
                "sign-up-sheet",
                "Sign-up Sheet",
                ContentType.UTILITY,
                Pattern.FORM_BASED,
                "Say if you are coming, and claim something to bring.",
                Share.LISTS,
            ),
            icon="📋",
        ),
        Stock(
            _plan(
                "poll",
                "Poll",
                ContentType.UTILITY,
                Pattern.FORM_BASED,
                "Ask a question, and watch the votes come in.",
                Share.LISTS,
            ),
            icon="🗳️",
        ),
    )
}
