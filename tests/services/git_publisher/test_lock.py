import threading

import pytest
from sqlalchemy.exc import DBAPIError

from services.git_publisher.lock import advisory_lock
from shared.db.engine import Lock
from tests.support.records import sql


def test_a_lock_is_kept_through_a_long_push(service, jobs):
    with advisory_lock(service.engine, Lock.PUBLISH) as confirm:
        threading.Event().wait(1.5)
        assert sql(jobs, "SELECT pg_try_advisory_xact_lock(:key)", key=Lock.PUBLISH.value) == [
            (False,)
        ]
        confirm()


def test_whoever_has_lost_a_lock_is_told_so_every_time(service, jobs):
    holder = "SELECT pg_terminate_backend(pid, 5000) FROM pg_locks WHERE locktype = 'advisory'"
    with advisory_lock(service.engine, Lock.PUBLISH) as confirm:
        assert sql(jobs, holder) == [(True,)]
        for _ in range(2):
            with pytest.raises(DBAPIError):
                confirm()
