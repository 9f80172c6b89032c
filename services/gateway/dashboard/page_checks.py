"""Ask the debug workers to check pages, and read what they found."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import ARRAY, Connection, Text, case, func, literal, select, true, tuple_, update
from sqlalchemy.dialects.postgresql import insert

from shared.db.tables import page_orders, page_reports
from shared.site.findings import Finding, Severity, score

Verdict = Literal["broken", "style", "fine", "untested"]

_orders, _reports = page_orders.c, page_reports.c
_verdict = case(
    (_reports.findings.contains([{"severity": Severity.BROKEN}]), "broken"),
    (_reports.untested, "untested"),
    (_reports.findings.contains([{"severity": Severity.STYLE}]), "style"),
    else_="fine",
).label("verdict")


class LastCheck(NamedTuple):
    verdict: Verdict
    at: datetime
    findings: list[Finding]
    # A file that the page loads or links to has changed since.
    outdated: bool
    pictured: bool

    @property
    def score(self) -> int | None:
        return None if self.verdict == "untested" else score(self.findings)


class Progress(NamedTuple):
    # Of the latest check of the whole site.
    done: int
    total: int
    # Every page that waits for a check; of those, the ones asked for alone, and being played.
    due: set[str]
    next: set[str]
    in_hand: set[str]


def order_check(connection: Connection, path: str) -> None:
    row = insert(page_orders).values(path=path, due=True, alone=True)
    again = {"due": True, "alone": True}
    connection.execute(row.on_conflict_do_update(index_elements=["path"], set_=again))


def order_site_check(connection: Connection, paths: Collection[str]) -> None:
    """Does nothing while one is under way."""
    if connection.scalar(select(_orders.path).where(_orders.with_site, _orders.due).limit(1)):
        return
    connection.execute(update(page_orders).where(_orders.with_site).values(with_site=False))
    wanted = select(func.unnest(literal(sorted(paths), ARRAY(Text))), true(), true())
    rows = insert(page_orders).from_select(["path", "due", "with_site"], wanted)
    again = {"due": True, "with_site": True}
    connection.execute(rows.on_conflict_do_update(index_elements=["path"], set_=again))


def stop_site_check(connection: Connection) -> None:
    stop = update(page_orders).where(_orders.with_site)
    connection.execute(stop.values(with_site=False, due=_orders.due & _orders.alone))


def progress_of(connection: Connection) -> Progress:
    in_hand = func.coalesce(_orders.lease_until > func.now(), False).label("in_hand")
    query = select(_orders.path, _orders.due, _orders.with_site, _orders.alone, in_hand)
    orders = connection.execute(query.where(_orders.due | _orders.with_site)).all()
    of_the_site = [order for order in orders if order.with_site]
    return Progress(
        done=sum(not order.due or order.alone for order in of_the_site),
        total=len(of_the_site),
        due={order.path for order in orders if order.due},
        next={order.path for order in orders if order.alone},
        in_hand={order.path for order in orders if order.in_hand},
    )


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
            any(tree.get(file) != blob for file, blob in row.relies_on.items()),
            row.pictured,
        )
        for row in connection.execute(query)
    }


def checked_thumbnail(connection: Connection, path: str, blob: str) -> bytes | None:
    query = select(_reports.thumbnail).where(_reports.path == path, _reports.blob == blob)
    jpeg: bytes | None = connection.scalar(query)
    return jpeg
