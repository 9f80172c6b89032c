"""Take views of a page for the model that is to change it, and for the Reviewer."""

from collections.abc import Callable

import structlog
from playwright.async_api import Error

from services.debug_worker.checking.checker import Checker
from shared.errors import first_line
from shared.jobs.flow import Result
from shared.jobs.model import Intent
from shared.jobs.parts import Version
from shared.jobs.revisions import drop_revision, is_last_try
from shared.jobs.run import Outcome, Run
from shared.jobs.views import save_views
from shared.llm.calls import Model
from shared.site.findings import UNMET, blocking
from shared.site.mirror import Draft, Mirror
from shared.site.paths import is_page

log = structlog.get_logger()

FAULTS_NAMED = 3


def look_at_target(run: Run, checker: Checker, mirror: Mirror) -> Outcome:
    """The page as it is now: a remix's copy, the draft that the job amends, or the site's."""
    source = run.job if run.work.remix else run.amended()
    draft = run.jobs.draft(source.id) if source else {}
    _take_views(run, checker, mirror, draft, run.work.target.pages[0])
    return Outcome()


def check_for_review(
    run: Run, check: Callable[[Run], Outcome], model: Model | None, checker: Checker, mirror: Mirror
) -> Outcome:
    """The Tester's stage: `check` the draft, and send a new page that passes on to the Reviewer."""
    work, review = run.work, run.work.review
    is_revision = review.version is Version.REVISION
    if is_revision and is_last_try(run):
        return drop_revision(run, "it could not be tested", may_try_again=False)
    outcome = check(run)
    if is_revision and (why := _why_worse(run, outcome)):
        return drop_revision(run, why)
    if not is_revision:
        review.version = Version.BEST
    review.is_due = outcome.result is Result.OK and (is_revision or _wants_a_review(run, model))
    if review.is_due and work.draft.page:
        _take_views(run, checker, mirror, outcome.draft or {}, work.draft.page)
    return outcome


def _wants_a_review(run: Run, model: Model | None) -> bool:
    """Only a page that the Builder wrote, and only once. A remix is an edit of a copy."""
    work = run.work
    is_built = work.plan and not (work.new_page.stock or work.remix)
    is_unseen = not (work.review.verdict or work.review.failed or work.review.unsafe)
    is_wanted = run.job.intent is Intent.CREATE and is_built and is_unseen
    return bool(is_wanted and not work.test.untested and model and model.can("review"))


def _why_worse(run: Run, outcome: Outcome) -> str | None:
    test = run.work.test
    faults = blocking(test.findings)
    if not run.work.review.fails_plan:
        # Once the repairs are used up, the Tester lets a failed step through as a hint.
        faults = faults or [finding for finding in test.findings if finding.code == UNMET]
    if faults:
        return f"it failed its test. {'; '.join(map(str, faults[:FAULTS_NAMED]))}"
    return "it could not be tested" if test.untested or outcome.result is not Result.OK else None


def _take_views(run: Run, checker: Checker, mirror: Mirror, draft: Draft, page: str) -> None:
    """The job goes on without them if the browser fails."""
    site, views = mirror.at(run.site(mirror).head, draft), []
    if is_page(page) and page in site and not is_last_try(run):
        planned = run.work.plan.acceptance if run.work.plan else []
        try:
            views = checker.look(site, page, run.stop, planned[-1] if planned else "")
        except Error as error:
            log.warning(f"{page} could not be looked at: {first_line(error)}")
    with run.changing() as change:
        save_views(change.connection, run.job.id, views)
