import pytest

from services.debug_worker.protocol.store import Store


@pytest.fixture
def protocol_store(jobs):
    return Store(jobs.engine)
