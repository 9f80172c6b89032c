"""Applying edits. The cases here and in edits.jsonl are model-labelled."""

import json
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from shared.site.edits import BadEdit, apply_edit

LINES = Path(__file__).with_name("edits.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]
seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)


def outcome(text, old, new):
    try:
        return apply_edit(text, old, new)
    except BadEdit:
        return None


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_labelled_case(case):
    assert outcome(case["file"], case["old"], case["new"]) == case["expect"]


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        ("a\r\nb\r\n", "a", "x\ny", "x\r\ny\r\nb\r\n"),
        ("a\r\nb\r\n", "\nb", "\nx\ny", "a\r\nx\r\ny\r\n"),
        ("a\r\nb\r\nc\r\n", "b\n", "", "a\r\nc\r\n"),
        ("a\nb\r\nc\r\nd\n", "b\nc", "x\ny\nz", "a\nx\r\ny\r\nz\r\nd\n"),
        ("\ufeffa\r\nb\r\n", "a\nb", "x", "\ufeffx\r\n"),
        ("a  \nb  \nc\n", "a\nb", "x\ny", "x\ny  \nc\n"),
        ("a\nb\n", "a  \nb ", "x\ny", "x\ny\n"),
        ("{\n\ta\n\tb\n}", "  a\n  b", "  if {\n    a\n  }", "{\n\tif {\n\t\ta\n\t}\n}"),
        ("{\n  a\n}", "\ta", "\tif {\n\t\ta\n\t}", "{\n  if {\n    a\n  }\n}"),
        ("{\n\ta\n\tb\n}", "a\nb", "if {\n    a\n}", "{\n\tif {\n\t\ta\n\t}\n}"),
        ("{\n    a\n}", "{\n  a\n}", "{\n  {\n    a\n  }\n}", "{\n    {\n        a\n    }\n}"),
        ("/*\n */\n{\n  a\n}\n{\n  b\n}", "\tb", "\t\tc", "/*\n */\n{\n  a\n}\n{\n    c\n}"),
        ("a\n  b\n", "    a\n      b", "    x\n\n        y", "x\n\n    y\n"),
        ("\tif {\n\t\ta\n\t}", "if {\n    a\n  }", "do {\n    b\n  }", "\tdo {\n\t\tb\n\t}"),
        ("  a\r\n    b\r\n", "a\n    b", "x\n    y\n  z", "  x\r\n    y\r\n  z\r\n"),
        ("{\n  a\n  b\n  c\n}", "a\nb\n", "", "{\n  c\n}"),
        ("{\n  a\n}", "{\na\n}", "{\nb\n}", "{\n  b\n}"),
        ("  x = [\n    1,\n  ];", "[\n  1,\n]", "[\n  2,\n]", "  x = [\n    2,\n  ];"),
        ("<p>It’s shut</p>", "It's shut", "It's open", "<p>It's open</p>"),
        ('<p class="a">', "class=“a”", 'class="b"', '<p class="b">'),
        ("go 5\u202fkm now", "5 km", "far", "go far now"),
        ("a\n  b\nc\n", "     2\t  b\n     3\tc", "     2\t  x\n     3\ty", "a\n  x\ny\n"),
        ("a\n  b\nc\n", "2:   b\n3: c", "  x\ny", "a\n  x\ny\n"),
        ("a\n  b\n", "2|  b", "  x", "a\n  x\n"),
        ("a\n\nb\n", "1 | a\n2 |\n3 | b", "1 | x\n2 |\n3 | y", "x\n\ny\n"),
        ("a\nb\n", "2→b", "2→x\n3→y", "a\nx\ny\n"),
        ('<p id="a">', '<p id=\\"a\\">', '<p id=\\"b\\">', '<p id="b">'),
        ("a\r\n\tb\r\n", "a\\n\\tb", "x\\n\\ty", "x\r\n\ty\r\n"),
        ("a\nb\n", "a\\nb", 'j(\\"\\\\n\\")', 'j("\\n")\n'),
        ("a\nb\n", "a\\nb", "x\ny", "x\ny\n"),
    ],
)
def test_a_miscopied_passage_is_found_and_the_new_text_fits_in(text, old, new, expected):
    assert apply_edit(text, old, new) == expected


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("aaa", "aa", "b"),
        ("\ta\n\tb\n  a\n  b\n", "a\nb", "x"),
        ("It’s\nIt‘s\n", "It's", "x"),
        ("\tlives = 30\n", "  lives = 3", "  lives = 5"),
        ("\tlives = 3.5\n", "  lives = 3", "  lives = 5"),
        ("\tmaxlives = 3\n", "  lives = 3", "  lives = 5"),
        ("// a\nb\n", "  a\n  b", "  x\n  y"),
        ("<p>Ebb</p>", "<p>ebb</p>", "x"),
        ("a b", "a  b", "x"),
        ("a\nb\nc\n", "a\nc", "x"),
        ("a\n", " \n ", "x"),
        ("  a\n  b\n", "a\nb", "  a\n  b"),
        ("  a\n    b\n  c\n", "a\nb\nc", "a\nb\nx\nc"),
        ("say('It’s shut');", "It's shut", "It's open"),
        ('<p class="a">', "class=“a”", "class=“b”"),
        ("“Hi”\nb\n", '"Hi"\nb', '"Hi"\nx'),
        ("1 | Gull\n", "2 | Gull", "2 | Tern"),
        ("a\nb\n", "2 | b", "2 | b\n  | c"),
        ("a\nb\n", "b", "2 | x"),
        ("a\nb\n", "a\\nb", 'a\\nj("\\n")'),
    ],
)
def test_a_doubtful_edit_is_refused(text, old, new):
    assert outcome(text, old, new) is None


def test_a_refusal_lists_the_lines_that_match():
    with pytest.raises(BadEdit, match="3 places, on lines 1, 3, 4"):
        apply_edit("go();\nstop();\ngo();\ngo();\n", "go();", "run();")


def test_a_refusal_shows_the_nearest_passage():
    with pytest.raises(BadEdit, match="line 2:\n  let speed = 12;"):
        apply_edit("start();\n  let speed = 12;\nend();\n", "let speed = 10;", "let speed = 5;")


def test_a_hint_from_a_minified_file_is_short():
    with pytest.raises(BadEdit, match="speed=12") as refusal:
        apply_edit("a();" * 9000 + "let speed=12;" + "b();" * 9000, "let speed=10;", "x")
    assert len(str(refusal.value)) < 500


@pytest.mark.parametrize(
    ("text", "old", "new", "complaint"),
    [
        ("a" * 400_000, "\t" + "a" * 200_000 + "\t", "b", "a great many places"),
        ("x\n" + " " * 20_000 + "y", "x\n y", "x\n" + "  z\n" * 20_000, "how to indent"),
    ],
    ids=["matches everywhere", "multiplies an indent"],
)
def test_an_edit_that_would_tie_up_the_worker_is_refused(text, old, new, complaint):
    with pytest.raises(BadEdit, match=complaint):
        apply_edit(text, old, new)


texts = st.text("ab \t\n\\$1|'’\"\xa0🌊", max_size=12)


@seeded
@given(texts, texts, texts, texts)
def test_a_unique_exact_edit_equals_replace(before, old, after, new):
    text = before + old + after
    assume(old and old != new and text.find(old) == text.rfind(old))
    assume(not new.lstrip().startswith("1"))
    assert apply_edit(text, old, new) == text.replace(old, new)


@seeded
@given(
    st.lists(st.integers(0, 3), min_size=2, max_size=5),
    st.sampled_from(["\t", "  ", "    "]),
    st.sampled_from(["\t", "  ", "    "]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_loose_edit_keeps_the_layout_of_the_file(depths, ours, theirs, ending):
    def block(name, step, ending):
        return ending.join(f"{step * depth}{name}{row}();" for row, depth in enumerate(depths))

    def page(name):
        return f"“top” {ending}{block(name, ours, ending)} {ending}\tend\xa0"

    old, new = block("old", theirs, "\n"), block("new", theirs, "\n")
    assert apply_edit(page("old"), old, new) == page("new")


@seeded
@given(texts, texts, texts)
def test_noise_raises_nothing_but_a_refusal(text, old, new):
    assert outcome(text.replace("\n", "\r\n"), old, new) != text.replace("\n", "\r\n")
