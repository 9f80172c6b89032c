import pytest

from tests.support.stories import Writers


@pytest.fixture
def writers(workshop, model):
    return Writers(workshop, model)
