"""What a page can get from outside, and what it cannot do at all. Both are settled in the plan."""

from typing import Any

from services.pipeline_worker.verdicts import lines_in, to_repeat
from shared.messages import say
from shared.prompts import section
from shared.site.plan import Plan
from shared.site.public_apis import PublicApis

MAX_LEFT_OUT = 3
OFFER_LENGTH, LEFT_OUT_LENGTH = 400, 300


def apis_on_offer(apis: PublicApis) -> str:
    return section("public_apis", "\n".join(f"- {name}: {api.gives}" for name, api in apis.items()))


def offer_instead(answer: dict[str, Any]) -> str | None:
    """The reply, if the Architect has said that the page cannot be made."""
    why, instead = (
        " ".join(to_repeat(answer.get(key), OFFER_LENGTH)[:1]) for key in ("cannot", "instead")
    )
    # A model that also wrote a plan has only filled the key in.
    if not why or (answer.get("features") and not instead):
        return None
    return say("build.cannot", reason=why, instead=instead).strip()


def add_limits(plan: Plan, answer: dict[str, Any], apis: PublicApis) -> None:
    named = lines_in(answer.get("apis"), LEFT_OUT_LENGTH)
    plan.apis = [api.reference for name, api in apis.items() if name in named]
    plan.left_out = to_repeat(answer.get("leftOut"), LEFT_OUT_LENGTH)[:MAX_LEFT_OUT]
