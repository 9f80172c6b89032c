import pytest

from shared.access import Level, level_of, refusal, refusal_to_steer
from shared.settings import Settings
from tests.support.people import BIGFOOT, DENIS, GUEST, SHASTA, but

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


def test_who_is_refused():
    assert not refusal(None, Level.ADMIN) and not refusal(SHASTA, Level.BUILD)
    assert "Manage Server" in refusal(SHASTA, Level.ADMIN)
    assert not any(refusal_to_steer(who, SHASTA) for who in (None, SHASTA, BIGFOOT))
    assert not refusal_to_steer(GUEST, GUEST)
    assert refusal_to_steer(DENIS, SHASTA) and refusal_to_steer(DENIS, None)
    assert refusal_to_steer(but(SHASTA, level=Level.NONE), SHASTA)
