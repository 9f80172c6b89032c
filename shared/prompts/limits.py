"""What whoever writes, reviews or revises a new page is told of its plan's limits."""

from shared.prompts import module, section
from shared.site.plan import Plan


def limits_of(plan: Plan) -> str:
    apis = "\n".join([module("live_data"), *(f"- {reference}" for reference in plan.apis)])
    told = "\n".join(["The person has been told this. Imitate none of it.", *plan.left_out])
    return (section("public_apis", apis) if plan.apis else "") + (
        section("left_out", told) if plan.left_out else ""
    )
