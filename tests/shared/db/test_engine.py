import pytest
from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError

from shared.jobs.model import State
from tests.support.waiting import eventually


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


def test_a_connection_that_the_server_closed_costs_no_request(service, jobs):
    pid = ask(service, select(func.pg_backend_pid()))
    eventually(lambda: ask(jobs, select(func.pg_terminate_backend(pid, 5000))))
    assert ask(service, select(func.pg_backend_pid())) != pid
