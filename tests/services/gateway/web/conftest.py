import pytest

from tests.support.dashboard import api_of


@pytest.fixture
def api(jobs):
    return api_of(jobs)
