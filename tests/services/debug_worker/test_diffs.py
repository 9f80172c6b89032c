from hypothesis import given
from hypothesis import strategies as st

from services.debug_worker.diffs import differences

LINES = st.lists(st.sampled_from(["", "a", "bb", "}"]), max_size=12)


@given(LINES, LINES, st.integers(0, 3))
def test_the_differences_turn_the_old_lines_into_the_new(old, new, context):
    made = list(old)
    for start, end, new_start, new_end in reversed(differences(old, new, context)):
        made[start:end] = new[new_start:new_end]
    assert made == new


def test_a_long_file_whose_lines_repeat_is_compared():
    same = ["}"] * 100_000
    assert differences(["a", *same, "b"], ["c", *same]) == [
        (0, 1, 0, 1),
        (100_001, 100_002, 100_001, 100_001),
    ]
    assert differences(same, ["{"] * 100_000) == [(0, 100_000, 0, 100_000)]
