import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from services.git_publisher.metadata import apply_change
from shared.site.plan import Entry, EntryChange

ENTRY = Entry(title='A "wave" \\ 波', description="Counts.", icon="🌊", collection="utilities-apps")
WRITTEN = ENTRY.model_dump(mode="json", exclude_none=True)


def add_entry(raw):
    return apply_change(raw, EntryChange(path="src/waves.html", fields=WRITTEN))


def keeps_every_byte(before, after):
    remaining = iter(after)
    return all(byte in remaining for byte in before)


@pytest.mark.parametrize(
    "before",
    [
        '{"collections": {}, "projects": {"a": {"title": "}{,:"}}, "owner": 1.10}',
        '\ufeff{\r\n\t"projects": {\r\n\t\t"a": {"title": "A"},\r\n\t\t"a": {"x": 1e3}\r\n\t}\r\n}',
        '{"projects": {"old": {}}, "projects": {"caf\\u00e9": {"title": "Café"}}}',
        '{"collections": {"mine": {"title": "Mine", "order": 1}}}',
        '{"projects": {"title": {"title": "A page called title"}}}',
    ],
)
def test_an_entry_is_added_and_everything_else_stays(before):
    after = add_entry(before.encode())
    assert keeps_every_byte(before.encode(), after)
    assert json.loads(after)["projects"]["waves"] == WRITTEN
    assert (b"\r\n" in after) == ("\r\n" in before)


@pytest.mark.parametrize(
    "before",
    [
        '{\n  "snake": {"title": "Snake"},\n  "snake": {"title": "Again"}\n}\n',
        '{"projects": {"title": "My projects", "icon": "x"}, "a b": "a caption", "c": null}',
    ],
)
def test_a_flat_file_stays_flat(before):
    after = add_entry(before.encode())
    assert keeps_every_byte(before.encode(), after)
    assert json.loads(after) == json.loads(before) | {"waves": WRITTEN}


@pytest.mark.parametrize("before", [b"", b"{}\n", b"\xef\xbb\xbf"])
def test_an_empty_file_gets_the_present_layout(before):
    assert json.loads(add_entry(before))["projects"] == {"waves": WRITTEN}


def test_a_collection_that_the_site_lacks_is_added():
    after = add_entry(b'{"collections": {"mine": {}}, "projects": {}}')
    assert list(json.loads(after)["collections"]) == ["mine", "utilities-apps"]


OLD = '{\n "a": {"title": "A", "stars": 1.50},\n "b": "a caption",\n'
OLD += ' "a": {"title": "A2", "x": 1},\n "c": {}\n}'


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"path": "src/a.html", "removed": True}, {"b": "a caption", "c": {}}),
        ({"path": "src/c.html", "removed": True}, {"a": {"title": "A2", "x": 1}, "b": "a caption"}),
        (
            {"path": "src/a.html", "moved_to": "src/z.html"},
            {"b": "a caption", "c": {}, "z": {"title": "A2", "x": 1}},
        ),
        (
            {"path": "src/b.html", "fields": {"icon": "🦉"}},
            {
                "a": {"title": "A2", "x": 1},
                "b": {"description": "a caption", "icon": "🦉"},
                "c": {},
            },
        ),
    ],
)
def test_entries_are_removed_moved_and_changed(change, expected):
    assert json.loads(apply_change(OLD.encode(), EntryChange(**change))) == expected


def test_changing_a_field_touches_no_other_byte():
    after = apply_change(OLD.encode(), EntryChange(path="src/a.html", fields={"title": "New"}))
    assert after.decode() == OLD.replace('"A2"', '"New"')


VALUES = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.dictionaries(st.text(max_size=4), VALUES, max_size=4),
    st.sampled_from([None, 0, 2, "\t"]),
    st.booleans(),
)
def test_any_projects_survive_in_any_formatting(projects, indent, ascii_only):
    projects.pop("icon", None)
    before = json.dumps(
        {"x": projects, "projects": projects}, indent=indent, ensure_ascii=ascii_only
    )
    after = json.loads(add_entry(before.encode()))
    assert after == {"x": projects, "projects": projects | {"waves": WRITTEN}}


def test_an_entry_that_is_there_a_thousand_times_is_removed():
    raw = b"{" + b'"a":1,' * 1_000 + b'"b":{}}'
    assert apply_change(raw, EntryChange(path="src/a.html", removed=True)) == b'{"b":{}}'
