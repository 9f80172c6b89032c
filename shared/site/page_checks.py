"""A page's stored checks: each version's last report, and what a published page got wrong."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from sqlalchemy import (
    Connection,
    Engine,
    case,
    delete,
    func,
    literal,
    or_,
    select,
    tuple_,
    update,
)
from sqlalchemy.dialects.postgresql import array, insert

from shared.db.statements import upsert
from shared.db.tables import page_checks, page_reports
from shared.site.findings import Finding, Gap, Severity, any_broken, gaps, score
from shared.site.mirror import BLOBS_IN_USE, Snapshot, blob_hash
from shared.site.thumbnails import thumbnail

Verdict = Literal["broken", "style", "partial", "fine", "untested"]

THUMBNAIL_SIDE = 400

_reports = page_reports.c
_verdict = case(
    (_reports.findings.contains([{"severity": Severity.BROKEN}]), "broken"),
    (_reports.untested, "untested"),
    (_reports.findings.contains([{"severity": Severity.STYLE}]), "style"),
    (or_(*(_reports.findings.contains([{"gap": gap}]) for gap in Gap)), "partial"),
    else_="fine",
).label("verdict")


@dataclass(frozen=True)
class Report:
    findings: list[Finding]
    screenshot: bytes | None
    # Site files that the page loaded or linked to, whether or not they exist.
    touched: set[str]
    # The page was not really played: it is too large, lacks a library, or disabled the probe.
    untested: bool
    # The labels of the controls that could be used.
    used: list[str]

    @property
    def gaps(self) -> list[Gap]:
        return gaps(self.findings)

    @property
    def is_complete(self) -> bool:
        """Only then does a fault's absence show that it is gone."""
        return not self.untested and not self.gaps


class LastCheck(NamedTuple):
    verdict: Verdict
    at: datetime
    findings: list[Finding]
    # A file that the page loads or links to has changed since.
    outdated: bool
    pictured: bool

    @property
    def gaps(self) -> list[Gap]:
        return gaps(self.findings)

    @property
    def score(self) -> int | None:
        return None if self.verdict == "untested" else score(self.findings)


def verdicts(connection: Connection, tree: Mapping[str, str]) -> dict[str, Verdict]:
    """Of each page whose present version has been checked."""
    rows = connection.execute(select(_reports.path, _reports.blob, _verdict))
    return {path: verdict for path, blob, verdict in rows if tree.get(path) == blob}


def last_checks(
    connection: Connection, tree: Mapping[str, str], paths: Collection[str]
) -> dict[str, LastCheck]:
    versions = [(path, tree[path]) for path in paths if path in tree]
    query = select(
        *(_reports.path, _verdict, _reports.checked_at, _reports.findings, _reports.relies_on),
        _reports.thumbnail.is_not(None).label("pictured"),
    ).where(tuple_(_reports.path, _reports.blob).in_(versions))
    return {
        row.path: LastCheck(
            row.verdict,
            row.checked_at,
            [Finding.model_validate(finding) for finding in row.findings],
            _is_outdated(tree, row.relies_on),
            row.pictured,
        )
        for row in connection.execute(query)
    }


def pages_seen_loading(
    connection: Connection, tree: Mapping[str, str], files: Collection[str]
) -> list[tuple[str, str]]:
    """Pairs of a file and a page whose present version asked for it when it was played."""
    query = select(_reports.path, _reports.blob, _reports.relies_on)
    rows = (
        connection.execute(query.where(_reports.relies_on.has_any(array(files)))) if files else ()
    )
    return [
        (file, path)
        for path, blob, relies_on in rows
        for file in files
        if file in relies_on and tree.get(path) == blob
    ]


def pages_ever_seen_loading(
    connection: Connection, files: Collection[str]
) -> list[tuple[str, str]]:
    """As `pages_seen_loading`, for any version of a page: an edit seldom changes what it loads."""
    return [
        (file, path)
        for table in (page_reports, page_checks)
        if files
        for path, relies_on in connection.execute(
            select(table.c.path, table.c.relies_on).where(table.c.relies_on.has_any(array(files)))
        )
        for file in files
        if file in relies_on
    ]


def checked_thumbnail(connection: Connection, path: str, blob: str) -> bytes | None:
    query = select(_reports.thumbnail).where(_reports.path == path, _reports.blob == blob)
    jpeg: bytes | None = connection.scalar(query)
    return jpeg


def keep_report(connection: Connection, site: Snapshot, path: str, report: Report) -> None:
    """A draft's report is found by the page's hash, and so shows only once it is published."""
    proves_nothing = not report.is_complete and not any_broken(report.findings)
    if proves_nothing and _is_known_broken(connection, site, path):
        return
    upsert(
        connection,
        page_reports,
        **_stored(site, path, report),
        blob=_hash_of(site, path),
        checked_at=func.now(),
        untested=report.untested,
        thumbnail=report.screenshot and thumbnail(report.screenshot, THUMBNAIL_SIDE),
    )


def copy_reports(engine: Engine, page: str, tested: str, tagged: str) -> None:
    """A report is found by its page's hash, which the revalidation tag has changed."""
    columns = (literal(tagged) if column is _reports.blob else column for column in _reports)
    copy = select(*columns).where(_reports.path == page, _reports.blob == tested)
    with engine.begin() as connection:
        connection.execute(
            insert(page_reports).from_select(_reports.keys(), copy).on_conflict_do_nothing()
        )
        connection.execute(
            update(page_reports)
            .where(_reports.relies_on[page].astext == tested)
            .values(relies_on=_reports.relies_on.concat(func.jsonb_build_object(page, tagged)))
        )


def prune_reports(connection: Connection, age: timedelta, limit: int) -> int:
    """Those of versions of a page that the site no longer has, or never had."""
    is_old = _reports.checked_at < func.now() - age
    gone = select(_reports.blob).where(is_old, _reports.blob.not_in(BLOBS_IN_USE)).limit(limit)
    return connection.execute(delete(page_reports).where(is_old, _reports.blob.in_(gone))).rowcount


def forget_draft_reports(connection: Connection, paths: Collection[str]) -> None:
    """Those of versions of these pages that the site does not have."""
    unpublished = (_reports.path.in_(paths), _reports.blob.not_in(BLOBS_IN_USE))
    connection.execute(delete(page_reports).where(*unpublished))


def known_findings(site: Snapshot, path: str) -> list[Finding] | None:
    """For as long as the page, and every file that it touched, stay the same."""
    with site.engine.connect() as connection:
        kept = connection.execute(select(page_checks).filter_by(path=path)).first()
    if kept is None or _is_outdated(site.tree, kept.relies_on):
        return None
    return [Finding.model_validate(finding) for finding in kept.findings]


def keep_findings(site: Snapshot, path: str, report: Report) -> None:
    # The next play may get further, and what it finds there would be blamed on an edit.
    if Gap.TOO_SLOW in report.gaps:
        return
    with site.engine.begin() as connection:
        upsert(connection, page_checks, **_stored(site, path, report))


def _is_known_broken(connection: Connection, site: Snapshot, path: str) -> bool:
    """With the same bytes in the page and in every file that it loads."""
    version = (_reports.path == path, _reports.blob == _hash_of(site, path))
    kept = connection.execute(select(_verdict, _reports.relies_on).where(*version)).first()
    if kept is None or kept.verdict != "broken":
        return False
    return all(_hash_of(site, file) == blob for file, blob in kept.relies_on.items())


def _stored(site: Snapshot, path: str, report: Report) -> dict[str, object]:
    return {
        "path": path,
        "findings": [finding.model_dump(mode="json") for finding in report.findings],
        "relies_on": {file: _hash_of(site, file) for file in report.touched},
    }


def _is_outdated(tree: Mapping[str, str], relies_on: Mapping[str, str | None]) -> bool:
    return any(tree.get(file) != blob for file, blob in relies_on.items())


def _hash_of(site: Snapshot, path: str) -> str | None:
    """For a file that is yet to be committed, the one that git will give it."""
    if path in site.tree and path not in site.draft:
        return site.tree[path]
    if (content := site.read(path)) is None:
        return None
    return blob_hash(content)
