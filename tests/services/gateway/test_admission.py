import pytest

from services.gateway.admission import level_of
from shared.access import Level
from shared.settings import Settings

ALL = {"chat_role_ids": "1", "build_role_ids": "2", "admin_role_ids": "3"}


@pytest.mark.parametrize(
    ("listed", "roles", "level"),
    [
        ({}, [], Level.BUILD),
        ({"build_role_ids": "2"}, [], Level.CHAT),
        ({"chat_role_ids": "1"}, [], Level.NONE),
        ({"chat_role_ids": "1"}, [1], Level.BUILD),
        (ALL, [9], Level.NONE),
        (ALL, [1], Level.CHAT),
        (ALL, [2], Level.BUILD),
        (ALL, [3], Level.ADMIN),
    ],
)
def test_roles_decide_the_level(listed, roles, level):
    assert level_of(Settings(**listed), roles, manages_server=False) is level
    assert level_of(Settings(**listed), roles, manages_server=True) is Level.ADMIN
