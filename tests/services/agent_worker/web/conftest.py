import pytest

from tests.support.research import give_web_models


@pytest.fixture
def online(workshop, tmp_path):
    """The workshop, with models that can search."""
    give_web_models(workshop, tmp_path)
    return workshop
