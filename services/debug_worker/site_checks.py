"""Check the published pages that the operator has asked about, when no job needs the browser."""

import threading
from functools import partial
from typing import Any

import structlog
from sqlalchemy import Connection, Engine, Row, func, or_, select, update

from services.debug_worker.checking.checker import Checker, Report
from services.debug_worker.page_reports import keep_report
from shared.background import Interrupted
from shared.db.tables import page_orders
from shared.errors import first_line
from shared.jobs.leases import LEASE
from shared.periodic import repeat
from shared.site.mirror import Mirror

log = structlog.get_logger()

MAX_TRIES = 3
RENEW_SECONDS = LEASE.total_seconds() / 4
GAVE_UP = Report(findings=[], screenshot=None, touched=set(), untested=True, used=[])

_orders = page_orders.c


def check_next(engine: Engine, mirror: Mirror, checker: Checker, stop: threading.Event) -> bool:
    """False if no page is waiting, or a job is using this worker's browser."""
    if checker.busy or stop.is_set() or (order := _claim(engine)) is None:
        return False
    state = mirror.state()
    assert state, "pages are ordered from the mirror"
    site, report = mirror.at(state.head), GAVE_UP
    if order.path in site and order.tries <= MAX_TRIES:
        over = threading.Event()
        renew = partial(_renew, engine, order)
        repeat("Renewing a check", RENEW_SECONDS, renew, over, delay=RENEW_SECONDS)
        try:
            report = checker.check(site, order.path, None, stop, takes_turn=False)
        except Interrupted:
            with engine.begin() as connection:
                _release(connection, order, tries=order.tries - 1)
            return False
        except Exception as error:
            log.warning(f"Could not check {order.path}: {first_line(error)}")
            with engine.begin() as connection:
                _release(connection, order)
            return False
        finally:
            over.set()
    with engine.begin() as connection:
        if _release(connection, order, tries=0, alone=False, due=False) and order.path in site:
            keep_report(connection, site, order.path, report)
    return True


def _claim(engine: Engine) -> Row[Any] | None:
    """A page that was asked about by itself goes before the rest of the site."""
    next_page = (
        select(_orders.path)
        .where(_orders.due, or_(_orders.lease_until.is_(None), _orders.lease_until < func.now()))
        .order_by(_orders.alone.desc(), _orders.path)
        .limit(1)
        .with_for_update(skip_locked=True)
    )
    claim = (
        update(page_orders)
        .where(_orders.path == next_page.scalar_subquery())
        .values(lease_until=func.now() + LEASE, attempt=_orders.attempt + 1)
        .values(tries=_orders.tries + 1)
    )
    with engine.begin() as connection:
        return connection.execute(claim.returning(page_orders)).first()


def _renew(engine: Engine, order: Row[Any]) -> None:
    with engine.begin() as connection:
        _change(connection, order, lease_until=func.now() + LEASE)


def _release(connection: Connection, order: Row[Any], **values: Any) -> bool:
    return _change(connection, order, lease_until=None, attempt=order.attempt + 1, **values)


def _change(connection: Connection, order: Row[Any], **values: Any) -> bool:
    """False if another worker has taken the page over."""
    mine = update(page_orders).where(_orders.path == order.path, _orders.attempt == order.attempt)
    return bool(connection.execute(mine.values(**values)).rowcount)
