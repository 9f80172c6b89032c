"""Whether a draft that passed its test has to wait for a person, and why."""

from shared.jobs.borrowed_words import borrows_words
from shared.jobs.parts import Hold, HoldReason
from shared.jobs.run import Run
from shared.jobs.understanding import Basis
from shared.llm.replies import one_line
from shared.site.changes import is_halved
from shared.site.findings import UNMET, Finding
from shared.site.mirror import Snapshot

# A scenario's message goes on to list the page's state, which is for a model.
MAX_QUOTED = 140
FAULTS_NAMED = 3


def reason_to_hold(run: Run, site: Snapshot, *, review: bool) -> Hold | None:
    work = run.work
    if work.review.unsafe:
        return Hold(reason=HoldReason.UNSAFE, subject=work.review.unsafe)
    if work.test.old_faults:
        faults = dict.fromkeys(map(work.in_words, work.test.old_faults))
        subject = "; ".join(list(faults)[:FAULTS_NAMED]).removesuffix(".")
        return Hold(reason=HoldReason.OLD_FAULT, subject=subject)
    if work.test.fault_unchecked:
        return Hold(reason=HoldReason.FAULT_UNCHECKED, subject=work.test.fault_unchecked)
    if work.test.untested and work.test.coverage.unused:
        return Hold(reason=HoldReason.UNUSED_FILE, subject=work.test.coverage.unused[0])
    if work.test.untested:
        return _why_untested(work.test.findings)
    if unmet := next((finding for finding in work.test.findings if finding.code == UNMET), None):
        return Hold(reason=HoldReason.UNMET_PLAN, subject=one_line(unmet.message, MAX_QUOTED))
    # An undo or a page action was asked for by name, and can itself be undone.
    if work.target.is_exact and not work.understanding.hold:
        return None
    moved = {entry.path: entry.moved_to for entry in work.draft.entries if entry.moved_to}
    for path, old in site.without_draft().read_all(site.draft).items():
        new = site.read(moved.get(path) or path)
        if path.startswith("thumbs/"):
            continue
        if new is None:
            return Hold(reason=HoldReason.DELETES, subject=path)
        if is_halved(old, new):
            return Hold(reason=HoldReason.REMOVES_MOST, subject=path)
    if not work.story.rendered and borrows_words(run, site):
        return Hold(reason=HoldReason.BORROWED_WORDS)
    if work.understanding.hold:
        return Hold(reason=HoldReason.STORY if work.story.rendered else HoldReason.ASKED)
    if work.understanding.basis is Basis.UNREAD:
        return Hold(reason=HoldReason.UNREAD)
    if work.target.amends:
        return Hold(reason=HoldReason.AMENDS)
    return Hold(reason=HoldReason.REVIEW) if review else None


def wants_to_see_it_first(run: Run) -> bool:
    """Whether the person asked, or may have asked, that the draft go no further yet."""
    said, amended = run.work.understanding, run.amended()
    if run.work.review.unsafe:
        return True
    return said.hold or said.basis is Basis.UNREAD or bool(amended and not amended.is_suggestion)


def _why_untested(findings: list[Finding]) -> Hold:
    by_code = {finding.code: finding for finding in findings}
    if "TOO_LARGE" in by_code:
        return Hold(reason=HoldReason.TOO_LARGE, subject=by_code["TOO_LARGE"].file or "")
    if "LIBRARY_UNDELIVERED" in by_code:
        return Hold(reason=HoldReason.LIBRARY_UNDELIVERED)
    return Hold(reason=HoldReason.UNTESTABLE)
