"""What the publisher says. Each sentence follows from a push or a Pages build, not from a model."""

from uuid import UUID

from shared.jobs.model import Deployment, Work
from shared.site.stock import HOW_TO_ADD_A_MODEL

ON_PAGES = {
    Deployment.PENDING: "pushed. The link will open once GitHub Pages has built it, "
    "which takes a minute or two.",
    Deployment.LIVE: "live.",
    Deployment.FAILED: "pushed, but GitHub Pages failed to build it, so the link won't open yet.",
    Deployment.UNCONFIRMED: "pushed, but I couldn't confirm that GitHub Pages serves it, "
    "so the link may not open.",
}


def published(work: Work, where: str, detail: str | None = None) -> str:
    assert work.plan
    lines = [f"There you go, man. “{work.plan.title}” is {where}"]
    if detail:
        lines.append(detail)
    if work.untested:
        lines.append("It went out untested, on a person's say-so.")
    elif work.repairs:
        rounds = "one round" if work.repairs == 1 else f"{work.repairs} rounds"
        lines.append(f"It passed its test in the browser after {rounds} of repairs.")
    else:
        lines.append("It passed its test in the browser.")
    reply = " ".join(lines)
    if work.stock:
        reply += f"\nThis is a stock page, not one made for you. {HOW_TO_ADD_A_MODEL}"
    return reply


def kept(job_id: UUID, what_happened: str) -> str:
    return (
        f"Hit a snag, man. {what_happened} The draft is kept: once that's sorted out, "
        f"whoever hosts me can run `sportello retry {job_id}`."
    )
