"""One round of repair. The Tester, not the model, then says whether it worked."""

from services.debug_worker.patches import BadPatch, apply_repair
from shared.jobs.events import Kind
from shared.jobs.run import Outcome, Run, StageFailed
from shared.llm.calls import Model
from shared.llm.errors import ModelError
from shared.prompts import prompt, section
from shared.site.findings import Finding, blocking
from shared.site.markup import dress
from shared.site.mirror import Mirror
from shared.site.paths import page_path


def repair_draft(run: Run, model: Model | None, mirror: Mirror) -> Outcome:
    work, path = run.work, page_path(run.slug)
    faults = blocking(work.findings)
    failed = f"“{run.plan.title}” failed its test ({faults[0]}), so nothing was published."
    if model is None:
        raise StageFailed(f"{failed} I have no model to repair it with, man.")

    html = run.jobs.draft(run.job.id)[path].decode()
    task = (
        section("request", run.job.text)
        + section("pattern", run.plan.pattern)
        + section("page", html)
        + section("findings", "\n".join(_explain(fault, path, html) for fault in faults))
    )
    if work.repair_fault:
        task += f"\nYour last repair was not applied, because {work.repair_fault}"
    elif work.repairs:
        task += "\nYour last repair is in the page above, and these findings remain."
    try:
        completion = model.ask(run, "repair", prompt("repair", task), work.repairs)
    except ModelError as error:
        raise StageFailed(f"{failed} I couldn't repair it, man. {error}") from error

    work.repairs += 1
    try:
        if completion.truncated:
            raise BadPatch("it was cut off by the token limit; send small SEARCH/REPLACE blocks")
        repaired = apply_repair(html, completion.text)
    except BadPatch as fault:
        work.repair_fault = str(fault)
        run.record(Kind.NOTE, f"Repair {work.repairs} was not applied, because {fault}")
        return Outcome()
    work.repair_fault = None
    run.record(Kind.FILE, f"Repair {work.repairs} changed {path}", path=path)
    repaired = dress(repaired, run.plan, run.slug, run.site(mirror).url)
    return Outcome(draft={path: repaired.encode(errors="replace")})


def _explain(finding: Finding, path: str, html: str) -> str:
    lines = [f"- {finding.code}: {finding.message}"]
    source = html.split("\n")
    if finding.file == path and finding.line and finding.line <= len(source):
        lines.append(f"  At line {finding.line}: {source[finding.line - 1].strip()[:300]}")
    elif finding.line:
        lines.append(f"  Raised in {finding.file}, which you cannot change: mend the call to it.")
    if finding.steps:
        lines.append(f"  After: {'; '.join(finding.steps[-8:])}")
    return "\n".join(lines)
