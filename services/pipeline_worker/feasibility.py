"""What a page can get from outside, and what it cannot do at all. Both are settled in the plan."""

from typing import Any

from shared.llm.replies import one_line
from shared.messages import say
from shared.prompts import module, section
from shared.site.plan import Plan
from shared.site.public_apis import PublicApis

MAX_LEFT_OUT = 3


def apis_on_offer(apis: PublicApis) -> str:
    return section("public_apis", "\n".join(f"- {name}: {api.gives}" for name, api in apis.items()))


def offer_instead(answer: dict[str, Any]) -> str | None:
    """The reply, if the Architect has said that the page cannot be made."""
    why, instead = one_line(answer.get("cannot"), 400), one_line(answer.get("instead"), 400)
    # A model that also wrote a plan has filled the key in with "none" or the like.
    if not why or (answer.get("features") and not instead):
        return None
    return say("build.cannot", reason=why, instead=instead).strip()


def add_limits(plan: Plan, answer: dict[str, Any], apis: PublicApis) -> None:
    named, left_out = answer.get("apis"), answer.get("leftOut")
    plan.apis = [api.reference for name, api in apis.items() if name in _lines(named)]
    plan.left_out = _lines(left_out)[:MAX_LEFT_OUT]


def limits_for_the_builder(plan: Plan) -> str:
    apis = "\n".join([module("live_data"), *(f"- {reference}" for reference in plan.apis)])
    told = "\n".join(["The person has been told this. Imitate none of it.", *plan.left_out])
    return (section("public_apis", apis) if plan.apis else "") + (
        section("left_out", told) if plan.left_out else ""
    )


def _lines(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [line for item in items if (line := one_line(item, 300))]
