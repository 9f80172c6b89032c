import pytest

from services.debug_worker.protocol.patterns import (
    NO_TIME_LEFT,
    TOO_SLOW,
    Answer,
    Matcher,
    Search,
    fits_glob,
)

LONG = "a" * 2_000_000
CATASTROPHIC = {
    "backtracking": r"^(a|aa)+\1\d",
    "a scan from every letter": r"\w+\d",
    "counts that are unrolled": "(?x)(a{9 9 9 9}){9 9 9 9}",
    "repeats within repeats": "(" * 25 + "a" + ")+" * 25,
}


@pytest.mark.parametrize("name", CATASTROPHIC)
def test_a_catastrophic_pattern_is_given_up_once_and_the_next_is_run(name):
    pattern = CATASTROPHIC[name]
    searches = [Search(pattern, LONG), Search(pattern, "a1"), Search("a$", LONG)]
    assert Matcher().search(searches) == [*[Answer(fault=TOO_SLOW)] * 2, Answer(len(LONG) - 1)]


def test_many_patterns_share_one_allowance_of_time():
    matcher = Matcher(seconds=0.5)
    answers = matcher.search([Search(rf"(?#{number})\w+\d", LONG) for number in range(5000)])
    assert {answer.fault for answer in answers[10:]} == {NO_TIME_LEFT}
    assert matcher.search([Search("a", "a")]) == [Answer(fault=NO_TIME_LEFT)]


def test_what_is_no_regular_expression_says_so():
    answers = Matcher().search([Search(each, "") for each in ("(", "(" * 5000, "(?V0)(?V1)")])
    assert all("not a regular expression" in answer.fault for answer in answers)


@pytest.mark.parametrize(
    ("glob", "fits"),
    [
        ("**/*.{ts,js}", True),
        ("{src,lib}/**/*.{ts,js}", True),
        ("a*.js", True),
        ("lib/*.js", False),
        pytest.param("*a" * 90 + "b", False, id="many stars"),
        pytest.param("{*," * 40 + "}" * 40, False, id="choices within choices"),
        pytest.param("[" * 200_000, False, id="long"),
    ],
)
def test_a_glob_fits_a_path_or_a_name_unless_it_is_absurd(glob, fits):
    assert fits_glob(f"src/{'a' * 200}.js", glob) is fits
