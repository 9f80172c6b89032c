import threading

import pytest
from sqlalchemy import func, select, text
from sqlalchemy.exc import DBAPIError

from shared.db import engine as database
from shared.db.engine import Lock, advisory_lock
from shared.jobs.model import State
from shared.jobs.store import Jobs
from tests.support.waiting import eventually


@pytest.fixture
def service(servers, jobs, monkeypatch):
    """A service's own connections, with little patience for its silence."""
    monkeypatch.setattr(database, "SILENCE_SECONDS", 1)
    engine = database.open_database(servers.urls["database_url"], for_a_service=True)
    yield Jobs(engine, jobs.bus)
    engine.dispose()


def ask(jobs, query):
    with jobs.engine.begin() as connection:
        return connection.scalar(query)


def test_a_worker_that_freezes_holding_a_job_loses_it_and_writes_nothing(service, jobs):
    job = jobs.submit("hey")
    with pytest.raises(DBAPIError), service.changing(job.id) as change:
        change.set(reply="from the frozen worker")
        # This waits for the row until PostgreSQL has given up on its holder.
        jobs.cancel(job.id)
    assert jobs.get(job.id).state is State.CANCELLED
    assert "frozen" not in service.get(job.id).reply


def test_a_lock_is_kept_through_a_long_push(service, jobs):
    with advisory_lock(service.engine, Lock.PUBLISH) as confirm:
        threading.Event().wait(1.5)
        assert not ask(jobs, select(func.pg_try_advisory_xact_lock(Lock.PUBLISH.value)))
        confirm()


def test_whoever_has_lost_a_lock_is_told_so_every_time(service, jobs):
    holder = text(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_locks WHERE locktype = 'advisory'"
    )
    with advisory_lock(service.engine, Lock.PUBLISH) as confirm:
        assert ask(jobs, holder)
        for _ in range(2):
            with pytest.raises(DBAPIError):
                confirm()


def test_a_connection_that_the_server_closed_costs_no_request(service, jobs):
    pid = ask(service, select(func.pg_backend_pid()))
    eventually(lambda: ask(jobs, select(func.pg_terminate_backend(pid, 5000))))
    assert ask(service, select(func.pg_backend_pid())) != pid
