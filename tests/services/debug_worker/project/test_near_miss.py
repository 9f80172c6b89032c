import pytest

from services.debug_worker.project.near_miss import only_near_miss


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("Player", "player"),
        ("start-btn", "startBtn"),
        ("hero_walk", "heroWalk"),
        ("scoer", "score"),
        ("playr", "player"),
        ("coins", "coin"),
        ("backgruond1", "background1"),
        ("explosoon", "explosion"),
        ("level_01", "level1"),
    ],
)
def test_a_slip_finds_its_name(name, meant):
    assert only_near_miss(name, ["sky", meant, meant, "enemy"]) == meant


@pytest.mark.parametrize(
    ("name", "known"),
    [
        ("level1", ["level2"]),
        ("level", ["level1"]),
        ("tile1_1", ["tile11"]),
        ("speedX", ["speedY"]),
        ("speed", ["speedY"]),
        ("ball", ["wall"]),
        ("night", ["light"]),
        ("car", ["card"]),
        ("minSpeed", ["maxSpeed"]),
        ("startBtn", ["restartBtn"]),
        ("playr", ["player", "play"]),
        ("startbtn", ["startBtn", "start-btn"]),
        ("coin", ["coin", "coins"]),
        ("--", ["_"]),
    ],
)
def test_another_name_or_a_choice_of_two_is_no_near_miss(name, known):
    assert only_near_miss(name, known) is None


def test_the_same_letters_beat_a_typo():
    assert only_near_miss("Coin", ["coins", "coin"]) == "coin"
