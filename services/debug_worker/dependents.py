"""Faults between a page and another file that an ordinary play of the page does not show."""

import re
from collections.abc import Iterator
from dataclasses import replace

from services.debug_worker.baseline import is_among
from services.debug_worker.checking.checker import Checker, Report
from services.debug_worker.files import Files, Overlay, own_texts, text_of
from shared.jobs.run import Run
from shared.pages.affected import site_address
from shared.site.anchors import anchors_linked, ids_in, missing_ids
from shared.site.findings import Finding, Gap, Severity, any_broken
from shared.site.mirror import Snapshot
from shared.site.paths import is_page

MAX_STAND_INS = 3


def with_hidden_faults(
    run: Run, checker: Checker, head: Snapshot, files: Files, page: str, report: Report
) -> Report:
    findings, touched = [*report.findings, *_dead_anchors(run, head, files, page)], report.touched
    # Someone else's link never blocks, though their page may be played for another reason.
    if page in run.work.test.coverage.links_left:
        findings = [f.as_hint() if f.code == "DEAD_LINK" else f for f in findings]
    if not (report.untested or any_broken(report.findings)):
        for changed, loaded in _stand_ins(run, head, files, report.touched)[:MAX_STAND_INS]:
            if (
                faults := _play_instead(run, checker, head, files, page, changed, loaded)
            ) is not None:
                findings, touched = findings + faults, touched | {changed}
    return replace(report, findings=findings, touched=touched)


def _dead_anchors(run: Run, head: Snapshot, files: Files, page: str) -> Iterator[Finding]:
    """Only an id that was there counts: any other fragment may be a script's business."""
    test, html = run.work.test, text_of(files, page) or ""
    if "#" not in html:
        return
    for target, name in sorted(anchors_linked(page, html, site_address(head))):
        if not is_page(target) or (now := files.read(target)) is None:
            continue
        link = f"{target}#{name}"
        if name in ids_in(head.read(target)) and link not in test.anchors:
            test.anchors = [*test.anchors, link]
        if link in test.anchors and name not in ids_in(now):
            scripts = (t.encode() for p, t in own_texts(files, target).items() if p != target)
            if missing_ids([name], now, scripts):
                message = f"{link} is linked to, but that page no longer has the id"
                yield Finding(
                    code="DEAD_LINK", severity=Severity.BROKEN, message=message, subject=link
                )


def _stand_ins(run: Run, head: Snapshot, files: Files, touched: set[str]) -> list[tuple[str, str]]:
    """Each changed file that play did not reach, such as `level7.json`, with one that it did."""

    def series(path: str) -> str:
        return re.sub(r"\d+(?=[^/]*$)", "#", path)

    loaded = {series(path): path for path in sorted(touched, reverse=True) if path in files}
    return [
        (path, loaded[series(path)])
        for path in sorted(run.work.draft.base.keys() - touched)
        if series(path) in loaded and path in files and not is_page(path)
        # A new script has no old version to show that it can take another's place.
        if path in head or (path.endswith(".json") and loaded[series(path)] in head)
    ]


def _play_instead(
    run: Run, checker: Checker, head: Snapshot, files: Files, page: str, changed: str, loaded: str
) -> list[Finding] | None:
    """The faults that the change brings. None if the file cannot stand in for the other."""

    def play(version: Files) -> Report:
        swapped = Overlay(files, {loaded: version.read(changed)})
        return checker.check(swapped, page, None, run.stop)

    report = play(files)
    if report.untested or loaded not in report.touched:
        return None
    if not any_broken(report.findings):
        return None if Gap.TOO_SLOW in report.gaps else []
    before = play(head).findings if changed in head else []
    faults = [f for f in report.findings if any_broken([f]) and not is_among(f, before)]
    step = f"load {changed}"
    return [fault.model_copy(update={"steps": (*fault.steps, step)}) for fault in faults] or None
