"""One round of repair. The Tester, not the model, then says whether it worked."""

import re

from shared.jobs.events import Kind
from shared.jobs.run import Outcome, Run, StageFailed
from shared.llm.calls import Model
from shared.llm.errors import ModelError
from shared.prompts import prompt, section
from shared.site.edits import BadEdit
from shared.site.findings import Finding, blocking
from shared.site.markup import dress
from shared.site.mirror import Mirror, Snapshot
from shared.site.patches import apply_reply
from shared.site.paths import may_change

_CONTROL = re.compile(r"<(button|canvas|input|select|textarea)\b", re.IGNORECASE)


def repair_draft(run: Run, model: Model | None, mirror: Mirror) -> Outcome:
    work, state = run.work, run.site(mirror)
    site = mirror.at(state.head, run.jobs.draft(run.job.id))
    faults = blocking(work.findings)
    name = work.plan.title if work.plan else work.faulty_page
    failed = f"“{name}” failed its test ({faults[0]}), so nothing was published."
    if model is None:
        raise StageFailed(f"{failed} I have no model to repair it with, man.")
    path = _file_to_mend(run, site, faults[0])
    try:
        if not may_change(path, admin=work.admin) or path in state.symlinks:
            raise StageFailed(f"{failed} I'm not allowed to change {path}, man.")
        text = (site.read(path) or b"").decode()
    except UnicodeDecodeError:
        raise StageFailed(f"{failed} I can't repair {path}: it is not UTF-8 text.") from None

    task = (
        section("request", run.job.request)
        + (section("pattern", work.plan.pattern) if work.plan else "")
        + section("page", f"{path}\n{text}")
        + section("findings", "\n".join(fault.explained(path, text) for fault in faults[:12]))
    )
    if not work.plan:
        task += "\nThe site was just changed for the request. Keep that; mend only the findings."
    if work.repair_fault:
        task += f"\nRepair {work.repairs} was not applied. {work.repair_fault}"
    elif work.repairs:
        task += f"\nRepair {work.repairs} is in the page above, and these findings remain."
    try:
        turn = work.repairs if work.plan else None
        completion = model.ask(run, "repair", prompt("repair", task), turn)
    except ModelError as error:
        raise StageFailed(f"{failed} I couldn't repair it, man. {error}") from error

    work.repairs += 1
    try:
        if completion.truncated:
            raise BadEdit("It was cut off by the token limit; send small SEARCH/REPLACE blocks.")
        repaired = apply_reply(text, completion.text)
        if _CONTROL.search(text) and not _CONTROL.search(repaired):
            raise BadEdit("It removed every control instead of mending it.")
    except BadEdit as fault:
        work.repair_fault = str(fault)
        run.record(Kind.NOTE, f"Repair {work.repairs} was not applied. {fault}")
        return Outcome()
    work.repair_fault, work.confirmed = None, False
    work.base.setdefault(path, site.tree.get(path))
    run.record(Kind.FILE, f"Repair {work.repairs} changed {path}", path=path)
    if work.plan:
        repaired = dress(repaired, work.plan, run.slug, state.url)
    return Outcome(draft={**site.draft, path: repaired.encode(errors="replace")})


def _file_to_mend(run: Run, site: Snapshot, fault: Finding) -> str:
    """The page, unless the fault lies in a script or style of the job's own."""
    page = run.work.faulty_page
    assert page, "the Tester runs first"
    if run.work.plan:
        return page
    if fault.file and fault.file in site and fault.file.startswith("src/") and fault.line:
        return fault.file
    assets = [p for p in site.draft if p in site and p.endswith((".css", ".js"))]
    return assets[0] if assets and page not in site.draft else page
