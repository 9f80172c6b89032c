"""The Tester's stage: play the draft on top of the site's newest commit."""

from services.debug_worker.checker import Checker
from shared.jobs.events import Kind
from shared.jobs.flow import Result
from shared.jobs.run import Outcome, Run
from shared.site.findings import Finding, Severity, blocking
from shared.site.mirror import Mirror
from shared.site.paths import page_path

FINDINGS_IN_A_REPLY = 4


def check_draft(run: Run, checker: Checker, mirror: Mirror) -> Outcome:
    work = run.work
    site = mirror.at(run.site(mirror).head, run.jobs.draft(run.job.id))
    report = checker.check(site, page_path(run.slug), run.plan.pattern, run.stop)

    work.findings = [_excused(finding, run.job.text) for finding in report.findings]
    work.untested = report.untested
    work.relies_on = {path: site.tree.get(path) for path in report.touched - set(site.draft)}
    for finding in work.findings:
        run.record(Kind.FINDING, str(finding), finding=finding.model_dump())
    if faults := blocking(work.findings):
        return Outcome(Result.FAULTY, _giving_up(run, faults), screenshot=report.screenshot)
    return Outcome(screenshot=report.screenshot)


def _excused(finding: Finding, request: str) -> Finding:
    """A picture whose address the person gave is not one that the model made up."""
    given = finding.code == "OUTSIDE_MEDIA" and finding.message.split()[0] in request
    return finding.model_copy(update={"severity": Severity.HINT}) if given else finding


def _giving_up(run: Run, faults: list[Finding]) -> str:
    rounds = f", even after {run.work.repairs} rounds of repairs" if run.work.repairs else ""
    lines = [f"• {finding}" for finding in faults[:FINDINGS_IN_A_REPLY]]
    if len(faults) > FINDINGS_IN_A_REPLY:
        lines.append(f"• and {len(faults) - FINDINGS_IN_A_REPLY} more")
    return "\n".join(
        [
            f"Bad news, man. “{run.plan.title}” failed its test in the browser{rounds}, "
            "so nothing was published. What failed:",
            *lines,
        ]
    )
