"""Faults that come back with an old version of a page. Whoever asked for it may accept them."""

from sqlalchemy.exc import NoResultFound

from services.debug_worker.baseline import is_among
from services.debug_worker.checking.checker import Checker
from shared.jobs.run import Run
from shared.site.findings import Finding, blocking
from shared.site.mirror import Mirror, Snapshot


def allow_old_faults(
    run: Run, checker: Checker, site: Snapshot, page: str, findings: list[Finding]
) -> list[Finding]:
    """The findings, with those that the old version really had downgraded to hints."""
    old = run.work.target.old_version
    if not (old and page in old.pages and blocking(findings)):
        return findings
    if page not in old.faults:
        try:
            then = Mirror(site.engine).at(old.commit)
        except NoResultFound:
            # It is mirrored for an hour. A retry makes the draft, and so mirrors it, again.
            return findings
        old.faults[page] = blocking(checker.check(then, old.pages[page], None, run.stop).findings)
    returning = [f for f in blocking(findings) if is_among(f, old.faults[page])]
    run.work.test.old_faults = [*run.work.test.old_faults, *returning]
    return [finding.as_hint() if finding in returning else finding for finding in findings]
