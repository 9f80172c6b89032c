import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from shared.differences import differences, hunks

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


@settings(max_examples=40)
@given(*[st.lists(st.sampled_from(["\n", "a\n", "-b\n", "}\n"]), max_size=12)] * 4)
def test_git_can_apply_the_hunks(tmp_path_factory, old_head, old_tail, new_head, new_tail):
    same = [f"line {n}\n" for n in range(9)]
    old, new = [*old_head, *same, *old_tail, "old\n"], [*new_head, *same, *new_tail]
    file = tmp_path_factory.mktemp("hunks") / "page"
    file.write_text("".join(old))
    patch = "".join(["--- a/page\n+++ b/page\n", *hunks(old, new)])
    subprocess.run(["git", "apply"], input=patch, text=True, cwd=file.parent, check=True)
    assert file.read_text() == "".join(new)


def test_a_new_file_is_one_hunk_from_nothing():
    assert list(hunks([], ["a\n", "b"])) == ["@@ -0,0 +1,2 @@\n", "+a\n", "+b"]
