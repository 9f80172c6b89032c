"""What is offered after a person's first page. Each offer works for that page on this host."""

from shared.jobs.lookups import has_published_a_page
from shared.jobs.run import Run
from shared.messages import say
from shared.play.address import public_address
from shared.settings import Settings
from shared.site.mirror import Mirror
from shared.site.plan import ContentType
from shared.site.sharing import site_can_share


def next_steps(run: Run, settings: Settings, *, has_model: bool) -> list[str]:
    if has_published_a_page(run.jobs, run.job):
        return []
    if not has_model:
        # With no model, these words are understood only in English.
        request = "make a snake game" if run.work.new_page.stock == "poll" else "make a poll"
        return [say("next_step.stock", request=request), say("no_model.how_to_add")]
    if run.plan.content_type is not ContentType.ARCADE_GAME:
        return [say("next_step.page")]
    return [say("next_step.scores" if _can_have_scores(run, settings) else "next_step.game")]


def _can_have_scores(run: Run, settings: Settings) -> bool:
    # A remix's plan does not say what its original shares.
    if run.plan.shares or run.work.remix or not public_address(run.jobs.bus, settings):
        return False
    mirror = Mirror(run.jobs.engine)
    return site_can_share(mirror.at(run.site(mirror).head))
