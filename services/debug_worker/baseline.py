"""Findings that do not block a draft: those that it inherited, and those that were requested."""

import re
import threading

from services.debug_worker.checking.checker import Checker
from services.debug_worker.codes import traits
from shared.jobs.model import Work
from shared.jobs.run import Run
from shared.site.findings import Finding, Severity, blocking
from shared.site.mirror import Snapshot
from shared.site.page_checks import keep_findings, known_findings


def excuse(
    run: Run, checker: Checker, head: Snapshot, page: str, findings: list[Finding]
) -> list[Finding]:
    """The findings, with inherited and requested ones downgraded to hints."""
    work, earlier = run.work, []
    if blocking(findings) and work.new_page.original and page not in head:
        earlier = _inherited(earlier_findings(checker, head, work.new_page.original.path, run.stop))
    elif blocking(findings) and not work.plan:
        earlier = earlier_findings(checker, head, _earlier_path(run, head, page), run.stop)

    def is_excused(finding: Finding) -> bool:
        if is_among(finding, _to_be_cleared(work)) and page == page_to_fix(work):
            return False
        if traits(finding.code).latent and _may_have_hidden(finding, earlier):
            return True
        return _was_asked_for(run, finding) or is_among(finding, earlier)

    return [finding.as_hint() if is_excused(finding) else finding for finding in findings]


def earlier_findings(
    checker: Checker, site: Snapshot, path: str, stop: threading.Event
) -> list[Finding]:
    if path not in site:
        return []
    if (known := known_findings(site, path)) is not None:
        return known
    report = checker.check(site, path, None, stop)
    if not report.untested:
        keep_findings(site, path, report)
    return report.findings


def page_to_fix(work: Work) -> str:
    """The target page's path, after any move by the draft."""
    page = work.target.pages[0]
    for entry in work.draft.entries:
        page = entry.moved_to if entry.moved_to and entry.path == page else page
    return page


def _to_be_cleared(work: Work) -> list[Finding]:
    """A page was usable with a latent fault, so a fix may well be about something else."""
    test = work.test
    return [f for f in test.reproduced if f == test.complained_of or not traits(f.code).latent]


def _inherited(findings: list[Finding]) -> list[Finding]:
    """Of its original's, a remix may keep those of style. What is broken has to be repaired."""
    # Without a script that we refuse to load, a page fails in ways that no visitor sees.
    if any(finding.code == "HOST_NOT_ALLOWED" for finding in findings):
        return findings
    return [f for f in findings if f.severity is not Severity.BROKEN or traits(f.code).latent]


def _may_have_hidden(finding: Finding, earlier: list[Finding]) -> bool:
    """A broken page has no trials, and a hint may have been the same fault with less evidence."""
    return any(old.severity is Severity.BROKEN or old.code == finding.code for old in earlier)


def _earlier_path(run: Run, head: Snapshot, page: str) -> str:
    was = next((entry.path for entry in run.work.draft.entries if entry.moved_to == page), page)
    if run.work.target.undoes and was not in head:
        # When a move is undone, the baseline is the page at the path that it was moved to.
        moved = run.jobs.get(run.work.target.undoes).work.draft.page
        return moved if moved and moved in head else was
    return was


def _was_asked_for(run: Run, finding: Finding) -> bool:
    # A picture whose address the person gave is not one that the model made up.
    if finding.code == "OUTSIDE_MEDIA" and finding.subject and finding.subject in run.job.request:
        return True
    is_about_it = traits(finding.code).house_rule in run.work.understanding.overrides
    return finding.severity is Severity.STYLE and (run.work.target.is_exact or is_about_it)


def is_among(finding: Finding, earlier: list[Finding]) -> bool:
    """Line numbers and numeric values are ignored, since an edit changes them."""

    def gist(message: str) -> str:
        return message if "_ERROR" not in finding.code else re.sub(r"\b\d+\b", "#", message)

    # An earlier hint does not excuse a finding that now blocks.
    for old in (old for old in blocking(earlier) if old.code == finding.code):
        if finding.controls:
            # Compare counts, since an edit may have relabelled a button that was already dead.
            return len(finding.controls) <= len(old.controls)
        if not traits(finding.code).told_apart or gist(old.message) == gist(finding.message):
            return True
    return False
