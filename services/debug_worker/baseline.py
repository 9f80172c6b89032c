"""What was wrong with a page before a draft, so that an old flaw never blocks a change."""

import re
import threading

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert

from services.debug_worker.checking.checker import Checker
from services.debug_worker.codes import traits
from shared.db.tables import page_checks
from shared.site.findings import Finding, blocking
from shared.site.mirror import Snapshot


def earlier_findings(
    checker: Checker, site: Snapshot, path: str, stop: threading.Event
) -> list[Finding]:
    """Remembered for as long as the page, and every file that it touched, stay the same."""
    if path not in site:
        return []
    with site.engine.connect() as connection:
        kept = connection.execute(select(page_checks).where(page_checks.c.path == path)).first()
    if kept and all(site.tree.get(file) == blob for file, blob in kept.relies_on.items()):
        return [Finding.model_validate(finding) for finding in kept.findings]

    report = checker.check(site, path, None, stop)
    if not report.untested:
        row = {
            "relies_on": {file: site.tree.get(file) for file in report.touched},
            "findings": [finding.model_dump(mode="json") for finding in report.findings],
        }
        with site.engine.begin() as connection:
            query = insert(page_checks).values(path=path, **row)
            connection.execute(query.on_conflict_do_update(index_elements=["path"], set_=row))
    return report.findings


def is_among(finding: Finding, earlier: list[Finding]) -> bool:
    """Lines move and values vary, so neither counts."""

    def gist(message: str) -> str:
        return message if "_ERROR" not in finding.code else re.sub(r"\b\d+\b", "#", message)

    # What was only suspected before does not excuse what is now certain.
    for old in (old for old in blocking(earlier) if old.code == finding.code):
        if traits(finding.code).lists_controls:
            # An edit may have relabelled a dead button; one more of them is its own doing.
            return finding.message.count("“") <= old.message.count("“")
        if not traits(finding.code).told_apart or gist(old.message) == gist(finding.message):
            return True
    return False
