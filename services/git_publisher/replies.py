"""What the publisher says. Each sentence follows from a push or a Pages build, not from a model."""

import contextlib
from typing import Literal

from services.git_publisher.repository import BranchGone, InTheWay
from shared.jobs.commits import subject_from
from shared.jobs.model import Deployment, Work
from shared.jobs.run import Run
from shared.messages import say
from shared.site.findings import UNMET
from shared.site.mirror import Draft
from shared.site.paths import INVENTORY, METADATA, is_page

# Without GitHub Pages, the site is served by Sportello ("local") or by someone else ("pushed").
Status = Deployment | Literal["local", "pushed"]


def published(work: Work, status: Status, detail: str | None = None) -> str:
    new = work.plan or work.new_page.entry
    change = say("publish.the_undo" if work.target.undoes else "publish.the_change")
    what = f"“{new.title}”" if new else change
    name = "pending_page" if work.plan and status is Deployment.PENDING else status
    lines = [" ".join(filter(None, [say(f"published.{name}", what=what), detail, _test(work)]))]
    if work.new_page.stock:
        lines.append(say("publish.stock_page"))
    lines += work.remarks
    if not work.plan:
        lines += [work.draft.said] if work.draft.said else []
        lines += work.draft.summary(published=True)
    return "\n".join([*lines, *work.new_page.next_steps])


def refusal(error: BranchGone | InTheWay) -> str:
    if isinstance(error, BranchGone):
        return say("publish.branch_gone", branch=error.branch)
    return say("publish.in_the_way", what=error)


def commit_subject(run: Run, files: Draft) -> str:
    """What happened to which files, unless a person wrote one. A request's words are private."""
    work = run.work
    with contextlib.suppress(ValueError):
        return subject_from(work.publication.subject or "")
    entries = work.draft.entries
    if moved := next((entry for entry in entries if entry.moved_to), None):
        return f"Move {moved.path} to {moved.moved_to}"
    paths = [p for p in files if p not in (METADATA, INVENTORY) and not p.startswith("thumbs/")]
    paths.sort(key=lambda path: not is_page(path))
    if work.target.undoes:
        verb = "Undo a change to"
    elif work.target.page_action and work.target.page_action.kind == "restore":
        verb = "Restore"
    elif not paths:
        verb = "Change"
    elif all(files[path] is None for path in paths):
        verb = "Delete"
    else:
        is_new = files[paths[0]] is not None and work.draft.base.get(paths[0], "") is None
        verb = "Add" if work.plan or is_new else "Change"
    cards = list(dict.fromkeys(f"the entry of {entry.path}" for entry in entries))
    first, *others = paths or cards or list(files)
    return f"{verb} {first}" + (f" and {len(others)} more" if others else "")


def _test(work: Work) -> str | None:
    if work.test.old_faults:
        return say("publish.old_fault", fault=work.in_words(work.test.old_faults[0]))
    if work.test.untested:
        return say("publish.untested")
    if any(finding.code == UNMET for finding in work.test.findings):
        return say("publish.unmet_plan")
    if gaps := work.test.gaps:
        return say("partly_tested.reply", why="; ".join(gap.for_a_member() for gap in gaps))
    # A caveat says what was not tested.
    if work.test.coverage.unreached:
        return None
    if work.repair.rounds == 1:
        return say("publish.passed_after_repair")
    if work.repair.rounds:
        return say("publish.passed_after_repairs", count=work.repair.rounds)
    # Every change is tested, so only a new page's card mentions a plain pass.
    is_new = work.plan or work.new_page.entry
    return say("publish.passed") if is_new and work.test.pages_tested else None
